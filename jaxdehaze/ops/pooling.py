"""The mean over the whole picture, also when only a tile of the picture is at hand."""

from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar

import jax
import jax.numpy as jnp

from jaxdehaze.ops.extent import fill_padding, picture_size

Pool = Callable[[jax.Array], jax.Array]

_stand_in: ContextVar[Pool | None] = ContextVar("stand_in", default=None)


def global_mean(x: jax.Array) -> jax.Array:
    """GAP: [N, H, W, C] → [N, 1, 1, C]."""
    if pool := _stand_in.get():
        return jnp.broadcast_to(pool(x), (len(x), 1, 1, x.shape[-1])).astype(x.dtype)
    height, width = picture_size(x)
    # Rows first: a single running sum over millions of pixels would lose digits.
    columns = fill_padding(x).sum(axis=1, keepdims=True, dtype=jnp.promote_types(x.dtype, jnp.float32))
    return (columns.sum(axis=2, keepdims=True) / (height * width)).astype(x.dtype)


@contextmanager
def pooling_by(pool: Pool) -> Iterator[None]:
    """Trace code whose global means are `pool(x)`, of shape [C]."""
    token = _stand_in.set(pool)
    try:
        yield
    finally:
        _stand_in.reset(token)
