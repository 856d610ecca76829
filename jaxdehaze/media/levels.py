"""Between stored pixel values and floats in [0, 1]."""

import numpy as np
from numpy.typing import DTypeLike


def _white(dtype: DTypeLike) -> int:
    # Wider integer types come from arithmetic or from lists of 8-bit values, not from deeper images.
    return 65535 if np.dtype(dtype) == np.uint16 else 255


def to_unit(pixels: np.ndarray, dtype: DTypeLike = np.float32) -> np.ndarray:
    return pixels.astype(dtype) / (_white(pixels.dtype) if pixels.dtype.kind in "iu" else 1)


def from_unit(image: np.ndarray, dtype: DTypeLike) -> np.ndarray:
    image = np.clip(image, 0, 1)
    return (np.rint(image * _white(dtype)) if np.dtype(dtype).kind in "iu" else image).astype(dtype)
