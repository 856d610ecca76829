"""Scores of restored images. Each image is scored alone, clipped but not rounded, and the scores are averaged."""

from collections.abc import Iterator, Sequence

import numpy as np

from jaxdehaze.data.catalogue import Catalogue
from jaxdehaze.data.pairs import align_clear, read_rgb
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.media.levels import to_unit
from jaxdehaze.metrics.fidelity import psnr, ssim

Scores = dict[str, float]


def score_image(restored: np.ndarray, clear: np.ndarray) -> Scores:
    """Either image may be integer or float."""
    restored, clear = to_unit(restored, np.float64), to_unit(clear, np.float64)
    return {"psnr": float(psnr(restored, clear)), "ssim": ssim(restored, clear)}


def mean_scores(scores: Sequence[Scores]) -> Scores:
    return {name: float(np.mean([one[name] for one in scores])) for name in scores[0]}


def score_pairs(dehazers: Sequence[Dehazer], pairs: Catalogue) -> Iterator[list[Scores]]:
    """For each pair in turn, every dehazer's scores."""
    assert pairs.hazy is not None
    for index in range(len(pairs)):
        hazy = to_unit(read_rgb(pairs.hazy[index]))
        clear = align_clear(read_rgb(pairs.clear[index]), pairs.clear[index], hazy, pairs.hazy[index])
        yield [score_image(dehazer.restore(hazy), clear) for dehazer in dehazers]
