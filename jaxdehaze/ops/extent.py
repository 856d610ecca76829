"""Lets one compiled program serve many picture sizes.

A picture sits in the top left corner of a larger canvas. Inside `picture_on_canvas`, every operation that
looks past a pixel (convolution, pooling, attention, sampling) asks here where the picture ends, so the
padding never reaches the result. Outside it, the picture is the whole array and these functions cost nothing.
"""

from collections.abc import Iterator
from contextlib import contextmanager, nullcontext
from contextvars import ContextVar

import jax
import jax.numpy as jnp

Length = int | jax.Array

_placement: ContextVar[tuple[tuple[int, int], jax.Array] | None] = ContextVar("placement", default=None)


@contextmanager
def picture_on_canvas(canvas: tuple[int, int], size: jax.Array) -> Iterator[None]:
    """Trace code for a picture whose (height, width) is `size`, known only at run time."""
    token = _placement.set((canvas, size))
    try:
        yield
    finally:
        _placement.reset(token)


def picture_size(x: jax.Array) -> tuple[Length, Length]:
    """The picture's height and width in `x`, which is the canvas halved (rounding up) any number of times."""
    placement = _placement.get()
    if placement is None:
        return x.shape[1], x.shape[2]
    (height, width), size = placement
    while (height, width) != x.shape[1:3]:
        if height == width == 1:
            raise ValueError(f"features of shape {x.shape} are not a halving of the canvas {placement[0]}")
        height, width, size = (height + 1) // 2, (width + 1) // 2, (size + 1) // 2
    return size[0], size[1]


def inside_picture(x: jax.Array) -> jax.Array:
    """[H, W] booleans."""
    height, width = picture_size(x)
    return (jnp.arange(x.shape[1]) < height)[:, None] & (jnp.arange(x.shape[2]) < width)


def fill_padding(x: jax.Array, value: float = 0) -> jax.Array:
    return x if _placement.get() is None else jnp.where(inside_picture(x)[..., None], x, value)


@contextmanager
def mirrored_to_multiple(x: jax.Array, multiple: int) -> Iterator[jax.Array]:
    """Trace code for the picture mirrored at its bottom and right until its sides divide by `multiple`."""
    sides = picture_size(x)
    for axis, length in enumerate(sides, 1):
        place = jnp.arange(x.shape[axis] + -x.shape[axis] % multiple)
        x = x.take(jnp.minimum(place, 2 * (length - 1) - place), axis, mode="clip")
    size = jnp.array([length + -length % multiple for length in sides])
    with nullcontext() if _placement.get() is None else picture_on_canvas((x.shape[1], x.shape[2]), size):
        yield x
