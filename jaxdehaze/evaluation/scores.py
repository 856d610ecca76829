"""Each image is scored alone, clipped but not rounded, and the scores are averaged."""

import logging
import math
import os
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
from tqdm import tqdm

from jaxdehaze.choices import METRICS
from jaxdehaze.data.signatures import signature
from jaxdehaze.errors import InputError
from jaxdehaze.evaluation.images import EvaluationSet
from jaxdehaze.evaluation.methods import Method, Model
from jaxdehaze.media.levels import from_unit, to_unit
from jaxdehaze.metrics.fidelity import fidelity
from jaxdehaze.metrics.niqe import niqe
from jaxdehaze.weights.provenance import training_scenes

Scores = dict[str, float]
"""NaN where a metric has no value for the image."""

_MOST_THREADS = 8

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class Scoring:
    protocol: str = "ffa"
    metrics: Sequence[str] = METRICS
    dhqi: Callable[[np.ndarray], float] | None = None
    """The regressor."""

    def __call__(self, restored: np.ndarray, hazy: np.ndarray, clear: np.ndarray | None) -> Scores:
        scores = {}
        if clear is not None and {"psnr", "ssim"} & set(self.metrics):
            scores = {name: x for name, x in fidelity(restored, clear, self.protocol).items() if name in self.metrics}
        if "niqe" in self.metrics:
            scores["niqe"] = niqe(_grey_levels(restored))
        if self.dhqi:
            from jaxdehaze.metrics.dhqi import dhqi_features  # SciPy is slow to import

            scores["dhqi"] = self.dhqi(dhqi_features(_grey_levels(hazy), _grey_levels(restored)))
        return scores


def _grey_levels(image: np.ndarray) -> np.ndarray:
    """NIQE and DHQI are defined on saved, 8-bit images."""
    return from_unit(to_unit(image), np.uint8).astype(float)


@dataclass(frozen=True)
class Result:
    method: Method
    by_image: Sequence[Scores]
    seen: int
    """How many of the images show scenes that the model was trained on."""

    def means(self) -> Scores:
        columns = {name: [x[name] for x in self.by_image if not math.isnan(x[name])] for name in self.by_image[0]}
        return {name: float(np.mean(values)) if values else math.nan for name, values in columns.items()}


def evaluate(methods: Sequence[Method], images: EvaluationSet, scoring: Scoring) -> list[Result]:
    trained_on = [training_scenes(method.name) if isinstance(method, Model) else None for method in methods]
    may_leak = any(scenes and len(scenes.signatures) for scenes in trained_on)

    def score(index: int) -> tuple[list[Scores], np.ndarray | None]:
        hazy, clear = images.read(index)
        results = (method.restore(index, hazy) for method in methods)
        try:
            scores = [scoring(restored, hazy, clear) for restored in results]
        except InputError as error:
            raise InputError(f"cannot score {images.hazy[index]}: {error}") from None
        return scores, signature(clear) if may_leak and clear is not None else None

    first = score(0)  # alone, so that it is this size that gets compiled, and only once
    pool = ThreadPoolExecutor(min(_MOST_THREADS, os.cpu_count() or 1))
    try:
        others = pool.map(score, range(1, len(images)))
        rows = [first, *tqdm(others, initial=1, total=len(images), unit="image", leave=False, disable=None)]
    finally:
        pool.shutdown(cancel_futures=True)
    signatures = np.array([found for _, found in rows if found is not None])
    results = [
        Result(method, [row[place] for row, _ in rows], seen.count_among(signatures) if seen else 0)
        for place, (method, seen) in enumerate(zip(methods, trained_on, strict=True))
    ]
    for result in results:
        _warn_of_caveats(result)
    return results


def _warn_of_caveats(result: Result) -> None:
    name, count = result.method.name, len(result.by_image)
    if result.seen:
        logger.warning(
            "%s was trained on the scenes of %d of the %d images, which flatters it", name, result.seen, count
        )
    if missing := sum(math.isnan(scores.get("niqe", 0)) for scores in result.by_image):
        logger.warning(
            "%s: %d of %d images are too small or too flat for NIQE, and its mean omits them", name, missing, count
        )
