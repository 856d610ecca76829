"""Between a picture of any size and a grid of fixed size."""

from typing import Any

import jax
import jax.numpy as jnp
import numpy as np


def pixel_centres(length: int) -> np.ndarray:
    """Where a row's or column's pixels lie, from 0 to 1."""
    return ((np.arange(length) + 0.5) / length).astype(np.float32)


def sample_grid(image: Any, side: int) -> Any:
    """side×side single pixels of a NumPy or JAX [..., H, W, C] array.

    Averaging would hide the darkest pixels and the fine contrast, and the more so the larger the picture.
    """
    rows, columns = ((2 * np.arange(side) + 1) * length // (2 * side) for length in image.shape[-3:-1])
    return image[..., rows[:, None], columns, :]


def spline_weights(places: jax.Array | np.ndarray, cells: int) -> jax.Array:
    """[places, cells]: each cell's share in the value at each place from 0 to 1.

    A quadratic B-spline has no kinks, which would show as bands in a sky.
    """
    distance = jnp.abs(jnp.asarray(places)[:, None] * cells - 0.5 - jnp.arange(cells))
    spline = jnp.where(distance < 0.5, 0.75 - distance**2, 0.5 * jnp.maximum(1.5 - distance, 0) ** 2)
    return spline / spline.sum(axis=1, keepdims=True)


def interpolate(grid: jax.Array, rows: jax.Array | np.ndarray, columns: jax.Array | np.ndarray) -> jax.Array:
    """Read [..., h, w] at places from 0 to 1 → [..., rows, columns]."""
    return spline_weights(rows, grid.shape[-2]) @ grid @ spline_weights(columns, grid.shape[-1]).T
