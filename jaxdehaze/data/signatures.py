"""Telling scenes apart by their content, whatever their name, size or format."""

import base64
from collections.abc import Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
from PIL import Image

from jaxdehaze.data.pairs import has_white_border, read_rgb, without_border
from jaxdehaze.errors import InputError

_SIDE = 10
_MARGIN = 0.05  # a frame that one copy has lost must not count
_LEAST_LIKENESS = 0.92
_ROWS_AT_ONCE = 1024


def signature(clear: np.ndarray) -> np.ndarray:
    """A grey 10×10 thumbnail, as 100 bytes."""
    clear = without_border(clear) if has_white_border(clear) else clear
    green, (height, width) = clear[..., 1], clear.shape[:2]
    image = Image.fromarray(green if green.dtype == np.uint8 else (green >> 8).astype(np.uint8))
    box = (_MARGIN * width, _MARGIN * height, (1 - _MARGIN) * width, (1 - _MARGIN) * height)
    return np.asarray(image.resize((_SIDE, _SIDE), Image.Resampling.BILINEAR, box)).ravel()


def read_signatures(paths: Sequence[Path]) -> np.ndarray:
    """[len(paths), 100]."""
    with ThreadPoolExecutor(4) as pool:
        return np.array(list(pool.map(lambda path: signature(read_rgb(path)), paths)), np.uint8).reshape(-1, _SIDE**2)


def _detail(signatures: np.ndarray) -> np.ndarray:
    """Unit vectors of the steps between neighbours. Brightness alone would make all skies over streets alike."""
    thumbnails = signatures.reshape(-1, _SIDE, _SIDE).astype(np.float32)
    steps = [np.diff(thumbnails, axis=axis) for axis in (1, 2)]
    centred = [step - step.mean(axis=other, keepdims=True) for step, other in zip(steps, (2, 1), strict=True)]
    vectors = np.hstack([step.reshape(-1, _SIDE * (_SIDE - 1)) for step in centred])
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-6)


def found_among(signatures: np.ndarray, others: np.ndarray) -> np.ndarray:
    """For each signature, whether one of the others shows the same scene."""
    ours, theirs, identical = _detail(signatures), _detail(others), set(map(bytes, others))
    found = np.array([bytes(one) in identical for one in signatures], bool)
    for start in range(0, len(ours), _ROWS_AT_ONCE):
        rows = slice(start, start + _ROWS_AT_ONCE)
        found[rows] |= (ours[rows] @ theirs.T > _LEAST_LIKENESS).any(axis=1)
    return found


def to_text(signatures: np.ndarray) -> str:
    return base64.b64encode(signatures.tobytes()).decode()


def from_text(text: str) -> np.ndarray:
    try:
        return np.frombuffer(base64.b64decode(text, validate=True), np.uint8).reshape(-1, _SIDE**2)
    except ValueError, TypeError:
        raise InputError("its record of training scenes is damaged") from None
