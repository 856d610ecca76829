"""C²PNet's curriculum: how well the network did on the training data during the last finished epoch."""

from typing import Self

import jax
import jax.numpy as jnp
import numpy as np
from flax import struct

EPOCHS = 200
"""The paper's count. An epoch is this share of the steps, whatever the data set's size."""


@struct.dataclass
class Curriculum:
    psnr: jax.Array
    """The last finished epoch's mean, in dB; 0 during the first."""
    running_sum: jax.Array
    running_steps: jax.Array

    @classmethod
    def start(cls) -> Self:
        return cls(*jax.device_put((np.float32(0), np.float32(0), np.int32(0))))

    def after_step(self, batch_psnr: jax.Array, total_steps: int) -> Self:
        total, steps = self.running_sum + batch_psnr, self.running_steps + 1
        epoch_ends = steps >= max(1, total_steps // EPOCHS)
        return type(self)(
            psnr=jnp.where(epoch_ends, total / steps, self.psnr),
            running_sum=jnp.where(epoch_ends, 0, total),
            running_steps=jnp.where(epoch_ends, 0, steps),
        )
