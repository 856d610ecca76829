"""GridDehazeNet (Liu et al. 2019)."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxdehaze.errors import require
from jaxdehaze.layers.convolution import Conv, Doubling
from jaxdehaze.layers.parameters import constant_parameter

_ROWS, _DENSE_LAYERS = 3, 4


@dataclass(frozen=True)
class GridDehazeNetConfig:
    width: int = 16
    """Of the top row, and also the dense blocks' growth."""
    columns: int = 6

    def __post_init__(self) -> None:
        require(self.width >= 1, "model.width must be at least 1")
        require(self.columns >= 2 and self.columns % 2 == 0, "model.columns must be even, and at least 2")


class DenseBlock(nnx.Module):
    def __init__(self, width: int, growth: int, rng: np.random.Generator) -> None:
        self.layers = nnx.List([Conv(width + i * growth, growth, 3, rng) for i in range(_DENSE_LAYERS)])
        self.merge = Conv(width + _DENSE_LAYERS * growth, width, 1, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        seen = x
        for layer in self.layers:
            seen = jnp.concatenate([seen, nnx.relu(layer(seen))], axis=-1)
        return x + self.merge(seen)


class Crossing(nnx.Module):
    """Brings a neighbouring row's features to this row's size, and joins them with this row's own."""

    def __init__(self, inputs: int, width: int, joins: bool, rng: np.random.Generator) -> None:
        self.resize = Conv(inputs, inputs, 3, rng, stride=2) if inputs < width else Doubling(inputs, 3, rng)
        self.conv = Conv(inputs, width, 3, rng)
        self.shares = constant_parameter((2, width), 1) if joins else None

    def __call__(self, neighbour: jax.Array, own: jax.Array | None) -> jax.Array:
        x = nnx.relu(self.resize(neighbour))
        if own is None or self.shares is None:
            return nnx.relu(self.conv(x))
        shares = jnp.asarray(self.shares[...], own.dtype)
        return shares[0] * own + shares[1] * nnx.relu(self.conv(x[:, : own.shape[1], : own.shape[2]]))


class GridDehazeNet(nnx.Module):
    def __init__(self, config: GridDehazeNetConfig, rng: np.random.Generator) -> None:
        self.config = config
        c, half = config.width, config.columns // 2
        widths = [c * 2**row for row in range(_ROWS)]
        self.embed, self.lead_in = Conv(3, c, 3, rng), DenseBlock(c, c, rng)
        self.along = nnx.List([nnx.List([DenseBlock(w, c, rng) for w in widths]) for _ in range(config.columns - 1)])
        self.down = nnx.List([nnx.List([Crossing(w, 2 * w, i > 0, rng) for w in widths[:-1]]) for i in range(half)])
        self.up = nnx.List([nnx.List([Crossing(2 * w, w, True, rng) for w in widths[:-1]]) for _ in range(half)])
        self.lead_out, self.project = DenseBlock(c, c, rng), Conv(c, 3, 3, rng)

    def __call__(self, hazy: jax.Array) -> jax.Array:
        """[N, H, W, 3] in [0, 1] → the same shape, not clipped."""
        rows = [self.lead_in(self.embed(2 * hazy - 1))]
        for crossing in self.down[0]:
            rows.append(crossing(rows[-1], None))
        for column, blocks in enumerate(self.along, 1):
            rows = [block(x) for block, x in zip(blocks, rows, strict=True)]
            if column < len(self.down):
                for row in range(1, _ROWS):
                    rows[row] = self.down[column][row - 1](rows[row - 1], rows[row])
            else:
                for row in reversed(range(_ROWS - 1)):
                    rows[row] = self.up[column - len(self.down)][row](rows[row + 1], rows[row])
        return self.project(self.lead_out(rows[0])).astype(hazy.dtype)
