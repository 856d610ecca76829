"""A convolution with few outputs, computed for two neighbouring pixels at once so that they fill a vector register."""

import jax
import jax.numpy as jnp

from jaxdehaze.ops.plain_convolution import LAYOUT


def paired_convolution(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """Stride 1 and zero padding."""
    batch, height, width, _ = x.shape
    reach = len(kernel) // 2
    left, right = (jnp.pad(kernel, ((0, 0), sides, (0, 0), (0, 0))) for sides in ((0, 1), (1, 0)))
    padding = [(reach, reach), (reach, reach + width % 2)]
    pairs = jax.lax.conv_general_dilated(x, jnp.concatenate([left, right], -1), (1, 2), padding, None, None, LAYOUT)
    return pairs.reshape(batch, height, -1, kernel.shape[-1])[:, :, :width]
