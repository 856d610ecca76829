"""Winograd's F(6, 3) down the image (Lavin and Gray 2016): eight 1×3 convolutions give six rows, where 18 are usual.

Transforming across the image too would save more multiplications, but its passes over memory cost more than they do.
"""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
import numpy as np

from jaxdehaze.ops.matrix_product import isolated_product
from jaxdehaze.ops.plain_convolution import adjoint, plain_convolution
from jaxdehaze.ops.shifting import shifted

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


def _plane(x: jax.Array, weights: np.ndarray) -> jax.Array:
    """A weighted sum of each band's rows, and of those beside it if there are more weights: [N, bands, W, C]."""
    bands, margin = -(-x.shape[1] // _BAND), (len(weights) - _BAND) // 2
    # XLA fuses a padding that has one reader. Padding the whole image would be a slow pass of its own.
    rows = [shifted(x[:, row % _BAND :: _BAND], row // _BAND, 1, bands) for row in range(-margin, _BAND + margin)]
    return jax.lax.optimization_barrier(_weighted_sum(weights, rows))


def _planes(x: jax.Array, matrix: np.ndarray) -> list[jax.Array]:
    x = jax.lax.optimization_barrier(x)  # or each plane would compute x again
    return [_plane(x, weights) for weights in matrix]


def _convolve_planes(planes: Sequence[jax.Array], kernel: jax.Array, height: int) -> jax.Array:
    taps = [_weighted_sum(weights, list(kernel))[None] for weights in _KERNEL]
    results = jax.lax.optimization_barrier([*map(plain_convolution, planes, taps, strict=True)])
    # By broadcasting, since XLA would stack the rows on one core.
    terms = [y[:, :, None] * w[:, None, None].astype(y.dtype) for y, w in zip(results, _OUTPUT, strict=True)]
    rows = sum(terms[1:], terms[0])
    return rows.reshape(len(rows), -1, *rows.shape[3:])[:, :height]


@jax.custom_vjp
def winograd_convolution(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """A 3×3 convolution of stride 1 with zero padding."""
    return _convolve_planes(_planes(x, _INPUT), kernel, x.shape[1])


def _gradient_of_taps(plane: jax.Array, cotangent: jax.Array) -> jax.Array:
    """[1, 3, in, out]. Row by row, the products' operands stay in the cache."""
    plane, cotangent = (x.reshape(-1, *x.shape[2:]) for x in (plane, cotangent))
    windows = jnp.concatenate(jax.lax.optimization_barrier([shifted(plane, tap, 1) for tap in (-1, 0, 1)]), axis=-1)
    return isolated_product(windows, cotangent, transpose_left=True).sum(axis=0).reshape(1, 3, plane.shape[-1], -1)


def _backward(operands: tuple[jax.Array, jax.Array], cotangent: jax.Array) -> tuple[jax.Array, jax.Array]:
    """⟨cotangent, x ∗ K⟩ = ⟨cotangent ∗ Kᵀ, x⟩, so both gradients come from the cotangent's planes."""
    x, kernel = operands
    planes = _planes(cotangent, _INPUT)
    by_taps = [*map(_gradient_of_taps, planes, _planes(x, _OUTPUT), strict=True)]
    by_adjoint = jnp.concatenate([_weighted_sum(weights, by_taps) for weights in _KERNEL.T])
    return _convolve_planes(planes, adjoint(kernel), x.shape[1]), adjoint(by_adjoint)


winograd_convolution.defvjp(lambda x, kernel: (winograd_convolution(x, kernel), (x, kernel)), _backward)
