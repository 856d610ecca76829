"""Scores and pictures of the scenes that were set aside."""

from collections.abc import Iterable

import numpy as np
from PIL import Image

from jaxdehaze.data.examples import Example
from jaxdehaze.evaluation.scores import Scores, mean_scores, score_image
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.media.levels import from_unit, to_unit
from jaxdehaze.metrics.fidelity import psnr

_SHEET_ROWS, _SHEET_WIDTH = 4, 1152


def validate(dehazer: Dehazer, examples: Iterable[Example]) -> tuple[Scores, np.ndarray]:
    """The mean scores, and a sheet whose rows show hazy, restored and clear."""
    scores, rows = [], list[np.ndarray]()
    for example in examples:
        hazy, clear = to_unit(example["hazy"]), to_unit(example["clear"])
        restored = dehazer.restore(hazy)
        scores.append(score_image(restored, clear) | {"hazy_psnr": float(psnr(hazy, clear))})
        if len(rows) < _SHEET_ROWS:
            row = Image.fromarray(from_unit(np.hstack([hazy, restored, clear]), np.uint8))
            rows.append(np.asarray(row.resize((_SHEET_WIDTH, max(1, row.height * _SHEET_WIDTH // row.width)))))
    return mean_scores(scores), np.vstack(rows)
