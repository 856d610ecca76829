"""Self-attention within square windows (Liu et al. 2021), at any image size."""

import jax
import jax.numpy as jnp
import numpy as np

from jaxdehaze.ops.extent import inside_picture


def _split(x: jax.Array, window: int, shift: int) -> jax.Array:
    """[N, H, W, ...] → [N, windows, window², ...]. Rolling packs the cut windows of opposite edges together."""
    batch, height, width, *rest = x.shape
    x = jnp.pad(x, ((0, 0), (0, -height % window), (0, -width % window), *[(0, 0)] * len(rest)))
    x = jnp.roll(x, (-shift, -shift), axis=(1, 2)) if shift else x
    x = x.reshape(batch, x.shape[1] // window, window, x.shape[2] // window, window, *rest)
    return x.swapaxes(2, 3).reshape(batch, -1, window * window, *rest)


def _join(windows: jax.Array, height: int, width: int, window: int, shift: int) -> jax.Array:
    batch, down, across = len(windows), -(-height // window), -(-width // window)
    x = windows.reshape(batch, down, across, window, window, -1).swapaxes(2, 3)
    x = x.reshape(batch, down * window, across * window, -1)
    return (jnp.roll(x, (shift, shift), axis=(1, 2)) if shift else x)[:, :height, :width]


def _bias_between_pixels(table: jax.Array, window: int) -> jax.Array:
    """[heads, 2·window − 1, 2·window − 1], indexed by query minus key → [heads, window², window²]."""
    distance = np.subtract.outer(np.arange(window), np.arange(window)) + window - 1
    pick = jnp.asarray(distance[..., None] == np.arange(2 * window - 1), table.dtype)
    # A product with one-hot rows, since the gradient of an index lookup is a slow scatter.
    bias = jnp.einsum("hyx,ijy,klx->hikjl", table, pick, pick, precision="highest")
    return bias.reshape(-1, window * window, window * window)


def window_attention(query: jax.Array, key: jax.Array, value: jax.Array, bias: jax.Array, shift: int) -> jax.Array:
    """softmax(q·kᵀ/√d + B)·v among the pixels of each window: [N, H, W, C] → [N, H, W, C].

    `bias` is [heads, 2·window − 1, 2·window − 1]. The grid of windows starts `shift` pixels in from the top left.
    Windows cut by the picture's edge attend to the pixels that they have.
    """
    batch, height, width, channels = query.shape
    heads, window = bias.shape[0], (bias.shape[1] + 1) // 2

    # Pixels that share a packed window belong together if their labels are equal. Padding is labelled 0.
    label = 1 + 2 * (jnp.arange(height) < shift)[:, None] + (jnp.arange(width) < shift)
    labels = _split(jnp.where(inside_picture(query), label, 0)[None], window, shift)
    together = labels[:, :, None, :, None] == labels[:, :, None, None, :]

    query, key, value = (
        _split(part.reshape(batch, height, width, heads, -1), window, shift) for part in (query, key, value)
    )
    scores = jnp.einsum("nwqhd,nwkhd->nwhqk", query * (channels // heads) ** -0.5, key)
    scores = jnp.where(together, scores + _bias_between_pixels(bias, window), -jnp.inf)
    attended = jnp.einsum("nwhqk,nwkhd->nwqhd", jax.nn.softmax(scores), value)
    return _join(attended, height, width, window, shift)
