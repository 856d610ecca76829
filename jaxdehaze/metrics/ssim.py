"""SSIM (Wang et al. 2004). On the host, a new size compiles nothing and no device can lower the precision."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from jaxdehaze.errors import require
from jaxdehaze.metrics.local_statistics import gaussian_window

GAUSSIAN, UNIFORM = gaussian_window(11, 1.5), np.full(7, 1 / 7)

_C1, _C2 = 0.01**2, 0.03**2
_BLOCK = 32


def ssim(
    x: np.ndarray, y: np.ndarray, window: np.ndarray, zero_padding: bool = False, sample_variance: bool = False
) -> float:
    """The mean over float32 [H, W, C] images in [0, 1]. Without padding, only whole windows count."""
    side, pad = len(window), len(window) // 2 * zero_padding
    height, width = (length + 2 * pad - side + 1 for length in x.shape[:2])
    require(min(height, width) > 0, f"this protocol's SSIM needs at least {side}×{side} pixels")
    # The formula in terms of the sum and the difference: near-equal images then lose no digits to cancellation.
    planes = np.zeros((2, x.shape[2], height + side - 1, width + -width % _BLOCK + side - 1), np.float32)
    inner = planes[..., pad : pad + x.shape[0], pad : pad + x.shape[1]]
    inner[0], inner[1] = np.moveaxis(x + y, -1, 0), np.moveaxis(x - y, -1, 0)
    planes[0] -= 1
    band = np.array([np.pad(window, (row, _BLOCK - 1 - row)) for row in range(_BLOCK)], np.float32)
    scale = side**2 / (side**2 - 1) if sample_variance else 1

    total = 0.0
    for top in range(0, height, _BLOCK):  # strips stay in the cache
        strip = planes[:, :, top : top + _BLOCK + side - 1]
        means = _local_means(strip, band)
        variance_sum, variance_difference = _local_means(strip * strip, band) - means * means
        square_sum, square_difference = (means[0] + 1) ** 2 + 2 * _C1, means[1] ** 2
        variance_sum += 2 * _C2 / scale
        similarity = (square_sum - square_difference) * (variance_sum - variance_difference)
        similarity /= (square_sum + square_difference) * (variance_sum + variance_difference)
        similarity[-1, :, (width - 1) % _BLOCK + 1 :] = 0
        total += float(similarity.sum())
    return total / (height * width * x.shape[2])


def _local_means(strip: np.ndarray, band: np.ndarray) -> np.ndarray:
    """[2, C, rows, W] → [2, blocks, C·rows', block], as products with a banded matrix along each axis."""
    rows, reach = strip.shape[2], band.shape[1] - len(band)
    down = (band[: rows - reach, :rows] @ strip).reshape(2, -1, strip.shape[-1])
    return sliding_window_view(down, band.shape[1], axis=-1)[:, :, ::_BLOCK].swapaxes(1, 2) @ band.T.copy()
