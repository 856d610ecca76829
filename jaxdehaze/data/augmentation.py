"""Random changes that keep an example true."""

from collections.abc import Callable

import numpy as np
from PIL import Image

from jaxdehaze.configs.settings import DataSettings
from jaxdehaze.data.fields import sensor_noise

View = Callable[[np.ndarray], np.ndarray]

_LEAST_SHARE_OF_SCENE = 0.7


def random_view(size: tuple[int, ...], settings: DataSettings, rng: np.random.Generator) -> View:
    """To share among all images of an example."""
    return _whole_scene(size, settings.crop, rng) if settings.whole_scenes else _square_crop(size, settings, rng)


def _square_crop(size: tuple[int, ...], settings: DataSettings, rng: np.random.Generator) -> View:
    """A crop, flip and quarter turn."""
    crop, (height, width) = settings.crop, size
    side = max(crop, min(round(crop * rng.uniform(1, settings.zoom_out)), height, width))
    top, left = rng.integers(max(height - side, 0) + 1), rng.integers(max(width - side, 0) + 1)
    flip, turns = rng.choice((1, -1)), int(rng.integers(4))

    def view(image: np.ndarray) -> np.ndarray:
        image = image[top : top + side, left : left + side]
        if min(height, width) < side:
            missing = [(0, side - length) for length in image.shape[:2]]
            image = np.pad(image, missing + [(0, 0)] * (image.ndim - 2), mode="symmetric")
        if side > crop:
            image = np.asarray(Image.fromarray(image).resize((crop, crop), Image.Resampling.BOX))
        return np.rot90(image[:, ::flip], turns)

    return view


def _whole_scene(size: tuple[int, ...], side: int, rng: np.random.Generator) -> View:
    """Most of the scene, upright and perhaps mirrored, in side×side single pixels."""

    def samples(length: int) -> np.ndarray:
        span = length * min(1, rng.uniform(_LEAST_SHARE_OF_SCENE, 1.15))
        return (rng.uniform(0, length - span) + (np.arange(side) + rng.random()) * span / side).astype(int)

    rows, columns = samples(size[0]), samples(size[1])[:: rng.choice((1, -1))]
    return lambda image: image[rows].take(columns, axis=1)


def splice(left: list[np.ndarray], right: list[np.ndarray], rng: np.random.Generator) -> list[np.ndarray]:
    """Two examples' images, joined at one random column, so that a network cannot learn a scene's layout by heart."""
    seam = round(left[0].shape[1] * rng.uniform(0.2, 0.8))
    return [np.hstack([a[:, :seam], b[:, seam:]]) for a, b in zip(left, right, strict=True)]


def retouch(clear: np.ndarray, amount: float, rng: np.random.Generator) -> np.ndarray:
    """The uint8 scene as another camera might give it, in floats: other tone curves for each colour, and grain."""
    gammas = np.exp(amount * (rng.normal() + 0.4 * rng.normal(size=3)))
    curves = np.linspace(0, 1, 256, dtype=np.float32) ** gammas[:, None].astype(np.float32)
    toned = np.stack([curve.take(clear[..., colour]) for colour, curve in enumerate(curves)], axis=-1)
    return np.clip(toned + amount * rng.uniform(0, 0.08) * sensor_noise(clear.shape, rng), 0, 1)
