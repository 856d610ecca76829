"""Deformable convolution (Dai et al. 2017) by bilinear gather: the same plain JAX on every device."""

import jax
import jax.numpy as jnp

from jaxdehaze.ops.convolution import project
from jaxdehaze.ops.extent import fill_padding


def sample_bilinear(x: jax.Array, rows: jax.Array, columns: jax.Array) -> jax.Array:
    """Read `x` [N, H, W, C] at fractional places [N, ...] → [N, ..., C]. Pixels outside the image are zero."""
    batch, height, width, channels = x.shape
    pixels = fill_padding(x).reshape(batch, height * width, channels)
    gather = jax.vmap(lambda image, index: image.at[index].get(mode="promise_in_bounds", wrap_negative_indices=False))

    def neighbours(place: jax.Array, length: int) -> list[tuple[jax.Array, jax.Array]]:
        """The two whole coordinates around each place, with their weights."""
        before = jnp.floor(place)
        return [
            (jnp.clip(whole.astype(jnp.int32), 0, length - 1), jnp.where((whole >= 0) & (whole < length), weight, 0))
            for whole, weight in ((before, 1 - (place - before)), (before + 1, place - before))
        ]

    corners = [
        gather(pixels, row * width + column) * (row_weight * column_weight).astype(x.dtype)[..., None]
        for row, row_weight in neighbours(rows, height)
        for column, column_weight in neighbours(columns, width)
    ]
    return sum(corners[1:], corners[0])


def deformable_convolution(x: jax.Array, offsets: jax.Array, kernel: jax.Array) -> jax.Array:
    """y(p) = Σ_n w_n · x(p + p_n + Δp_n).

    x is [N, H, W, in] and the kernel [K, K, in, out]. The offsets are [N, H, W, 2·K²]: (dy, dx) for each tap,
    taps row by row, as in torchvision.
    """
    batch, height, width, _ = x.shape
    size = kernel.shape[0]
    tap_rows, tap_columns = jnp.divmod(jnp.arange(size * size), size)
    # bfloat16 cannot tell coordinates apart beyond 256.
    offsets = offsets.astype(jnp.promote_types(offsets.dtype, jnp.float32))
    rows = jnp.arange(height)[:, None, None] + (tap_rows - size // 2) + offsets[..., 0::2]
    columns = jnp.arange(width)[:, None] + (tap_columns - size // 2) + offsets[..., 1::2]
    samples = sample_bilinear(x, rows, columns)
    return project(samples.reshape(batch, height, width, -1), kernel.reshape(-1, kernel.shape[-1]))
