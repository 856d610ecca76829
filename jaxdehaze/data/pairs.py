"""Reading a pair, and the border that RESIDE's indoor scenes inherit from NYU Depth."""

from pathlib import Path

import numpy as np

from jaxdehaze.errors import require
from jaxdehaze.media.images import read_picture
from jaxdehaze.media.levels import from_unit, to_unit

_BORDER = 10


def read_rgb(path: Path) -> np.ndarray:
    return read_picture(path).rgb


def read_8_bit(path: Path) -> np.ndarray:
    rgb = read_rgb(path)
    return rgb if rgb.dtype == np.uint8 else from_unit(to_unit(rgb), np.uint8)


def without_border(image: np.ndarray) -> np.ndarray:
    return image[_BORDER:-_BORDER, _BORDER:-_BORDER]


def has_white_border(clear: np.ndarray) -> bool:
    return clear.shape[:2] == (480, 640) and all(
        edge.mean() > 240 for edge in (clear[:4], clear[-4:], clear[:, :4], clear[:, -4:])
    )


def require_same_size(image: np.ndarray, path: Path, other: np.ndarray, other_path: Path) -> None:
    (height, width), (other_height, other_width) = image.shape[:2], other.shape[:2]
    require(
        (height, width) == (other_height, other_width),
        f"{path} is {width}×{height} pixels but {other_path} is {other_width}×{other_height}",
    )


def align_clear(clear: np.ndarray, clear_path: Path, hazy: np.ndarray, hazy_path: Path) -> np.ndarray:
    """SOTS-indoor's clear images have the border and its hazy ones do not. Any other difference is an error."""
    if (clear.shape[:2], hazy.shape[:2]) == ((480, 640), (460, 620)):
        return without_border(clear)
    require_same_size(hazy, hazy_path, clear, clear_path)
    return clear
