"""VeilNet, the light network that comes with the package.

It maps the haze from a small glance at the picture, then inverts the scattering model at full size.
"""

import functools
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxdehaze.errors import require
from jaxdehaze.layers.convolution import Conv, Down, Up, ZeroConv
from jaxdehaze.layers.transformer import LayerNorm, TransformerLayer
from jaxdehaze.ops.filters import minimum_filter
from jaxdehaze.ops.resampling import interpolate, pixel_centres, sample_grid

_CUES = 29


@dataclass(frozen=True)
class VeilNetConfig:
    width: int = 20
    cells: int = 32
    """The side of the haze map."""
    samples: int = 4
    """Each cell looks at samples×samples pixels."""
    blocks: int = 2
    transformer_layers: int = 2
    greatest_gain: float = 12.0
    """The limit of 1/t."""

    def __post_init__(self) -> None:
        require(self.width >= 4 and self.width % 4 == 0, "model.width must be a multiple of 4")
        require(8 <= self.cells <= 512 and self.cells % 8 == 0, "model.cells must be a multiple of 8, up to 512")
        require(self.blocks >= 0 and self.transformer_layers >= 0, "model.blocks and its layers cannot be negative")
        require(1 <= self.samples <= 8, "model.samples must lie between 1 and 8")
        require(self.greatest_gain > 1, "model.greatest_gain must be above 1")


