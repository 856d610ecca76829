"""The residual attention block of FFA-Net, which both papers build on."""

import jax
import numpy as np
from flax import nnx

from jaxdehaze.layers.convolution import Conv
from jaxdehaze.layers.gates import SPATIAL_UNITS, ChannelAttention


class AttentionBlock(nnx.Module):
    def __init__(self, width: int, unit: str, rng: np.random.Generator) -> None:
        self.conv1 = Conv(width, width, 3, rng)
        self.conv2 = Conv(width, width, 3, rng)
        self.channel_attention = ChannelAttention(width, rng)
        self.unit = SPATIAL_UNITS[unit](width, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        y = self.conv2(nnx.relu(self.conv1(x)) + x)
        return x + self.unit(self.channel_attention(y))
