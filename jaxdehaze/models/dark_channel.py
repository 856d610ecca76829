"""The dark channel prior (He, Sun and Tang 2009): a dehazer with no weights."""

from dataclasses import dataclass

import jax
import jax.numpy as jnp

from jaxdehaze.ops.extent import fill_padding, picture_size
from jaxdehaze.ops.filters import guided_filter, minimum_filter

_LUMA = (0.299, 0.587, 0.114)
_PIXELS_PER_AIRLIGHT_SAMPLE = 1000
_LEAST_TRANSMISSION = 0.1


@jax.tree_util.register_static
@dataclass(frozen=True)
class DarkChannelPrior:
    strength: float = 0.95
    """ω: the share of the haze to remove."""
    patch: int = 15
    guide_radius: int = 30

    def __call__(self, hazy: jax.Array) -> jax.Array:
        """J = (I − A)/t + A, with t = 1 − ω·dark(I/A). [N, H, W, 3] → the same shape, not clipped."""
        airlight = self._airlight(hazy)  # [N, 1, 1, 3]
        grey = (hazy * jnp.array(_LUMA, hazy.dtype)).sum(axis=-1, keepdims=True)
        # The filter is linear, so refining before scaling by ω lets settings that differ only in ω share the work.
        haze = guided_filter(self._dark_channel(hazy / airlight), grey, self.guide_radius, epsilon=1e-3)
        return (hazy - airlight) / jnp.maximum(1 - self.strength * haze, _LEAST_TRANSMISSION) + airlight

    def _dark_channel(self, image: jax.Array) -> jax.Array:
        return minimum_filter(image.min(axis=-1, keepdims=True), self.patch // 2)

    def _airlight(self, hazy: jax.Array) -> jax.Array:
        """The mean colour of the 0.1 % of pixels with the highest dark channel."""
        pixels = hazy.reshape(len(hazy), -1, 3)
        dark = fill_padding(self._dark_channel(hazy), -1).reshape(len(hazy), -1)
        _, haziest = jax.lax.top_k(dark, max(1, dark.shape[1] // _PIXELS_PER_AIRLIGHT_SAMPLE))
        height, width = picture_size(hazy)
        wanted = jnp.arange(haziest.shape[1]) < jnp.maximum(1, height * width // _PIXELS_PER_AIRLIGHT_SAMPLE)
        colour = jnp.take_along_axis(pixels, haziest[..., None], axis=1).mean(axis=1, where=wanted[:, None])
        return jnp.maximum(colour, 1e-3)[:, None, None]  # a black picture must not divide by zero
