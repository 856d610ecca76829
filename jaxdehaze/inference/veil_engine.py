"""Runs VeilNet on a picture of any size with two programs of fixed size, so that a new size compiles nothing."""

import functools
import itertools
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import numpy as np

from jaxdehaze.inference.engine import blend, full_precision
from jaxdehaze.media.levels import to_unit
from jaxdehaze.models.veilnet import VeilNet, remove_haze
from jaxdehaze.ops.resampling import pixel_centres

# Small enough for the processor's cache. The pieces share one haze map, so they meet without a seam.
_PIECE = (216, 384)
_THREADS = 4


@functools.partial(jax.jit, static_argnums=0)
def _map_haze(structure: Any, parameters: list[jax.Array], glance: jax.Array) -> jax.Array:
    with full_precision():
        return jax.tree.unflatten(structure, parameters).map_haze(to_unit(glance)[None])


@functools.partial(jax.jit, static_argnums=(0, 1))
def _restore_piece(
    dtype: np.dtype, greatest_gain: float, pixels: jax.Array, haze_map: jax.Array, places: Any, strength: float
) -> jax.Array:
    hazy, (rows, columns) = to_unit(pixels), places
    with full_precision():
        return blend(hazy, remove_haze(hazy[None], haze_map, rows, columns, greatest_gain)[0], strength, dtype)


def _padded(array: np.ndarray, shape: tuple[int, ...]) -> np.ndarray:
    if array.shape == shape:
        return array
    return np.pad(array, [(0, wanted - length) for wanted, length in zip(shape, array.shape, strict=True)])


class VeilEngine:
    def __init__(self) -> None:
        self._network: VeilNet | None = None

    def __call__(self, network: VeilNet, pixels: np.ndarray, strength: float, out: np.ndarray) -> None:
        if network is not self._network:  # flattening a module takes as long as running this one
            self._flat, self._network = jax.tree.flatten(network), network
        haze_map = _map_haze(self._flat[1], self._flat[0], network.glance(pixels))
        dtype = jax.dtypes.canonicalize_dtype(out.dtype)
        centres = [pixel_centres(length) for length in pixels.shape[:2]]

        def restore(corner: tuple[int, ...]) -> None:
            spans = tuple(slice(start, start + side) for start, side in zip(corner, _PIECE, strict=True))
            places = [_padded(along[span], (side,)) for along, span, side in zip(centres, spans, _PIECE, strict=True)]
            piece, gain = _padded(pixels[spans], (*_PIECE, 3)), network.config.greatest_gain
            restored = _restore_piece(dtype, gain, piece, haze_map, places, float(strength))
            out[spans] = np.asarray(restored)[: out[spans].shape[0], : out[spans].shape[1]]

        first, *others = itertools.product(*(range(0, len(c), side) for c, side in zip(centres, _PIECE, strict=True)))
        restore(first)  # alone, or every thread would compile the same program
        with ThreadPoolExecutor(_THREADS) as pool:
            list(pool.map(restore, others))
