"""XLA's own convolution: the definition that every faster route must match."""

from collections.abc import Sequence

import jax


def plain_convolution(
    x: jax.Array, kernel: jax.Array, stride: int = 1, padding: Sequence[tuple[int, int]] | None = None
) -> jax.Array:
    """Cross-correlation. By default each side is zero-padded by half the kernel, as in PyTorch's networks."""
    if padding is None:
        padding = [(side // 2, side // 2) for side in kernel.shape[:2]]
    return jax.lax.conv_general_dilated(
        x, kernel, (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC")
    )
