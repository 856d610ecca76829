"""A transformer layer on feature maps, with attention in windows."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxdehaze.layers.convolution import Conv
from jaxdehaze.layers.parameters import constant_parameter
from jaxdehaze.ops.windows import Windows, attend


def gelu(x: jax.Array) -> jax.Array:
    """The exact GELU. `jax.nn.gelu` goes through the slower erfc."""
    return 0.5 * x * (1 + jax.lax.erf(x * 0.5**0.5))


def _feed(cheap: Callable[[jax.Array], jax.Array], linear: Conv, x: jax.Array) -> jax.Array:
    """linear(cheap(x)). The gradient computes `cheap` again, which spares two fifths of a layer's memory."""
    return jax.checkpoint(lambda x: linear(cheap(x)))(x)


class LayerNorm(nnx.Module):
    """Normalises each pixel's channels, in float32 at least."""

    def __init__(self, width: int) -> None:
        self.scale = constant_parameter((width,), 1)
        self.bias = constant_parameter((width,), 0)

    def __call__(self, x: jax.Array) -> jax.Array:
        precise = x.astype(jnp.promote_types(x.dtype, jnp.float32))
        centred = precise - precise.mean(axis=-1, keepdims=True)
        normal = centred * jax.lax.rsqrt(jnp.square(centred).mean(axis=-1, keepdims=True) + 1e-5)
        return (normal * self.scale[...] + self.bias[...]).astype(x.dtype)


class WindowAttention(nnx.Module):
    """Multi-head self-attention. A learned bias for each relative position is the position encoding."""

    def __init__(self, width: int, heads: int, window: int, rng: np.random.Generator) -> None:
        self.norm = LayerNorm(width)
        self.query_key_value = Conv(width, 3 * width, 1, rng)
        self.position_bias = nnx.Param(0.02 * rng.standard_normal((heads, 2 * window - 1, 2 * window - 1), np.float32))
        self.project = Conv(width, width, 1, rng)

    def __call__(self, x: jax.Array, together: jax.Array | None) -> jax.Array:
        """MSA(LN(x)), on [N, windows, side², C]."""
        query_key_value = _feed(self.norm, self.query_key_value, x)
        return self.project(attend(query_key_value, jnp.asarray(self.position_bias[...], x.dtype), together))


class TransformerLayer(nnx.Module):
    """With `rematerialise` set, training keeps only the layer's input and computes the rest again."""

    def __init__(
        self, width: int, heads: int, window: int, shift: int, ffn_ratio: int, rng: np.random.Generator
    ) -> None:
        self.attention = WindowAttention(width, heads, window, rng)
        self.ffn_norm = LayerNorm(width)
        self.expand = Conv(width, ffn_ratio * width, 1, rng)
        self.reduce = Conv(ffn_ratio * width, width, 1, rng)
        self.windows = Windows(window, shift)
        self.rematerialise = False

    def __call__(self, x: jax.Array) -> jax.Array:
        def layer(x: jax.Array, together: jax.Array | None) -> jax.Array:
            x = x + self.attention(x, together)
            return x + _feed(gelu, self.reduce, _feed(self.ffn_norm, self.expand, x))

        return self.windows.apply(jax.checkpoint(layer) if self.rematerialise else layer, x)
