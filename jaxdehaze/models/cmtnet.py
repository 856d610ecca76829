"""CMT-Net, the contrastive multiscale transformer. docs/cmtnet.md lists the choices that the paper leaves open."""

from dataclasses import dataclass

import jax
import numpy as np
from flax import nnx

from jaxdehaze.errors import require
from jaxdehaze.layers.block import AttentionBlock
from jaxdehaze.layers.convolution import Conv, Down, Up, ZeroConv
from jaxdehaze.layers.haze_aware import HazeAwareModule
from jaxdehaze.layers.multiscale import MultiscaleConfig, MultiscaleTransformer
from jaxdehaze.layers.parameters import constant_parameter
from jaxdehaze.layers.repeat import Repeat


@dataclass(frozen=True)
class CMTNetConfig(MultiscaleConfig):
    width: int = 32
    multiscale_transformer: bool = True
    feature_blocks: int = 5
    haze_aware_modules: int = 3
    mixed_blocks: bool = True
    outer_skips: bool = False
    """Also add the encoder's maps at the C and 2C levels. A narrow network cannot carry detail without them."""
    deep_mix_start: float = -1.0
    """θ of the mixed block at the 8C level, before training."""
    shallow_mix_start: float = -0.6
    """θ of the one at the 4C level."""

    def __post_init__(self) -> None:
        super().__post_init__()
        require(self.feature_blocks >= 1, "model.feature_blocks must be at least 1")
        require(self.haze_aware_modules >= 0, "model.haze_aware_modules cannot be negative")


class MixedBlock(nnx.Module):
    def __init__(self, start: float) -> None:
        self.theta = constant_parameter((1,), start)

    def __call__(self, encoder: jax.Array, decoder: jax.Array) -> jax.Array:
        """ρ·encoder + (1 − ρ)·decoder, with ρ = sigmoid(θ)."""
        rho = nnx.sigmoid(self.theta[...]).astype(encoder.dtype)
        return rho * encoder + (1 - rho) * decoder


class PlainSkip(nnx.Module):
    """Stands where the ablation removes a mixed block, so that the network is still a U."""

    def __call__(self, encoder: jax.Array, decoder: jax.Array) -> jax.Array:
        return encoder + decoder


class PlainStage(nnx.Module):
    """Stands where the ablation removes a transformer; without it the strided convolutions would be linear."""

    def __call__(self, x: jax.Array) -> jax.Array:
        return nnx.relu(x)


class CMTNet(nnx.Module):
    def __init__(self, config: CMTNetConfig, rng: np.random.Generator) -> None:
        def stage(width: int) -> MultiscaleTransformer | PlainStage:
            return MultiscaleTransformer(width, config, rng) if config.multiscale_transformer else PlainStage()

        def skip(start: float) -> MixedBlock | PlainSkip:
            return MixedBlock(start) if config.mixed_blocks else PlainSkip()

        self.config = config
        c = config.width
        self.embed = Conv(3, c, 3, rng)
        self.encoder = nnx.List([stage(width) for width in (c, 2 * c, 4 * c)])
        self.down = nnx.List([Down(width, rng) for width in (c, 2 * c, 4 * c)])
        self.features = Repeat([AttentionBlock(8 * c, "pixel_attention", rng) for _ in range(config.feature_blocks)])
        modules = [HazeAwareModule(8 * c, rng) for _ in range(config.haze_aware_modules)]
        self.haze_aware = Repeat(modules) if modules else None
        self.deep_mix, self.shallow_mix = skip(config.deep_mix_start), skip(config.shallow_mix_start)
        self.up = nnx.List([Up(width, rng) for width in (8 * c, 4 * c, 2 * c)])
        self.decoder = nnx.List([stage(width) for width in (4 * c, 2 * c, c)])
        self.project = ZeroConv(c, 3, rng)  # so that the untrained network returns its input

    def __call__(self, hazy: jax.Array) -> jax.Array:
        """[N, H, W, 3] in [0, 1] → the same shape, not clipped."""
        full = self.encoder[0](self.embed(hazy))  # [N, H, W, C]
        half = self.encoder[1](self.down[0](full))  # [N, H/2, W/2, 2C]
        quarter = self.encoder[2](self.down[1](half))  # [N, H/4, W/4, 4C]
        eighth = self.down[2](quarter)  # [N, H/8, W/8, 8C]

        x = self.features(eighth)
        if self.haze_aware is not None:
            x = self.haze_aware(x)

        x = self.deep_mix(eighth, x)
        x = self.decoder[0](self.shallow_mix(quarter, self.up[0](x, quarter)))
        for level, encoded in ((1, half), (2, full)):
            x = self.up[level](x, encoded)
            x = self.decoder[level](x + encoded if self.config.outer_skips else x)
        return hazy + self.project(x)
