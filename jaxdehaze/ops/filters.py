"""Window filters. At the picture's edge a window shrinks to the pixels that exist."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from jaxdehaze.ops.extent import Length, fill_padding, picture_size


def _over_square(x: jax.Array, radius: int, neutral: float, combine: Callable[..., jax.Array]) -> jax.Array:
    x = fill_padding(x, neutral)
    side = 2 * radius + 1
    for window in ((1, side, 1, 1), (1, 1, side, 1)):
        x = jax.lax.reduce_window(x, neutral, combine, window, (1, 1, 1, 1), "SAME")
    return x


def minimum_filter(x: jax.Array, radius: int) -> jax.Array:
    return _over_square(x, radius, jnp.inf, jax.lax.min)


def filter_channels(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """One odd [K, K] kernel on every channel, with zero padding. XLA's depthwise convolution is far slower."""
    (_, height, width, _), reach = x.shape, len(kernel) // 2
    x = jnp.pad(fill_padding(x), ((0, 0), (reach, reach), (reach, reach), (0, 0)))
    x = jax.lax.optimization_barrier(x)
    taps = [kernel[i, j] * x[:, i : i + height, j : j + width] for i, j in np.ndindex(kernel.shape)]
    return sum(taps[1:], taps[0])


def box_filter(x: jax.Array, radius: int) -> jax.Array:
    """The mean over a square of side 2·radius + 1."""
    height, width = picture_size(x)

    def covered(canvas: int, picture: Length) -> jax.Array:
        place = jnp.arange(canvas)
        return jnp.maximum(jnp.minimum(place + radius + 1, picture) - jnp.maximum(place - radius, 0), 1)

    pixels = covered(x.shape[1], height)[:, None] * covered(x.shape[2], width)
    return _over_square(x, radius, 0.0, jax.lax.add) / pixels[..., None]


def guided_filter(x: jax.Array, guide: jax.Array, radius: int, epsilon: float) -> jax.Array:
    """Smooth `x` but keep the one-channel guide's edges (He, Sun and Tang 2010)."""
    mean_guide, mean_x = box_filter(guide, radius), box_filter(x, radius)
    covariance = box_filter(guide * x, radius) - mean_guide * mean_x
    variance = box_filter(guide * guide, radius) - mean_guide**2
    slope = covariance / (variance + epsilon)
    return box_filter(slope, radius) * guide + box_filter(mean_x - slope * mean_guide, radius)
