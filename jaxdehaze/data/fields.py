"""Random fields over a picture."""

import functools
import math

import numpy as np
from PIL import Image

_NOISE_VALUES = 1 << 21


def random_field(size: tuple[int, ...], knots: int | np.integer, rng: np.random.Generator) -> np.ndarray:
    """Smooth, between about 0 and 1, through knots×knots random values."""
    coarse = Image.fromarray(rng.random((knots, knots), np.float32))
    return np.asarray(coarse.resize((size[1], size[0]), Image.Resampling.BICUBIC))


def invent_distances(size: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A smooth random field plus a ramp toward the top of the picture, scaled to 0–1."""
    field = random_field(size, 4, rng) + np.linspace(1, 0, size[0], dtype=np.float32)[:, None]
    return (field - field.min()) / max(np.ptp(field), np.float32(1e-6))


@functools.cache
def _noise_table() -> np.ndarray:
    return np.random.default_rng(0).standard_normal(_NOISE_VALUES, np.float32)


def sensor_noise(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """Standard normal values. Drawing them afresh would take longer than the rest of an example."""
    start, count = rng.integers(_NOISE_VALUES // 2), math.prod(shape)
    return np.resize(_noise_table()[start : start + count], shape)
