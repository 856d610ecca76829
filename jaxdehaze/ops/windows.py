"""Self-attention within square windows (Liu et al. 2021), at any image size."""

import functools
from collections.abc import Callable
from dataclasses import dataclass

import jax
import jax.numpy as jnp
import numpy as np

from jaxdehaze.ops.convolution import route
from jaxdehaze.ops.extent import inside_picture, picture_size

OnWindows = Callable[[jax.Array, jax.Array | None], jax.Array]

_LEAST_VALUES_TO_GROUP = 2**20
_PIXELS_PER_GROUP = 4096


@dataclass(frozen=True)
class Windows:
    """A grid of side×side windows that starts `shift` pixels in from the top left."""

    side: int
    shift: int

    def apply(self, function: OnWindows, x: jax.Array) -> jax.Array:
        """`function(self.split(x), self.together(x))`, joined again."""
        in_groups = route() != "plain" and x.size >= _LEAST_VALUES_TO_GROUP
        run = functools.partial(_group_by_group, function) if in_groups else function
        return self.join(run(self.split(x), self.together(x)), like=x)

    def split(self, x: jax.Array) -> jax.Array:
        """[N, H, W, C] → [N, windows, side², C]. The cut windows of opposite edges are packed together."""
        batch, height, width, channels = x.shape
        x = _roll(jnp.pad(x, ((0, 0), (0, -height % self.side), (0, -width % self.side), (0, 0))), self.shift)
        x = x.reshape(batch, x.shape[1] // self.side, self.side, -1, self.side, channels)
        return x.swapaxes(2, 3).reshape(batch, -1, self.side**2, channels)

    def join(self, windows: jax.Array, like: jax.Array) -> jax.Array:
        """The inverse of `split(like)`."""
        batch, height, width, _ = like.shape
        down, across = -(-height // self.side), -(-width // self.side)
        x = windows.reshape(batch, down, across, self.side, self.side, -1).swapaxes(2, 3)
        return _roll(x.reshape(batch, down * self.side, across * self.side, -1), -self.shift)[:, :height, :width]

    def together(self, x: jax.Array) -> jax.Array | None:
        """[windows, side², side²]: whether two packed pixels of `x` share a window, or None if all do.

        Padding keeps to itself.
        """
        if not self.shift and all(isinstance(length, int) and length % self.side == 0 for length in picture_size(x)):
            return None
        label = 1 + 2 * (jnp.arange(x.shape[1]) < self.shift)[:, None] + (jnp.arange(x.shape[2]) < self.shift)
        labels = self.split(jnp.where(inside_picture(x), label, 0)[None, ..., None])[0]
        return labels == labels.mT


def _group_by_group(function: OnWindows, windows: jax.Array, together: jax.Array | None) -> jax.Array:
    """A few windows at a time stay in a CPU's cache. For the same reason the gradient computes each group again."""
    batch, count, pixels, channels = windows.shape
    groups = min(count, -(-batch * count * pixels // _PIXELS_PER_GROUP))
    spare = -count % groups
    windows = jnp.pad(windows, ((0, 0), (0, spare), (0, 0), (0, 0))).reshape(batch, groups, -1, pixels, channels)
    if together is not None:
        together = jnp.pad(together, ((0, spare), (0, 0), (0, 0)), constant_values=True)
        together = together.reshape(groups, -1, pixels, pixels)
    one_group = jax.checkpoint(lambda group: function(*group), prevent_cse=False)
    results = jax.lax.map(one_group, (windows.swapaxes(0, 1), together))
    return results.swapaxes(0, 1).reshape(batch, -1, pixels, channels)[:, :count]


def _roll(x: jax.Array, shift: int) -> jax.Array:
    """Up and to the left. The gradient of a split is one copy, where that of `jnp.roll` pads and adds."""
    for axis in (1, 2) if shift else ():
        x = jnp.concatenate(jnp.split(x, [shift % x.shape[axis]], axis)[::-1], axis)
    return x


def _bias_between_pixels(table: jax.Array) -> jax.Array:
    """[heads, 2·side − 1, 2·side − 1], indexed by query minus key → [heads, side², side²]."""
    side = (table.shape[1] + 1) // 2
    distance = np.subtract.outer(np.arange(side), np.arange(side)) + side - 1
    pick = jnp.asarray(distance[..., None] == np.arange(2 * side - 1), table.dtype)
    # A product with one-hot rows, since the gradient of an index lookup is a slow scatter.
    return jnp.einsum("hyx,ijy,klx->hikjl", table, pick, pick, precision="highest").reshape(-1, side**2, side**2)


def attend(query_key_value: jax.Array, position_bias: jax.Array, together: jax.Array | None) -> jax.Array:
    """softmax(q·kᵀ/√d + B)·v in each window: [N, windows, side², 3C] → [N, windows, side², C]."""
    *leading, _ = query_key_value.shape
    query, key, value = (
        part.reshape(*leading, len(position_bias), -1).swapaxes(2, 3) for part in jnp.split(query_key_value, 3, -1)
    )  # [N, windows, heads, side², d]
    scores = (query * query.shape[-1] ** -0.5) @ key.mT + _bias_between_pixels(position_bias)
    if together is not None:
        scores = jnp.where(together[:, None], scores, -jnp.inf)
    # Dividing after the product spares a pass over the scores.
    weights = jnp.exp(scores - jax.lax.stop_gradient(scores).max(axis=-1, keepdims=True))
    return (weights @ value / weights.sum(axis=-1, keepdims=True)).swapaxes(2, 3).reshape(*leading, -1)
