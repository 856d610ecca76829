"""Which compiled size a picture runs at."""

from collections import Counter

import numpy as np

Size = tuple[int, int]

_MOST_WASTE = 1.5
_FREE_PIXELS = 128 * 128
_SIGHTINGS_TO_EARN_A_PROGRAM = 4


def _rounded_up(side: int) -> int:
    """A coarse step would add too great a share to a short side."""
    return side + -side % (16 if side < 256 else 64)


class Canvases:
    """Weighs compiling against padding.

    The first size, and any that keeps coming back, gets an exact program. Other pictures share canvases.
    """

    def __init__(self) -> None:
        self._sightings = Counter[Size]()
        self._shared: list[Size] = []

    def padded_size(self, size: Size) -> Size | None:
        """The canvas for this picture, or None to run it as it is."""
        self._sightings[size] += 1
        if size == next(iter(self._sightings)) or self._sightings[size] >= _SIGHTINGS_TO_EARN_A_PROGRAM:
            return None
        height, width = size
        rounded = (_rounded_up(height), _rounded_up(width))
        most_pixels = max(_MOST_WASTE * height * width + _FREE_PIXELS, rounded[0] * rounded[1])
        fitting = [(h * w, (h, w)) for h, w in self._shared if h >= height and w >= width and h * w <= most_pixels]
        if fitting:
            return min(fitting)[1]
        self._shared.append(rounded)
        return rounded


def on_canvas(image: np.ndarray, canvas: Size) -> tuple[np.ndarray, np.ndarray]:
    """A batch of the one padded image, and its size for `picture_on_canvas`."""
    height, width, _ = image.shape
    padded = np.pad(image, ((0, canvas[0] - height), (0, canvas[1] - width), (0, 0)))
    return padded[None], np.array([height, width], np.int32)
