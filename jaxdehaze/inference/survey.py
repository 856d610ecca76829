"""A few spots that can stand for a whole picture."""

import itertools
import warnings

import numpy as np

from jaxdehaze.media.levels import to_unit

MARGIN_SHARE = 0.25
"""On each side of a spot. The margin gives the centre its surroundings, and does not count itself."""

_SIDE, _CENTRE = 128, 64
_SPOTS = 128


def _describe(centre: np.ndarray) -> list[float]:
    """Colour, contrast, darkness and fine detail."""
    grey = centre.mean(axis=-1)
    detail = np.abs(np.diff(grey, prepend=grey[:, :1])).mean()
    return [*centre.mean(axis=(0, 1)), grey.std(), centre.min(axis=-1).mean(), 3 * detail]


def typical_spots(pixels: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Float [count, side, side, 3] spots, and the share of the picture that each stands for."""
    from scipy.cluster import vq  # a third of a second that ordinary photos should not pay

    margin = (_SIDE - _CENTRE) // 2
    padded = np.pad(pixels, ((margin, _SIDE), (margin, _SIDE), (0, 0)), mode="symmetric")
    corners = list(itertools.product(*(range(0, length, _CENTRE) for length in pixels.shape[:2])))
    centres = [pixels[top : top + _CENTRE, left : left + _CENTRE] for top, left in corners]
    areas = np.array([centre.size / pixels.size for centre in centres])
    if len(corners) <= _SPOTS:
        chosen, shares = np.arange(len(corners)), areas
    else:
        features = np.array([_describe(to_unit(centre)) for centre in centres], np.float64)
        with warnings.catch_warnings(action="ignore"):  # a flat picture leaves clusters empty, which is harmless
            kinds, labels = vq.kmeans2(features, _SPOTS, minit="points", seed=0)
        chosen, shares = vq.vq(kinds, features)[0], np.bincount(labels, areas, _SPOTS)
    spots = [padded[top : top + _SIDE, left : left + _SIDE] for top, left in (corners[place] for place in chosen)]
    return to_unit(np.stack(spots)), shares.astype(np.float32)
