"""Consensual negatives: what other dehazers make of the same hazy image."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp

from jaxdehaze.models import Network
from jaxdehaze.models.dark_channel import DarkChannelPrior

# From the textbook setting to timid ones that leave haze, and small patches that oversaturate.
DEHAZERS = (
    DarkChannelPrior(strength=0.95, patch=15, guide_radius=30),
    DarkChannelPrior(strength=0.80, patch=15, guide_radius=30),
    DarkChannelPrior(strength=0.65, patch=15, guide_radius=30),
    DarkChannelPrior(strength=0.90, patch=5, guide_radius=10),
    DarkChannelPrior(strength=0.70, patch=5, guide_radius=10),
    DarkChannelPrior(strength=0.50, patch=5, guide_radius=10),
)


def complete_negatives(
    from_folders: jax.Array, hazy: jax.Array, count: int, makers: Sequence[Network] = ()
) -> jax.Array:
    """Add dehazed versions of `hazy` [N, H, W, 3] to `from_folders` [N, F, H, W, 3] until there are `count`."""
    dehazers = (*makers, *DEHAZERS)[: max(0, count - from_folders.shape[1])]
    return jnp.concatenate([from_folders, *(jnp.clip(dehazer(hazy), 0, 1)[:, None] for dehazer in dehazers)], axis=1)
