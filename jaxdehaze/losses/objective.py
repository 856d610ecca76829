"""What the train step asks of a loss, and what it gives in return."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

import jax
import jax.numpy as jnp

from jaxdehaze.configs.settings import Settings
from jaxdehaze.errors import require
from jaxdehaze.models import Network
from jaxdehaze.models.vgg import VGG

Batch = dict[str, jax.Array]
"""`hazy` and `clear` [N, H, W, 3] and `negatives` and `strangers` [N, count, H, W, 3] in [0, 1]; `scene` [N]."""

Metrics = dict[str, jax.Array]


@dataclass(frozen=True)
class Context:
    vgg: VGG | None
    key: jax.Array
    network_psnr: jax.Array
    """From the curriculum."""
    progress: jax.Array
    """The share of the run that is done."""
    makers: Sequence[Network] = ()
    """Trained networks that make negatives."""


class Objective(Protocol):
    paper_vgg: str | None
    """The VGG of the loss's paper, or None if these settings need none."""
    makers: tuple[str, ...]
    """The models that it wants negatives from."""
    strangers: int
    """How many hazy crops of other scenes each example must bring."""
    least_scenes: int
    """How many scenes the training data must hold."""

    def __call__(self, restored: jax.Array, batch: Batch, context: Context) -> tuple[jax.Array, Metrics]: ...


def vgg_side(settings: Settings, least: int, reason: str) -> int:
    """The side of the window that VGG sees."""
    crop, vgg_crop = settings.data.crop, settings.loss.vgg_crop
    key, side = ("loss.vgg_crop", vgg_crop) if 0 < vgg_crop < crop else ("data.crop", crop)
    require(side >= least, f"{key} is {side}, but must be at least {least}: {reason}")
    return side


def random_window(images: list[jax.Array], side: int, key: jax.Array) -> list[jax.Array]:
    """The same side×side window of each [..., H, W, 3] array. VGG is most of a small network's training cost."""
    height, width = images[0].shape[-3:-1]
    if side >= max(height, width):
        return images
    top, left = jax.random.randint(key, (2,), 0, jnp.array([height, width]) - side + 1)
    cut = jax.lax.dynamic_slice_in_dim
    return [cut(cut(image, top, side, axis=-3), left, side, axis=-2) for image in images]
