"""Large pictures, tile by tile.

The networks pool over the whole picture, so tiles that each pooled for themselves would show as patches. A survey of
typical spots estimates every pooled mean first, and all tiles then use those.
"""

import itertools
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from tqdm import tqdm

from jaxdehaze.inference.canvas import on_canvas
from jaxdehaze.inference.engine import blend, full_precision
from jaxdehaze.inference.survey import MARGIN_SHARE, typical_spots
from jaxdehaze.media.levels import to_unit
from jaxdehaze.ops.extent import picture_on_canvas
from jaxdehaze.ops.pooling import pooling_by

_CORE = 1280
_HALO = 128


class _Tape:
    """Pooled means end to end, in the order in which the network asks for them, inside scans too."""

    def __init__(self, values: jax.Array) -> None:
        self.values, self._position = jax.new_ref(values), jax.new_ref(jnp.int32(0))

    def advance(self, count: int) -> Any:
        start = self._position[...]
        self._position[...] = start + count
        return jax.ds(start, count)


@jax.jit
def _survey(network: Any, spots: jax.Array, shares: jax.Array) -> jax.Array:
    # Every pooled value meets a parameter of its own, so this is room enough.
    tape = _Tape(jnp.zeros(sum(leaf.size for leaf in jax.tree.leaves(network))))

    def record(x: jax.Array) -> jax.Array:
        top, left = (int(MARGIN_SHARE * length) for length in x.shape[1:3])
        centres = x[:, top : x.shape[1] - top, left : x.shape[2] - left].astype(jnp.float32)
        mean = tape.values[tape.advance(x.shape[-1])] = shares @ centres.mean(axis=1).mean(axis=1)
        return mean

    with full_precision(), pooling_by(record):
        network(spots)
    return tape.values[...]


@jax.jit
def _restore_tile(network: Any, hazy: jax.Array, size: jax.Array, means: jax.Array) -> jax.Array:
    tape = _Tape(means)
    replay = pooling_by(lambda x: tape.values[tape.advance(x.shape[-1])])
    with full_precision(), replay, picture_on_canvas((hazy.shape[1], hazy.shape[2]), size):
        return network(hazy)


def _spans(length: int, core: int, unit: int) -> list[tuple[slice, slice]]:
    """Equal tiles along one axis: what each is given, and what is kept of it. All start at multiples of `unit`."""
    step, halo = (size + -size % unit for size in (-(-length // -(-length // core)), _HALO))
    return [
        (slice(max(start - halo, 0), min(start + step + halo, length)), slice(start, min(start + step, length)))
        for start in range(0, length, step)
    ]


def restore_in_tiles(network: Any, pixels: np.ndarray, strength: float, out: np.ndarray, core: int = _CORE) -> None:
    # Attention windows, at up to a sixteenth of the full size, must fall where they would in the whole picture.
    unit = 16 * getattr(network.config, "window", 1)
    rows, columns = (_spans(length, core, unit) for length in pixels.shape[:2])
    height, width = (max(given.stop - given.start for given, _ in spans) for spans in (rows, columns))
    with tqdm(total=1 + len(rows) * len(columns), unit="tile", leave=False, disable=None) as bar:
        means = jax.block_until_ready(_survey(network, *typical_spots(pixels)))
        bar.update()
        for tile in itertools.product(rows, columns):
            given, kept = zip(*tile, strict=True)
            hazy = to_unit(pixels[given])
            restored = np.asarray(_restore_tile(network, *on_canvas(hazy, (height, width)), means))[0]
            inner = tuple(slice(k.start - g.start, k.stop - g.start) for g, k in tile)
            out[kept] = blend(hazy[inner], restored[inner], strength, out.dtype)
            bar.update()
