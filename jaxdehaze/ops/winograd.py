"""Winograd's F(6×6, 3×3) convolution (Lavin and Gray 2016): 64 multiplications for each tile, where 324 are usual.

The transform down the image gives eight planes. Each goes its own way from there, so that it can stay in the cache.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from jaxdehaze.ops.matrix_product import isolated_product
from jaxdehaze.ops.plain_convolution import adjoint

_BAND = 6
_POINTS = (0, 1, -1, 2, -2, 0.5, -0.5)


def _evaluation(terms: int) -> np.ndarray:
    """[8, terms]: from a polynomial's coefficients to its values at the points and at infinity."""
    return np.vstack([np.vander(_POINTS, terms, increasing=True), np.eye(terms)[-1]])


_KERNEL, _OUTPUT = _evaluation(3), _evaluation(_BAND)
_INPUT = np.linalg.inv(_evaluation(_BAND + 2)).T.round(14)


def _weighted_sum(weights: np.ndarray, parts: Sequence[jax.Array]) -> jax.Array:
    terms = [float(weight) * part for weight, part in zip(weights, parts, strict=True) if weight]
    return sum(terms[1:], terms[0])


def _weighted_sums(matrix: np.ndarray, parts: Sequence[jax.Array], axis: int) -> jax.Array:
    """One for each row of `matrix`, along a new axis. By broadcasting, since XLA would stack them on one core."""
    trailing = [1] * (parts[0].ndim - axis)
    terms = [
        jnp.expand_dims(part, axis) * weights.reshape(-1, *trailing).astype(part.dtype)
        for weights, part in zip(matrix.T, parts, strict=True)
    ]
    return sum(terms[1:], terms[0])


def _lines(x: jax.Array, count: int, axis: int) -> list[jax.Array]:
    """The first line of every band, then the second, and so on. A `count` of eight takes in a line on either side."""
    length, margin = x.shape[axis], (count - _BAND) // 2

    def in_every_band(line: int) -> jax.Array:
        # XLA fuses a padding that has one reader. Padding the whole image would be a slow pass of its own.
        found = jax.lax.slice_in_dim(x, min(line % _BAND, length), length, _BAND, axis)
        before, missing = -(line // _BAND), -(-length // _BAND) - found.shape[axis]
        edges = [(before, missing - before, 0) if other == axis else (0, 0, 0) for other in range(x.ndim)]
        return jax.lax.pad(found, jnp.zeros((), x.dtype), edges)

    return [in_every_band(line) for line in range(-margin, _BAND + margin)]


def _spread(x: jax.Array, matrix: np.ndarray) -> list[jax.Array]:
    """The tiles at the 8×8 points: eight arrays of [8, tiles, C]."""
    x = jax.lax.optimization_barrier(x)  # or each plane would compute x again
    planes = [jax.lax.optimization_barrier(_weighted_sum(row, _lines(x, len(row), axis=1))) for row in matrix]
    spread = [_weighted_sums(matrix, _lines(plane, matrix.shape[1], axis=2), axis=0) for plane in planes]
    return [tiles.reshape(len(matrix), -1, x.shape[-1]) for tiles in spread]


def _convolve_tiles(tiles: Sequence[jax.Array], kernel: jax.Array, shape: tuple[int, ...]) -> jax.Array:
    batch, height, width, _ = shape
    bands, outputs = -(-height // _BAND), kernel.shape[-1]
    planes = []
    for some_tiles, weights in zip(tiles, _KERNEL, strict=True):
        taps = _weighted_sums(_KERNEL, list(_weighted_sum(weights, list(kernel))), axis=0)
        products = isolated_product(some_tiles, taps)
        plane = jax.lax.optimization_barrier(_weighted_sums(_OUTPUT.T, list(products), axis=1))
        planes.append(plane.reshape(batch, bands, -1, outputs))
    return _weighted_sums(_OUTPUT.T, planes, axis=2).reshape(batch, bands * _BAND, -1, outputs)[:, :height, :width]


@jax.jit  # so that each shape is traced once
def _forward(x: jax.Array, kernel: jax.Array) -> jax.Array:
    return _convolve_tiles(_spread(x, _INPUT), kernel, x.shape)


@jax.jit
def _backward(operands: tuple[jax.Array, jax.Array], cotangent: jax.Array) -> tuple[jax.Array, jax.Array]:
    """⟨cotangent, x ∗ K⟩ = ⟨cotangent ∗ Kᵀ, x⟩, so both gradients come from the cotangent's tiles."""
    x, kernel = operands
    tiles = _spread(cotangent, _INPUT)
    by_plane = [
        _weighted_sums(_KERNEL.T, list(isolated_product(left, right, transpose_left=True)), axis=0)
        for left, right in zip(tiles, _spread(x, _OUTPUT), strict=True)
    ]
    return _convolve_tiles(tiles, adjoint(kernel), x.shape), adjoint(_weighted_sums(_KERNEL.T, by_plane, axis=0))


winograd_convolution = jax.custom_vjp(_forward)
"""A 3×3 convolution of stride 1 with zero padding."""
winograd_convolution.defvjp(lambda x, kernel: (_forward(x, kernel), (x, kernel)), _backward)
