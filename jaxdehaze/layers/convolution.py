"""Convolution layers."""

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx

from jaxdehaze.layers.parameters import constant_parameter, uniform_parameter
from jaxdehaze.ops.convolution import convolve, convolve_doubling, convolve_transposed, convolve_twice
from jaxdehaze.ops.folding import Affine


class Conv(nnx.Module):
    """A size×size convolution with zero padding.

    It computes in its input's type unless `dtype` is set. Parameters stay float32 either way.
    """

    def __init__(
        self,
        inputs: int,
        outputs: int,
        size: int,
        rng: np.random.Generator,
        stride: int = 1,
        dilation: int = 1,
        bias: bool = True,
    ) -> None:
        self.kernel = uniform_parameter(rng, (size, size, inputs, outputs), fan_in=size * size * inputs)
        self.bias = uniform_parameter(rng, (outputs,), fan_in=size * size * inputs) if bias else None
        self.stride, self.dilation = stride, dilation
        self.dtype: str | None = None

    def weights_for(self, x: jax.Array) -> Affine:
        dtype = self.dtype or x.dtype
        return jnp.asarray(self.kernel[...], dtype), jnp.asarray(0 if self.bias is None else self.bias[...], dtype)

    def __call__(self, x: jax.Array) -> jax.Array:
        kernel, bias = self.weights_for(x)
        return convolve(x.astype(kernel.dtype), kernel, self.stride, self.dilation) + bias


class Doubling(Conv):
    """Twice the size, by a transposed 3×3 or 4×4 convolution."""

    def __init__(self, width: int, size: int, rng: np.random.Generator) -> None:
        super().__init__(width, width, size, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        kernel, bias = self.weights_for(x)
        return convolve_doubling(x.astype(kernel.dtype), kernel) + bias


class ZeroConv(Conv):
    """A convolution that starts at zero."""

    def __init__(self, inputs: int, outputs: int, rng: np.random.Generator, size: int = 3) -> None:
        super().__init__(inputs, outputs, size, rng)
        self.kernel, self.bias = constant_parameter(self.kernel.shape, 0), constant_parameter((outputs,), 0)


class ConvPair(nnx.Module):
    """conv3×3[C→outputs](conv3×3[C→C](x)), with no activation between."""

    def __init__(self, width: int, outputs: int, rng: np.random.Generator) -> None:
        self.first = Conv(width, width, 3, rng)
        self.second = Conv(width, outputs, 3, rng)

    def __call__(self, x: jax.Array) -> jax.Array:
        return convolve_twice(x, self.first.weights_for(x), self.second.weights_for(x))


class Down(Conv):
    """Half the size and twice the width, by a 3×3 convolution of stride 2."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        super().__init__(width, 2 * width, 3, rng, stride=2)


class Up(nnx.Module):
    """Twice the size and half the width, by a transposed 2×2 convolution."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.kernel = uniform_parameter(rng, (2, 2, width, width // 2), fan_in=width)
        self.bias = uniform_parameter(rng, (width // 2,), fan_in=width)

    def __call__(self, x: jax.Array, like: jax.Array) -> jax.Array:
        """`like` is the encoder's map of the same level: `Down` rounds odd sizes up, and this crops them back."""
        y = convolve_transposed(x, jnp.asarray(self.kernel[...], x.dtype)) + jnp.asarray(self.bias[...], x.dtype)
        return y[:, : like.shape[1], : like.shape[2]]
