"""Runs a network that must see the whole picture: at once where memory allows, and otherwise in tiles."""

import threading
from typing import Any

import jax
import numpy as np
from flax import nnx

from jaxdehaze.inference.canvas import Canvases, on_canvas
from jaxdehaze.inference.engine import blend, full_precision, require_memory, scratch_bytes
from jaxdehaze.inference.tiles import restore_in_tiles
from jaxdehaze.media.levels import to_unit
from jaxdehaze.ops.extent import picture_on_canvas

_MOST_SCRATCH_BYTES = 5e9
_MOST_PIXELS_TO_TRY_WHOLE = 16e6


@jax.jit
def _forward(network: Any, hazy: jax.Array, size: jax.Array | None) -> jax.Array:
    with full_precision():
        if size is None:
            return network(hazy)
        with picture_on_canvas((hazy.shape[1], hazy.shape[2]), size):
            return network(hazy)


class WholeEngine:
    def __init__(self) -> None:
        self._canvases = Canvases()
        self._programs: dict[tuple[Any, ...], jax.stages.Compiled] = {}
        self._one_at_a_time = threading.Lock()

    def __call__(self, network: Any, pixels: np.ndarray, strength: float, out: np.ndarray) -> None:
        with self._one_at_a_time:
            if not self._restore_whole(network, pixels, strength, out):
                restore_in_tiles(network, pixels, strength, out)

    def _restore_whole(self, network: Any, pixels: np.ndarray, strength: float, out: np.ndarray) -> bool:
        """False, with nothing done, if tiles are the better way."""
        height, width, _ = pixels.shape
        has_tiles = isinstance(network, nnx.Module)  # the dark channel prior ranks all pixels, which no tile can do
        if has_tiles and height * width > _MOST_PIXELS_TO_TRY_WHOLE:
            return False
        canvas = self._canvases.padded_size((height, width))
        hazy = to_unit(pixels)
        batch, size = on_canvas(hazy, canvas) if canvas else (hazy[None], None)
        key = (batch.shape, size is None)
        if key not in self._programs:
            self._programs[key] = _forward.lower(network, batch, size).compile()
        program = self._programs[key]
        if has_tiles and scratch_bytes(program) > _MOST_SCRATCH_BYTES:
            return False
        require_memory(program, f"this model on {width}×{height} pixels", "scale the image down")
        out[...] = blend(hazy, np.asarray(program(network, batch, size))[0, :height, :width], strength, out.dtype)
        return True
