"""GCANet (Chen et al. 2019), with the authors' names for its layers."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxdehaze.layers.convolution import Conv, Doubling
from jaxdehaze.layers.multiscale import MultiscaleConfig, MultiscaleTransformer
from jaxdehaze.layers.parameters import constant_parameter
from jaxdehaze.ops.extent import inside_picture, mirrored_to_multiple
from jaxdehaze.ops.filters import filter_channels
from jaxdehaze.ops.pooling import global_mean


@dataclass(frozen=True)
class GCANetConfig(MultiscaleConfig):
    width: int = 64
    multiscale_transformer: bool = False
    authors_scale: bool = False
    """The last layer gives grey levels, and the result is rounded to them, as the released weights expect.

    Otherwise its unit is a quarter of white, which an untrained network reaches far sooner.
    """


class InstanceNorm(nnx.Module):
    def __init__(self, width: int) -> None:
        self.scale, self.bias = constant_parameter((width,), 1), constant_parameter((width,), 0)

    def __call__(self, x: jax.Array) -> jax.Array:
        centred = x.astype(jnp.promote_types(x.dtype, jnp.float32)) - global_mean(x)
        normal = centred * jax.lax.rsqrt(global_mean(jnp.square(centred)) + 1e-5)
        return (normal * self.scale[...] + self.bias[...]).astype(x.dtype)


class Smoothing(nnx.Module):
    """One kernel for every channel, which links the pixels that a dilated convolution keeps apart."""

    def __init__(self, dilation: int) -> None:
        self.kernel = nnx.Param(np.pad(np.ones((1, 1), np.float32), dilation - 1)[..., None, None])

    def __call__(self, x: jax.Array) -> jax.Array:
        return filter_channels(x, jnp.asarray(self.kernel[...], x.dtype)[..., 0, 0])


class DilatedBlock(nnx.Module):
    def __init__(self, width: int, dilation: int, rng: np.random.Generator) -> None:
        self.pre_conv1, self.pre_conv2 = (Smoothing(dilation) if dilation > 1 else nnx.identity for _ in range(2))
        self.conv1, self.conv2 = (Conv(width, width, 3, rng, dilation=dilation, bias=False) for _ in range(2))
        self.norm1, self.norm2 = InstanceNorm(width), InstanceNorm(width)

    def __call__(self, x: jax.Array) -> jax.Array:
        y = nnx.relu(self.norm1(self.conv1(self.pre_conv1(x))))
        return nnx.relu(x + self.norm2(self.conv2(self.pre_conv2(y))))


def edges(image: jax.Array) -> jax.Array:
    """A quarter of the summed absolute differences from the four neighbours, averaged over the colours."""
    inside = inside_picture(image)
    down = jnp.abs(jnp.diff(image, axis=1)).mean(axis=-1) * inside[1:]
    across = jnp.abs(jnp.diff(image, axis=2)).mean(axis=-1) * inside[:, 1:]
    parts = [
        jnp.pad(down, ((0, 0), side, (0, 0))) + jnp.pad(across, ((0, 0), (0, 0), side)) for side in ((0, 1), (1, 0))
    ]
    return (parts[0] + parts[1])[..., None] / 4


class GCANet(nnx.Module):
    def __init__(self, config: GCANetConfig, rng: np.random.Generator) -> None:
        self.config = config
        c = config.width
        self.conv1, self.conv2 = Conv(4, c, 3, rng, bias=False), Conv(c, c, 3, rng, bias=False)
        self.conv3 = Conv(c, c, 3, rng, stride=2, bias=False)
        self.norm1, self.norm2, self.norm3, self.norm4, self.norm5 = (InstanceNorm(c) for _ in range(5))
        self.transformer = MultiscaleTransformer(c, config, rng) if config.multiscale_transformer else None
        self.res1, self.res2, self.res3 = (DilatedBlock(c, 2, rng) for _ in range(3))
        self.res4, self.res5, self.res6 = (DilatedBlock(c, 4, rng) for _ in range(3))
        self.res7 = DilatedBlock(c, 1, rng)
        self.gate = Conv(3 * c, 3, 3, rng)
        self.deconv3, self.deconv2, self.deconv1 = Doubling(c, 4, rng), Conv(c, c, 3, rng), Conv(c, 3, 1, rng)

    def __call__(self, hazy: jax.Array) -> jax.Array:
        """[N, H, W, 3] in [0, 1] → the same shape, not clipped."""
        with mirrored_to_multiple(255 * hazy, 4) as image:
            change = self._change(image)[:, : hazy.shape[1], : hazy.shape[2]].astype(hazy.dtype)
        if not self.config.authors_scale:
            return hazy + change / 4
        levels = 255 * hazy + change
        return (levels + jax.lax.stop_gradient(levels.round() - levels)) / 255

    def _change(self, image: jax.Array) -> jax.Array:
        x = nnx.relu(self.norm1(self.conv1(jnp.concatenate([image, edges(image)], axis=-1) - 128)))
        x = nnx.relu(self.norm2(self.conv2(x)))
        y1 = nnx.relu(self.norm3(self.conv3(x)))  # [N, H/2, W/2, C]
        if self.transformer is not None:
            y1 = self.transformer(y1)
        y2 = self.res4(self.res3(self.res2(self.res1(y1))))
        y3 = self.res7(self.res6(self.res5(y2)))
        g1, g2, g3 = jnp.split(self.gate(jnp.concatenate([y1, y2, y3], axis=-1)), 3, axis=-1)
        y = nnx.relu(self.norm4(self.deconv3(g1 * y1 + g2 * y2 + g3 * y3)))
        return self.deconv1(nnx.relu(self.norm5(self.deconv2(y))))
