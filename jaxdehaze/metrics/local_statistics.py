"""What NIQE and DHQI measure around each pixel."""

import numpy as np

LUMA = np.array([0.299, 0.587, 0.114])


def gaussian_window(side: int, deviation: float) -> np.ndarray:
    bell = np.exp(-0.5 * ((np.arange(side) - (side - 1) / 2) / deviation) ** 2)
    return bell / bell.sum()


def smooth(image: np.ndarray, window: np.ndarray) -> np.ndarray:
    """Along both axes, with the edges repeated."""
    from scipy import ndimage  # slow to import, and PSNR and SSIM do without it

    return ndimage.correlate1d(ndimage.correlate1d(image, window, 0, mode="nearest"), window, 1, mode="nearest")


def mean_and_deviation(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """μ and σ under a 7×7 Gaussian."""
    window = gaussian_window(7, 7 / 6)
    mean = smooth(grey, window)
    return mean, np.sqrt(np.abs(smooth(grey * grey, window) - mean * mean))
