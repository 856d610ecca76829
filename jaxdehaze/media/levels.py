"""Between stored pixel values and floats in [0, 1], for NumPy and JAX arrays alike."""

from typing import Any

import numpy as np
from numpy.typing import DTypeLike


def _white(dtype: DTypeLike) -> int:
    # Wider integer types come from arithmetic or from lists of 8-bit values, not from deeper images.
    return 65535 if np.dtype(dtype) == np.uint16 else 255


def to_unit(pixels: Any, dtype: DTypeLike = np.float32) -> Any:
    return pixels.astype(dtype) / (_white(pixels.dtype) if pixels.dtype.kind in "iu" else 1)


def from_unit(image: Any, dtype: DTypeLike) -> Any:
    image = image.clip(0, 1)
    return ((image * _white(dtype)).round() if np.dtype(dtype).kind in "iu" else image).astype(dtype)
