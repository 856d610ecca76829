"""Moving an array along one axis."""

import jax
import jax.numpy as jnp


def shifted(x: jax.Array, start: int, axis: int, length: int | None = None) -> jax.Array:
    """`length` entries from `start` on, or else as many as x has. Those that lie outside x are zero."""
    extra = 0 if length is None else length - x.shape[axis]
    edges = [(-start, start + extra, 0) if other == axis else (0, 0, 0) for other in range(x.ndim)]
    return jax.lax.pad(x, jnp.zeros((), x.dtype), edges)
