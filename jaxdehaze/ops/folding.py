"""Two 3×3 convolutions with nothing between them are one 5×5 convolution, but for the outermost pixels."""

import functools
from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np

from jaxdehaze.ops.extent import Length, picture_size

Affine = tuple[jax.Array, jax.Array]
"""A kernel and its bias."""

# _LANDS[i, k, m] is 1 where tap i of the first kernel and tap k of the second make tap m of the folded one.
_LANDS = np.add.outer(np.arange(3), np.arange(3))[..., None] == np.arange(5)


def _fold(first: Affine, second: Affine) -> Affine:
    """The 5×5 convolution that equals `second(first(x))` on an unbounded image."""
    (inner, inner_bias), (outer, outer_bias) = first, second
    lands = jnp.asarray(_LANDS, inner.dtype)
    kernel = jnp.einsum("ikm,jln,ijab,klbc->mnac", lands, lands, inner, outer)
    return kernel, outer_bias + inner_bias @ outer.sum(axis=(0, 1))


def _along_line(line: jax.Array, taps: jax.Array) -> jax.Array:
    """[N, L, in] with [3, in, out] → [N, L − 2, out]."""
    windows = jnp.concatenate([line[:, :-2], line[:, 1:-1], line[:, 2:]], axis=-1)
    return windows @ taps.reshape(-1, taps.shape[-1])


@functools.partial(jax.custom_vjp, nondiff_argnums=(3,))
def _add_to_line(x: jax.Array, line: jax.Array, index: Length, axis: int) -> jax.Array:
    """In place. A masked sum would pass over all of x."""
    total = jax.lax.optimization_barrier(jax.lax.dynamic_index_in_dim(x, index, axis, keepdims=False) + line)
    return jax.lax.dynamic_update_index_in_dim(x, total, index, axis)


@functools.partial(jax.custom_vjp, nondiff_argnums=(2,))
def _take_line(x: jax.Array, index: Length, axis: int) -> tuple[jax.Array, jax.Array]:
    """x itself, and one row or column of it. Passing x on lets the gradient add the line's share in place."""
    return x, jax.lax.dynamic_index_in_dim(x, index, axis, keepdims=False)


_take_line.defvjp(
    lambda x, index, axis: (_take_line(x, index, axis), index),
    lambda axis, index, cotangents: (_add_to_line(cotangents[0], cotangents[1], index, axis), None),
)
_add_to_line.defvjp(
    lambda x, line, index, axis: (_add_to_line(x, line, index, axis), index),
    lambda axis, index, cotangent: (*_take_line(cotangent, index, axis), None),
)


def convolve_folded(x: jax.Array, first: Affine, second: Affine, convolve: Callable[..., jax.Array]) -> jax.Array:
    """`second(first(x))`, by one call of `convolve`.

    The first convolution's output spills one pixel past the picture. The folded kernel counts that ring,
    whereas the second convolution sees zero padding there, so the ring's share is taken off the border.
    """
    (inner, inner_bias), (outer, _), size = first, second, picture_size(x)
    excesses = []
    for axis in (1, 2):
        across, along = size[axis - 1], size[2 - axis]
        place = jnp.arange(-1, x.shape[3 - axis] + 1)
        # The rows above and below take the ring's corners, so the columns must leave them out.
        on_ring = place <= along if axis == 1 else (place >= 0) & (place < along)
        for edge, outward in ((0, 0), (across - 1, 2)):
            x, line = _take_line(x, edge, axis)
            ring = _along_line(jnp.pad(line, ((0, 0), (2, 2), (0, 0))), jnp.take(inner, 2 - outward, axis - 1))
            ring = jnp.where(on_ring[:, None], ring + inner_bias, 0)
            excesses.append((_along_line(ring, jnp.take(outer, outward, axis - 1)), edge, axis))
    kernel, bias = _fold(first, second)
    y = convolve(x, kernel)
    for excess, edge, axis in excesses:
        y = _add_to_line(y, -excess, edge, axis)
    return jax.lax.optimization_barrier(y) + bias  # fused with what follows, the updates would not be in place
