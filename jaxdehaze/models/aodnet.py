"""AOD-Net (Li et al. 2017)."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxdehaze.layers.convolution import Conv
from jaxdehaze.layers.parameters import constant_parameter


@dataclass(frozen=True)
class AODNetConfig:
    """The network has one size."""


class AODNet(nnx.Module):
    def __init__(self, config: AODNetConfig, rng: np.random.Generator) -> None:
        self.config = config
        self.e_conv1, self.e_conv2 = Conv(3, 3, 1, rng), Conv(3, 3, 3, rng)
        self.e_conv3, self.e_conv4 = Conv(6, 3, 5, rng), Conv(6, 3, 7, rng)
        self.e_conv5 = Conv(12, 3, 3, rng)
        # K starts near 1, the identity. Below 0, a colour would never get a gradient.
        self.e_conv5.bias = constant_parameter((3,), 1)

    def __call__(self, hazy: jax.Array) -> jax.Array:
        """J = K·I − K + 1, with one K for both transmission and airlight."""

        def layer(conv: Conv, *inputs: jax.Array) -> jax.Array:
            return nnx.relu(conv(jnp.concatenate(inputs, axis=-1)))

        x1 = layer(self.e_conv1, hazy)
        x2 = layer(self.e_conv2, x1)
        x3 = layer(self.e_conv3, x1, x2)
        x4 = layer(self.e_conv4, x2, x3)
        k = layer(self.e_conv5, x1, x2, x3, x4).astype(hazy.dtype)
        return nnx.relu(k * hazy - k + 1)
