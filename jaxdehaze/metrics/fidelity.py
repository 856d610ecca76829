"""PSNR and SSIM against a clear image, under each protocol that papers use. docs/evaluation.md defines them."""

from typing import Any

import numpy as np

from jaxdehaze.media.levels import to_unit
from jaxdehaze.metrics.ssim import GAUSSIAN, UNIFORM, ssim

_LEAST_ERROR = 1e-10  # identical images score 100 dB, as in FFA-Net's code, and not infinity
_BT601 = np.array([[65.481], [128.553], [24.966]], np.float32) / 255


def psnr(restored: Any, clear: Any) -> Any:
    """dB for each image of [..., H, W, C], clipped to [0, 1]. Works on NumPy and JAX arrays, in their type."""
    xp = restored.__array_namespace__()
    error = xp.mean((xp.clip(restored, 0, 1) - clear) ** 2, axis=(-3, -2, -1))
    return -10 * xp.log10(xp.maximum(error, _LEAST_ERROR))


def fidelity(restored: np.ndarray, clear: np.ndarray, protocol: str = "ffa") -> dict[str, float]:
    """Of one [H, W, 3] image, integer or float. The result is clipped to [0, 1] but not rounded."""
    x, y = to_unit(restored).clip(0, 1), to_unit(clear)
    if protocol == "y":
        x, y = (image @ _BT601 + np.float32(16 / 255) for image in (x, y))
    decibels = float(psnr(x, y))
    if protocol == "dehazeformer":
        factor = max(1, round(min(x.shape[:2]) / 256))
        x, y = (_adaptive_means(_adaptive_means(image, factor, 0), factor, 1) for image in (x, y))
    if protocol == "skimage":
        return {"psnr": decibels, "ssim": ssim(x, y, UNIFORM, sample_variance=True)}
    return {"psnr": decibels, "ssim": ssim(x, y, GAUSSIAN, zero_padding=protocol == "ffa")}


def _adaptive_means(image: np.ndarray, factor: int, axis: int) -> np.ndarray:
    """PyTorch's adaptive average pooling to 1/factor of the length. Its spans overlap where that does not divide."""
    length = image.shape[axis]
    edges = np.arange(length // factor + 1) * length
    starts, stops = edges[:-1] // (length // factor), -(-edges[1:] // (length // factor))
    shape = (-1, *[1] * (image.ndim - axis - 1))
    weights = [((starts + i < stops) / (stops - starts)).astype(np.float32) for i in range((stops - starts).max())]
    parts = [image.take(starts + i, axis, mode="clip") * weight.reshape(shape) for i, weight in enumerate(weights)]
    return sum(parts[1:], parts[0])
