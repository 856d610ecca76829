"""C²PNet (Zheng et al. 2023). With pixel attention as its unit it is FFA-Net (Qin et al. 2020)."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxdehaze.errors import require, require_choice
from jaxdehaze.layers.block import AttentionBlock
from jaxdehaze.layers.convolution import Conv, ConvPair
from jaxdehaze.layers.gates import SPATIAL_UNITS, Gate
from jaxdehaze.layers.multiscale import MultiscaleConfig, MultiscaleTransformer
from jaxdehaze.layers.repeat import Repeat
from jaxdehaze.ops.pooling import global_mean

_FFANET_MEAN = (0.64, 0.60, 0.58)
_FFANET_DEVIATION = (0.14, 0.15, 0.152)


@dataclass(frozen=True)
class C2PNetConfig(MultiscaleConfig):
    width: int = 64
    multiscale_transformer: bool = False
    groups: int = 3
    blocks: int = 19
    unit: str = "pdu"
    normalise_input: bool = False
    """FFA-Net's released weights expect it; C²PNet's do not."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.width >= 16, "model.width must be at least 16: the narrowest layer has a sixteenth of it")
        require(self.groups >= 1 and self.blocks >= 1, "model.groups and model.blocks must be at least 1")
        require_choice("model.unit", self.unit, SPATIAL_UNITS)


class Group(nnx.Module):
    def __init__(self, config: C2PNetConfig, rng: np.random.Generator) -> None:
        self.blocks = Repeat([AttentionBlock(config.width, config.unit, rng) for _ in range(config.blocks)])
        self.tail = Conv(config.width, config.width, 3, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        return x + self.tail(self.blocks(x))


class C2PNet(nnx.Module):
    def __init__(self, config: C2PNetConfig, rng: np.random.Generator) -> None:
        self.config = config
        width, stacked_width = config.width, config.groups * config.width
        self.embed = Conv(3, width, 3, rng)
        self.transformer = MultiscaleTransformer(width, config, rng) if config.multiscale_transformer else None
        self.groups = nnx.List([Group(config, rng) for _ in range(config.groups)])
        self.fusion = Gate(stacked_width, width // 16, stacked_width, rng)
        self.unit = SPATIAL_UNITS[config.unit](width, rng)
        self.project = ConvPair(width, 3, rng)

    def __call__(self, hazy: jax.Array) -> jax.Array:
        """[N, H, W, 3] in [0, 1] → the same shape, not clipped."""
        if self.config.normalise_input:
            hazy = (hazy - jnp.array(_FFANET_MEAN, hazy.dtype)) / jnp.array(_FFANET_DEVIATION, hazy.dtype)
        x = self.embed(hazy)
        if self.transformer is not None:
            x = self.transformer(x)

        results = []
        for group in self.groups:
            x = group(x)
            results.append(x)

        weights = self.fusion(jnp.concatenate([global_mean(result) for result in results], axis=-1))
        weighted = [w * r for w, r in zip(jnp.split(weights, len(results), axis=-1), results, strict=True)]
        return hazy + self.project(self.unit(sum(weighted[1:], weighted[0])))
