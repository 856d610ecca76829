"""The twelve features of DHQI (Min, Zhai, Gu, Yang and Guan 2018). `regressor.py` turns them into a score."""

import numpy as np
from scipy import ndimage

from jaxdehaze.metrics.local_statistics import LUMA, gaussian_window, mean_and_deviation, smooth

FEATURES = 12


def dhqi_features(hazy: np.ndarray, dehazed: np.ndarray) -> np.ndarray:
    """Both images are [H, W, 3] on the 0–255 scale."""
    grey = dehazed @ LUMA
    before, after = _structure(hazy @ LUMA), _structure(grey)
    similarities = [(2 * a * b + c) / (a * a + b * b + c) for a, b, c in zip(before, after, (1, 0.01, 0), strict=True)]
    gain = after[0] - before[0]
    enhanced = (before[0] < before[0].mean()) & (gain > gain.mean())  # where haze hid the most
    levels = np.bincount(np.floor(grey + 0.5).astype(int).ravel()) / grey.size
    entropy = -(levels[levels > 0] @ np.log2(levels[levels > 0]))
    return np.array(
        [
            *(dehazed.min(axis=-1).mean() / 255, entropy, after[0].mean(), after[1].mean(), _contrast_energy(grey)),
            *(similarity.mean() for similarity in similarities),
            *(similarity.mean(where=enhanced if enhanced.any() else True) for similarity in similarities),
            _share_on_grid(_corners(grey)) * _share_on_grid(_edges(grey)),
        ]
    )


def _structure(grey: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """σ, v and n."""
    mean, deviation = mean_and_deviation(grey)
    return deviation, deviation / (mean + 1), (grey - mean) / (deviation + 1) + 3


def _contrast_energy(grey: np.ndarray) -> float:
    places, spread = np.arange(20) - 9.75, 3.25
    bell = np.exp(-0.5 * (places / spread) ** 2)
    kernel = (places**2 / spread**4 - 1 / spread**2) * bell / bell.sum()
    kernel -= kernel.mean()
    kernel /= places**2 @ kernel / 2

    def along_columns(image: np.ndarray) -> np.ndarray:
        border = min(10, len(image))
        extended = np.vstack([image[:border], image, image[-border:]])
        return ndimage.convolve1d(extended, kernel, axis=0, mode="constant")[border:-border]

    contrast = np.hypot(along_columns(grey), along_columns(grey.T).T)
    peak = max(contrast.max(), 1e-12)
    return np.maximum(contrast * peak / (contrast + 0.1 * peak) - 0.23525, 0).mean()


def _share_on_grid(marks: np.ndarray) -> float:
    """On the borders of 8×8 blocks, relative to what chance would put there."""
    rows, columns = (np.isin(np.arange(length) % 8, (0, 7)) for length in marks.shape)
    return (marks & (rows[:, None] | columns)).sum() / marks.sum() / (28 / 64) if marks.any() else 1.0


def _corners(grey: np.ndarray) -> np.ndarray:
    """Peaks of the structure tensor's smaller eigenvalue, one pixel for each."""
    if min(grey.shape) < 3:
        return np.zeros(grey.shape, bool)
    across, down = (grey[1:-1, 2:] - grey[1:-1, :-2]), (grey[2:, 1:-1] - grey[:-2, 1:-1])
    a, b, c = (smooth(np.pad(x, 1, "edge"), gaussian_window(3, 0.5)) for x in (across**2, down**2, across * down))
    strength = (a + b - np.hypot(a - b, 2 * c)) / 2
    peaks = (strength == ndimage.maximum_filter(strength, 3)) & (strength > 0.0005 * strength.max())
    labels, _ = ndimage.label(peaks, np.ones((3, 3)))
    corners = np.zeros(grey.shape, bool)
    for box in ndimage.find_objects(labels):
        corners[tuple((span.start + span.stop) // 2 for span in box)] = True
    return corners


def _edges(grey: np.ndarray) -> np.ndarray:
    """Prewitt edges above 2, thinned to the maxima along the gradient's main axis."""
    down, across = (np.abs(ndimage.prewitt(grey, axis, mode="nearest")) / 6 for axis in (0, 1))
    strength = down**2 + across**2
    around = np.pad(strength, 1)
    in_row = (across >= down) & (around[1:-1, :-2] <= strength) & (strength > around[1:-1, 2:])
    in_column = (down >= across) & (around[:-2, 1:-1] <= strength) & (strength > around[2:, 1:-1])
    return (strength > 2**2) & (in_row | in_column)
