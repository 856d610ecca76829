"""Takes the flicker out of frames that were dehazed one by one, whatever the model.

It works on a coarse map of the model's correction (result minus input). Where the scene stands still the correction is
held; where it moves, the correction follows at once but its overall tone curve changes slowly; a cut resets it.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np

from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.inference.engine import blend, full_precision
from jaxdehaze.media.levels import to_unit
from jaxdehaze.ops.resampling import pixel_centres, spline_weights

_CELLS, _LEAST_CELL = 48, 12
_NOISE, _MOTION = 1.5 / 255, 6 / 255
"""A cell that changes by less than the first stands still, and by more than the second has moved."""
_EXPOSURE_JITTER = 5 / 255
_STALE = 8 / 255
_CUT = 0.04
_PACE = 0.1


class _Memory(NamedTuple):
    previous: jax.Array
    """The last input; like the next two, [h, w, 3]."""
    anchor: jax.Array
    """The input for which `correction` was made."""
    correction: jax.Array
    curve: jax.Array
    """[2, 3]: slope and offset of the line from input to correction."""


def _fit_curve(hazy: jax.Array, correction: jax.Array) -> jax.Array:
    mean = hazy.mean(axis=(0, 1))
    slope = ((hazy - mean) * correction).mean(axis=(0, 1)) / (hazy.var(axis=(0, 1)) + 1e-4)
    return jnp.stack([slope, correction.mean(axis=(0, 1)) - slope * mean])


def _remember(memory: _Memory, hazy: jax.Array, correction: jax.Array) -> _Memory:
    fresh = _Memory(hazy, hazy, correction, _fit_curve(hazy, correction))
    curve = memory.curve + _PACE * (fresh.curve - memory.curve)
    slope, offset = curve - fresh.curve
    wanted = correction + slope * hazy + offset

    change = hazy - memory.anchor
    change = jnp.abs(change - change.mean().clip(-_EXPOSURE_JITTER, _EXPOSURE_JITTER)).max(axis=-1, keepdims=True)
    moved = ((change - _NOISE) / (_MOTION - _NOISE)).clip(0, 1)
    stale = jnp.abs(wanted - memory.correction).max(axis=-1, keepdims=True) > _STALE
    follow = jnp.maximum(moved, _PACE * stale)
    anchor = memory.anchor + moved * (hazy - memory.anchor)
    steady = _Memory(hazy, anchor, memory.correction + follow * (wanted - memory.correction), curve)

    cut = jnp.abs(hazy - memory.previous).mean() > _CUT
    return jax.tree.map(lambda new, old: jnp.where(cut, new, old), fresh, steady)


@jax.jit
def _steady(memory: _Memory, frame: jax.Array, restored: jax.Array, strength: float) -> tuple[_Memory, jax.Array]:
    (height, width, _), cells = frame.shape, memory.previous.shape
    down, across = (spline_weights(pixel_centres(size), n) for size, n in ((height, cells[0]), (width, cells[1])))

    def coarse(image: jax.Array) -> jax.Array:
        rows = ((down / down.sum(axis=0)).T @ image.reshape(height, -1)).reshape(-1, width, 3)
        return jnp.einsum("hxc,xw->hwc", rows, across / across.sum(axis=0))

    with full_precision():
        hazy = coarse(to_unit(frame))
        correction = coarse(restored) - hazy
        memory = _remember(memory, hazy, correction)
        rows = jnp.einsum("hwc,xw->hxc", memory.correction - correction, across).reshape(-1, 3 * width)
        return memory, blend(to_unit(frame), restored + (down @ rows).reshape(frame.shape), strength, frame.dtype)


class SteadyDehazer:
    """Dehazes the frames of one video, in order."""

    def __init__(self, dehazer: Dehazer, strength: float) -> None:
        self._dehazer, self._strength = dehazer, strength
        self._memory: _Memory | None = None

    def __call__(self, frame: np.ndarray) -> np.ndarray:
        if self._memory is None:
            cells = [max(1, min(_CELLS, length // _LEAST_CELL)) for length in frame.shape[:2]]
            unlike_any_frame = jax.device_put(np.full((*cells, 3), -1, np.float32))
            self._memory = _Memory(unlike_any_frame, unlike_any_frame, unlike_any_frame, jnp.zeros((2, 3)))
        self._memory, result = _steady(self._memory, frame, self._dehazer.restore(frame), self._strength)
        return np.asarray(result)
