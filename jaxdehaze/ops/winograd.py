"""Winograd's F(6, 3) down the image (Lavin and Gray 2016): eight 1×3 convolutions give six rows, where 18 are usual.

Transforming across the image too saves more multiplications, but that pays for its passes over memory only in the
kernel's gradient, which needs no pass to put the pixels back.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from jaxdehaze.ops.matrix_product import isolated_product
from jaxdehaze.ops.plain_convolution import adjoint, plain_convolution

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


def _planes(x: jax.Array, matrix: np.ndarray) -> list[jax.Array]:
    """Eight weighted sums of each band's rows: [N, bands, W, C] each."""
    x = jax.lax.optimization_barrier(x)  # or each plane would compute x again
    return [jax.lax.optimization_barrier(_weighted_sum(row, _lines(x, len(row), axis=1))) for row in matrix]


def _convolve_planes(planes: Sequence[jax.Array], kernel: jax.Array, height: int) -> jax.Array:
    taps = [_weighted_sum(weights, list(kernel))[None] for weights in _KERNEL]
    results = jax.lax.optimization_barrier([*map(plain_convolution, planes, taps, strict=True)])
    rows = _weighted_sums(_OUTPUT.T, results, axis=2)
    return rows.reshape(len(rows), -1, *rows.shape[3:])[:, :height]


@jax.custom_vjp
def winograd_convolution(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """A 3×3 convolution of stride 1 with zero padding."""
    return _convolve_planes(_planes(x, _INPUT), kernel, x.shape[1])


def _gradient_of_taps(plane: jax.Array, cotangent: jax.Array) -> jax.Array:
    """[1, 3, in, out], by the same transform across the image."""
    left, right = (
        _weighted_sums(matrix, _lines(x, matrix.shape[1], axis=2), axis=0).reshape(len(matrix), -1, x.shape[-1])
        for x, matrix in ((plane, _INPUT), (cotangent, _OUTPUT))
    )
    return _weighted_sums(_KERNEL.T, list(isolated_product(left, right, transpose_left=True)), axis=0)[None]


def _backward(operands: tuple[jax.Array, jax.Array], cotangent: jax.Array) -> tuple[jax.Array, jax.Array]:
    """⟨cotangent, x ∗ K⟩ = ⟨cotangent ∗ Kᵀ, x⟩, so both gradients come from the cotangent's planes."""
    x, kernel = operands
    planes = _planes(cotangent, _INPUT)
    by_taps = [*map(_gradient_of_taps, planes, _planes(x, _OUTPUT), strict=True)]
    by_adjoint = jnp.concatenate([_weighted_sum(weights, by_taps) for weights in _KERNEL.T])
    return _convolve_planes(planes, adjoint(kernel), x.shape[1]), adjoint(by_adjoint)


winograd_convolution.defvjp(lambda x, kernel: (winograd_convolution(x, kernel), (x, kernel)), _backward)
