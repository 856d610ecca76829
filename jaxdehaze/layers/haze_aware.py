"""CMT-Net's haze-aware module."""

import jax
import numpy as np
from flax import nnx

from jaxdehaze.layers.convolution import ZeroConv
from jaxdehaze.layers.parameters import uniform_parameter
from jaxdehaze.ops.deformable import deformable_convolution


class HazeAwareModule(nnx.Module):
    """A 3×3 deformable convolution. Its offsets start at zero, so it starts as an ordinary one."""

    def __init__(self, width: int, rng: np.random.Generator) -> None:
        self.offsets = ZeroConv(width, 18, rng)
        self.kernel = uniform_parameter(rng, (3, 3, width, width), fan_in=9 * width)

    def __call__(self, x: jax.Array) -> jax.Array:
        """x + relu(Σ_n w_n · x(p + p_n + Δp_n))."""
        return x + nnx.relu(deformable_convolution(x, self.offsets(x), self.kernel[...].astype(x.dtype)))
