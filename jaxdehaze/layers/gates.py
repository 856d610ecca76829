"""Channel attention, and the three spatial units of C²PNet's ablation."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxdehaze.layers.convolution import Conv, ConvPair
from jaxdehaze.layers.parameters import uniform_parameter
from jaxdehaze.ops.pooling import global_mean


class Gate(nnx.Module):
    """sigmoid(conv1×1(relu(conv1×1(x)))): weights between 0 and 1, through a bottleneck."""

    def __init__(self, inputs: int, hidden: int, outputs: int, rng: np.random.Generator) -> None:
        self.reduce = Conv(inputs, hidden, 1, rng)
        self.expand = Conv(hidden, outputs, 1, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        return nnx.sigmoid(self.expand(nnx.relu(self.reduce(x))))


class ChannelAttention(nnx.Module):
    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.gate = Gate(width, width // 8, width, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        return x * self.gate(global_mean(x))


class PixelAttention(nnx.Module):
    """FFA-Net's unit: one weight for each pixel."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.gate = Gate(width, width // 8, 1, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        return x * self.gate(x)


class PhysicsAwareUnit(nnx.Module):
    """The PDU: separate branches estimate airlight and transmission."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.airlight = Gate(width, width // 8, width, rng)
        self.reduce = ConvPair(width, width // 8, rng)
        self.expand = Conv(width // 8, width, 3, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        """The scattering model in feature space: t·x + (1 − t)·A."""
        airlight = self.airlight(global_mean(x))  # [N, 1, 1, C]
        transmission = nnx.sigmoid(self.expand(nnx.relu(self.reduce(x))))  # [N, H, W, C]
        return transmission * x + (1 - transmission) * airlight


class FeatureDehazingUnit(nnx.Module):
    """The FDU: one branch estimates both terms, and neither varies across the picture."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.reduce = uniform_parameter(rng, (width, width // 16), fan_in=width)
        self.expand = uniform_parameter(rng, (width // 16, 2 * width), fan_in=width // 16)

    def __call__(self, x: jax.Array) -> jax.Array:
        """x·t + a."""
        terms = nnx.sigmoid(nnx.relu(global_mean(x) @ self.reduce[...]) @ self.expand[...])  # [N, 1, 1, 2C]
        transmission, airlight = jnp.split(terms.astype(x.dtype), 2, axis=-1)
        return x * transmission + airlight


SpatialUnit = PhysicsAwareUnit | PixelAttention | FeatureDehazingUnit

SPATIAL_UNITS: dict[str, Callable[[int, np.random.Generator], SpatialUnit]] = {
    "pdu": PhysicsAwareUnit,
    "pixel_attention": PixelAttention,
    "fdu": FeatureDehazingUnit,
}
