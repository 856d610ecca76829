"""Two 3×3 convolutions with nothing between them are one 5×5 convolution, but for the outermost pixels."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdehaze.ops.extent import Length

Affine = tuple[jax.Array, jax.Array]
"""A kernel and its bias."""

# _LANDS[i, k, m] is 1 where tap i of the first kernel and tap k of the second make tap m of the folded one.
_LANDS = np.add.outer(np.arange(3), np.arange(3))[..., None] == np.arange(5)


def fold(first: Affine, second: Affine) -> Affine:
    """The 5×5 convolution that equals `second(first(x))` on an unbounded image."""
    (inner, inner_bias), (outer, outer_bias) = first, second
    lands = jnp.asarray(_LANDS, inner.dtype)
    kernel = jnp.einsum("ikm,jln,ijab,klbc->mnac", lands, lands, inner, outer)
    return kernel, outer_bias + inner_bias @ outer.sum(axis=(0, 1))


def _along_line(line: jax.Array, taps: jax.Array) -> jax.Array:
    """[N, L, in] with [3, in, out] → [N, L − 2, out]."""
    windows = jnp.concatenate([line[:, :-2], line[:, 1:-1], line[:, 2:]], axis=-1)
    return windows @ taps.reshape(-1, taps.shape[-1])


def remove_border_excess(
    y: jax.Array, x: jax.Array, first: Affine, outer: jax.Array, size: tuple[Length, Length]
) -> jax.Array:
    """Turn the folded result `y` into the exact one.

    The first convolution's output spills one pixel past the picture. The folded kernel counts that ring,
    whereas the second convolution sees zero padding there.
    """
    inner, inner_bias = first
    for axis in (1, 2):
        across, along = size[axis - 1], size[2 - axis]
        place = jnp.arange(-1, x.shape[3 - axis] + 1)
        # The rows above and below take the ring's corners, so the columns must leave them out.
        on_ring = place <= along if axis == 1 else (place >= 0) & (place < along)
        for edge, outward in ((0, 0), (across - 1, 2)):
            line = jnp.pad(jax.lax.dynamic_index_in_dim(x, edge, axis, keepdims=False), ((0, 0), (2, 2), (0, 0)))
            ring = _along_line(line, jnp.take(inner, 2 - outward, axis - 1)) + inner_bias
            excess = _along_line(jnp.where(on_ring[:, None], ring, 0), jnp.take(outer, outward, axis - 1))
            at_edge = jnp.expand_dims(jnp.arange(x.shape[axis]) == edge, (0, 3 - axis, 3))
            y = y - jnp.where(at_edge, jnp.expand_dims(excess, axis), 0)
    return y
