"""CMT-Net's multiscale transformer. It keeps its input's shape, so any network can host it."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxdehaze.errors import require
from jaxdehaze.layers.convolution import Conv, Down, Up
from jaxdehaze.layers.transformer import TransformerLayer


@dataclass(frozen=True)
class MultiscaleConfig:
    """The fields that a host network's config inherits."""

    width: int
    multiscale_transformer: bool
    window: int = 8
    head_width: int = 32
    ffn_ratio: int = 4

    def __post_init__(self) -> None:
        for name in ("width", "window", "head_width", "ffn_ratio"):
            require(getattr(self, name) >= 1, f"model.{name} must be at least 1")
        require(
            not self.multiscale_transformer or self.width % self.head_width == 0,
            f"model.width ({self.width}) must be a multiple of model.head_width ({self.head_width})",
        )


class MultiscaleTransformer(nnx.Module):
    """A U of five transformer layers at full, half and quarter size, inside a residual connection."""

    def __init__(self, width: int, config: MultiscaleConfig, rng: np.random.Generator) -> None:
        def layer(width: int, shift: int) -> TransformerLayer:
            return TransformerLayer(width, width // config.head_width, config.window, shift, config.ffn_ratio, rng)

        self.encode_full, self.down_to_half = layer(width, shift=0), Down(width, rng)
        self.encode_half, self.down_to_quarter = layer(2 * width, shift=0), Down(2 * width, rng)
        self.bottom = layer(4 * width, shift=0)
        self.up_to_half, self.merge_half = Up(4 * width, rng), Conv(4 * width, 2 * width, 1, rng)
        self.decode_half = layer(2 * width, shift=config.window // 2)
        self.up_to_full, self.merge_full = Up(2 * width, rng), Conv(2 * width, width, 1, rng)
        self.decode_full = layer(width, shift=config.window // 2)

    def __call__(self, x: jax.Array) -> jax.Array:
        full = self.encode_full(x)  # [N, H, W, C]
        half = self.encode_half(self.down_to_half(full))  # [N, H/2, W/2, 2C]
        y = self.bottom(self.down_to_quarter(half))  # [N, H/4, W/4, 4C]
        y = self.decode_half(self.merge_half(jnp.concatenate([self.up_to_half(y, half), half], axis=-1)))
        y = self.decode_full(self.merge_full(jnp.concatenate([self.up_to_full(y, full), full], axis=-1)))
        return x + y
