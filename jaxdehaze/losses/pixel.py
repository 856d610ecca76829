"""An objective on the pixels alone."""

import jax
import jax.numpy as jnp

from jaxdehaze.configs.settings import Settings
from jaxdehaze.losses.objective import Batch, Context, Metrics


class RootMeanSquareObjective:
    """Each image's root-mean-square error. It follows PSNR, yet a few hard images cannot take over the batch."""

    def __init__(self, settings: Settings) -> None:
        self.paper_vgg: str | None = None
        self.makers: tuple[str, ...] = ()
        self.strangers, self.least_scenes = 0, 1

    def __call__(self, restored: jax.Array, batch: Batch, context: Context) -> tuple[jax.Array, Metrics]:
        return jnp.sqrt(jnp.square(restored - batch["clear"]).mean(axis=(1, 2, 3)) + 1e-6).mean(), {}
