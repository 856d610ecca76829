"""`jaxdehaze eval`."""

import argparse
import json

from tqdm import tqdm

from jaxdehaze.data.catalogue import catalogue_pairs
from jaxdehaze.evaluation.scores import mean_scores, score_pairs
from jaxdehaze.inference.loading import load


def execute(arguments: argparse.Namespace) -> None:
    pairs = catalogue_pairs(arguments.data)
    dehazers = [load(model, arguments.precision) for model in arguments.model]
    by_image = list(tqdm(score_pairs(dehazers, pairs), total=len(pairs), unit="image", leave=False, disable=None))
    rows = [
        {"model": model, "protocol": arguments.protocol, "images": len(pairs), **mean_scores(scores)}
        for model, scores in zip(arguments.model, zip(*by_image, strict=True), strict=True)
    ]
    if arguments.json:
        print(json.dumps(rows, indent=2))
        return
    width = max(len(name) for name in ["model", *arguments.model])
    print(f"{len(pairs)} images, protocol {arguments.protocol}\n{'model':<{width}}    PSNR    SSIM")
    for row in rows:
        print(f"{row['model']:<{width}}  {row['psnr']:6.2f}  {row['ssim']:6.4f}")
