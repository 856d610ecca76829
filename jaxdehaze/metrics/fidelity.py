"""PSNR and SSIM against a clear image, under the `ffa` protocol that FFA-Net and C²PNet report."""

from typing import Any

import numpy as np
from scipy import ndimage

_LEAST_ERROR = 1e-10  # identical images score 100 dB, as in FFA-Net's code, and not infinity


def psnr(restored: Any, clear: Any) -> Any:
    """dB for each image of [..., H, W, 3], clipped to [0, 1]. Works on NumPy and JAX arrays, in their type."""
    xp = restored.__array_namespace__()
    error = xp.mean((xp.clip(restored, 0, 1) - clear) ** 2, axis=(-3, -2, -1))
    return -10 * xp.log10(xp.maximum(error, _LEAST_ERROR))


def ssim(restored: np.ndarray, clear: np.ndarray) -> float:
    """The mean of the whole RGB map of one [H, W, 3] image: 11×11 Gaussian, σ = 1.5, zero padding, float64."""
    x, y = np.clip(restored, 0, 1).astype(np.float64), clear.astype(np.float64)

    def local_mean(image: np.ndarray) -> np.ndarray:
        return ndimage.gaussian_filter(image, sigma=1.5, radius=5, mode="constant", axes=(0, 1))

    mean_x, mean_y = local_mean(x), local_mean(y)
    product, squares = mean_x * mean_y, mean_x**2 + mean_y**2
    covariance, variances = local_mean(x * y) - product, local_mean(x * x + y * y) - squares
    c1, c2 = 0.01**2, 0.03**2
    return float(np.mean((2 * product + c1) * (2 * covariance + c2) / ((squares + c1) * (variances + c2))))