def haze_cues(glance: jax.Array, samples: int) -> tuple[jax.Array, jax.Array]:
    """What each cell's pixels say of its haze, at about unit scale, and their mean: [N, cells, cells, 29 and 3]."""

    def pooled(combine: Callable[[jax.Array, jax.Array], jax.Array]) -> jax.Array:
        # Slices, because XLA's CPU reductions are slow over short axes.
        rows = jax.lax.optimization_barrier(functools.reduce(combine, [glance[:, i::samples] for i in range(samples)]))
        return functools.reduce(combine, [rows[:, :, i::samples] for i in range(samples)])

    mean, least, most = jax.lax.optimization_barrier(
        (pooled(jnp.add) / samples**2, pooled(jnp.minimum), pooled(jnp.maximum))
    )
    grey, contrast = (functools.reduce(jnp.add, jnp.split(x, 3, axis=-1)) / 3 for x in (mean, most - least))
    dark, cells = functools.reduce(jnp.minimum, jnp.split(least, 3, axis=-1)), mean.shape[1]
    # Haze scales the distance to white, colour and contrast alike by t: logarithms and ratios isolate it.
    headroom = 1.05 - grey
    height = jnp.broadcast_to(pixel_centres(cells)[:, None, None], grey.shape)
    nearby = minimum_filter(dark, 1)
    around = minimum_filter(nearby, cells // 16)
    darkest, brightest = least.min(axis=1).min(axis=1), most.max(axis=1).max(axis=1)
    overall = jnp.concatenate([6 * (darkest - 0.35), 10 * (brightest - 0.9)], axis=-1)[:, None, None]
    cues = [
        *(3 * jnp.log(1.05 - nearby) + 2, 3 * jnp.log(1.05 - around) + 1.7, 6 * (dark - around)),
        jnp.broadcast_to(overall, (*grey.shape[:3], 6)),
        *(5 * (mean - 0.6), 10 * (mean - least), 10 * (most - mean), 5 * (dark - 0.5)),
        *(2 * jnp.log(1.05 - mean) + 2, 2 * jnp.log(1.05 - dark) + 1.5),
        *(8 * (mean - grey) / headroom, jnp.log(contrast + 0.02) + 3, 4 * contrast / headroom, 3 * (height - 0.5)),
    ]
    return jnp.concatenate(cues, axis=-1), mean


def remove_haze(hazy: jax.Array, haze_map: jax.Array, rows: Any, columns: Any, greatest_gain: float) -> jax.Array:
    """J = (I − A)/t + A, with −log t = a·I + b so that t follows the picture's own edges.

    `hazy` may be any part of the picture: `rows` and `columns` say where its pixels lie, from 0 to 1.
    """
    offset, *rest = (interpolate(plane, rows, columns) for plane in jnp.unstack(haze_map, axis=1))
    slopes, airlights, colours = rest[:3], rest[3:], jnp.unstack(hazy, axis=-1)
    thickness = offset + sum(slope * colour for slope, colour in zip(slopes, colours, strict=True))
    gain = jnp.exp(jnp.clip(thickness, 0, np.log(greatest_gain)))
    restored = [colour + (gain - 1) * (colour - light) for colour, light in zip(colours, airlights, strict=True)]
    return jnp.stack(restored, axis=-1)


class ResidualBlock(nnx.Module):
    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.norm = LayerNorm(width)
        self.conv1, self.conv2 = Conv(width, width, 3, rng), Conv(width, width, 3, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        return x + self.conv2(nnx.relu(self.conv1(self.norm(x))))


class VeilNet(nnx.Module):
    def __init__(self, config: VeilNetConfig, rng: np.random.Generator) -> None:
        def stage(width: int, count: int) -> nnx.Sequential:
            return nnx.Sequential(*(ResidualBlock(width, rng) for _ in range(count)))

        self.config = config
        c, blocks = config.width, config.blocks
        self.embed = Conv(_CUES, c, 1, rng)
        self.down = nnx.List([Down(width, rng) for width in (c, 2 * c, 4 * c)])
        self.encode_half, self.encode_quarter = stage(2 * c, blocks // 2), stage(4 * c, blocks)
        # One window covers the whole map, so that every place can be compared with every other.
        layers = [TransformerLayer(8 * c, 4, config.cells // 8, 0, 2, rng) for _ in range(config.transformer_layers)]
        self.bottom = nnx.Sequential(*layers)
        self.up = nnx.List([Up(width, rng) for width in (8 * c, 4 * c, 2 * c)])
        self.decode_quarter, self.decode_half = stage(4 * c, blocks), stage(2 * c, blocks // 2)
        self.refine = Conv(c, 2 * c, 1, rng)
        self.thickness, self.airlight = ZeroConv(2 * c, 4, rng, size=1), ZeroConv(8 * c, 6, rng, size=1)

    def __call__(self, hazy: jax.Array) -> jax.Array:
        """[N, H, W, 3] in [0, 1] → the same shape, not clipped."""
        rows, columns = map(pixel_centres, hazy.shape[1:3])
        return remove_haze(hazy, self.map_haze(self.glance(hazy)), rows, columns, self.config.greatest_gain)

    def glance(self, image: Any) -> Any:
        """All that `map_haze` needs of a NumPy or JAX image. Training passes one view; any other size gives four."""
        side = self.config.cells * self.config.samples
        return image if image.shape[-3:-1] == (side, side) else sample_grid(image, 2 * side)

    def map_haze(self, glance: jax.Array) -> jax.Array:
        """[N, 7, cells, cells]: b, then a and A for each colour. See `remove_haze`."""
        if glance.shape[1] == self.config.cells * self.config.samples:
            return self._map_one_view(glance)
        # Four interleaved views, two of them mirrored: their mean depends less on which pixels were drawn.
        mirrored = glance[:, :, ::-1]
        views = [glance[:, ::2, ::2], glance[:, 1::2, 1::2], mirrored[:, ::2, ::2], mirrored[:, 1::2, 1::2]]
        maps = jnp.split(self._map_one_view(jnp.concatenate(views)), 4)
        return (maps[0] + maps[1] + (maps[2] + maps[3])[..., ::-1]) / 4

    def _map_one_view(self, glance: jax.Array) -> jax.Array:
        cues, mean_colour = haze_cues(glance, self.config.samples)
        full = self.embed(cues)  # [N, cells, cells, C]
        half = self.encode_half(self.down[0](full))
        quarter = self.encode_quarter(self.down[1](half))
        eighth = self.bottom(self.down[2](quarter))  # [N, cells/8, cells/8, 8C]
        x = self.decode_quarter(quarter + self.up[0](eighth, quarter))
        x = self.decode_half(half + self.up[1](x, half))
        x = self.thickness(nnx.relu(self.refine(full + self.up[2](x, full)))).astype(glance.dtype)

        slope = x[..., 1:]
        offset = 0.5 + 0.5 * x[..., :1] - (slope * mean_colour).sum(axis=-1, keepdims=True)
        overall, local = jnp.split(jnp.moveaxis(self.airlight(eighth), -1, 1).astype(glance.dtype), 2, axis=1)
        places = pixel_centres(self.config.cells)
        airlight = 0.85 + 0.05 * overall.mean(axis=(2, 3), keepdims=True) + 0.01 * interpolate(local, places, places)
        return jnp.concatenate([jnp.moveaxis(jnp.concatenate([offset, slope], axis=-1), -1, 1), airlight], axis=1)
