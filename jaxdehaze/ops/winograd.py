"""Winograd's F(4×4, 3×3) convolution (Lavin and Gray 2016): 36 multiplications per tile where 144 are usual."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp

_TILE, _SPAN = 4, 6

# From the interpolation points 0, ±1, ±2 and ∞.
_INPUT = (
    (4, 0, -5, 0, 1, 0),
    (0, -4, -4, 1, 1, 0),
    (0, 4, -4, -1, 1, 0),
    (0, -2, -1, 2, 1, 0),
    (0, 2, -1, -2, 1, 0),
    (0, 4, 0, -5, 0, 1),
)
_KERNEL = ((6, 0, 0), (-4, -4, -4), (-4, 4, -4), (1, 2, 4), (1, -2, 4), (0, 0, 24))  # in 24ths
_OUTPUT = ((1, 1, 1, 1, 1, 0), (0, 1, -1, 2, -2, 0), (0, 1, 1, 4, 4, 0), (0, 1, -1, 8, -8, 1))


def _transform(matrix: Sequence[Sequence[int]], parts: Sequence[jax.Array], axis: int) -> jax.Array:
    rows = [sum(weight * part for weight, part in zip(row, parts, strict=True) if weight) for row in matrix]
    # Without the barrier XLA fuses the stages and computes each earlier one several times over.
    return jax.lax.optimization_barrier(jnp.stack(rows, axis))


def winograd_convolution(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """A 3×3 convolution of stride 1 with zero padding."""
    batch, height, width, _ = x.shape
    tall, wide = height + -height % _TILE, width + -width % _TILE
    x = jnp.pad(x, ((0, 0), (1, tall - height + 1), (1, wide - width + 1), (0, 0)))
    x = _transform(_INPUT, [x[:, i : i + tall : _TILE] for i in range(_SPAN)], axis=0)
    x = _transform(_INPUT, [x[..., j : j + wide : _TILE, :] for j in range(_SPAN)], axis=0)

    spread = _transform(_KERNEL, list(kernel / 24**2), axis=0)
    spread = _transform(_KERNEL, jnp.unstack(spread, axis=1), axis=0)
    y = jnp.einsum("banhwi,baio->banhwo", x, spread)

    y = _transform(_OUTPUT, list(y), axis=-2)
    y = _transform(_OUTPUT, list(y), axis=2)
    return y.reshape(batch, tall, wide, -1)[:, :height, :width]
