"""Winograd's F(4×4, 3×3) convolution (Lavin and Gray 2016): 36 multiplications per tile where 144 are usual."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp

from jaxdehaze.ops.plain_convolution import adjoint

Matrix = Sequence[Sequence[int]]

_TILE = 4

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


def _transform(matrix: Matrix, parts: Sequence[jax.Array], axis: int) -> jax.Array:
    rows = [sum(weight * part for weight, part in zip(row, parts, strict=True) if weight) for row in matrix]
    # Without the barrier XLA fuses the stages and computes each earlier one several times over.
    return jax.lax.optimization_barrier(jnp.stack(rows, axis))


def _transposed(matrix: Matrix) -> Matrix:
    return tuple(zip(*matrix, strict=True))


def _spread_tiles(x: jax.Array, matrix: Matrix, margin: int) -> jax.Array:
    """Each tile, with its margin, at the interpolation points: [N, H, W, C] → [6, 6, N, ⌈H/4⌉, ⌈W/4⌉, C]."""
    _, height, width, _ = x.shape
    tall, wide, span = height + -height % _TILE, width + -width % _TILE, _TILE + 2 * margin
    x = jnp.pad(x, ((0, 0), (margin, tall - height + margin), (margin, wide - width + margin), (0, 0)))
    x = _transform(matrix, [x[:, i : i + tall : _TILE] for i in range(span)], axis=0)
    return _transform(matrix, [x[..., j : j + wide : _TILE, :] for j in range(span)], axis=0)


def _spread_kernel(kernel: jax.Array) -> jax.Array:
    spread = _transform(_KERNEL, list(kernel / 24**2), axis=0)
    return _transform(_KERNEL, jnp.unstack(spread, axis=1), axis=0)


def _convolve_tiles(tiles: jax.Array, kernel: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    y = jnp.einsum("banhwi,baio->banhwo", tiles, kernel)
    y = _transform(_OUTPUT, list(y), axis=-2)
    y = _transform(_OUTPUT, list(y), axis=2)
    return y.reshape(len(y), y.shape[1] * _TILE, y.shape[3] * _TILE, -1)[:, : shape[1], : shape[2]]


@jax.custom_vjp
def winograd_convolution(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """A 3×3 convolution of stride 1 with zero padding."""
    return _convolve_tiles(_spread_tiles(x, _INPUT, margin=1), _spread_kernel(kernel), x.shape)


def _backward(operands: tuple[jax.Array, jax.Array], cotangent: jax.Array) -> tuple[jax.Array, jax.Array]:
    """⟨cotangent, x ∗ K⟩ = ⟨cotangent ∗ Kᵀ, x⟩, so both gradients come from the cotangent's tiles."""
    x, kernel = operands
    tiles = _spread_tiles(cotangent, _INPUT, margin=1)
    spread, pull_back = jax.vjp(lambda kernel: _spread_kernel(adjoint(kernel)), kernel)
    # With a single axis to sum over, XLA multiplies without first transposing the tiles in memory.
    pair = [t.reshape(36, -1, t.shape[-1]) for t in (tiles, _spread_tiles(x, _transposed(_OUTPUT), margin=0))]
    by_spread = jnp.einsum("pto,pti->poi", *pair).reshape(spread.shape)
    return _convolve_tiles(tiles, spread, x.shape), pull_back(by_spread)[0]


winograd_convolution.defvjp(lambda x, kernel: (winograd_convolution(x, kernel), (x, kernel)), _backward)
