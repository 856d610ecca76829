"""XLA's own convolution: the definition that every faster route must match."""

import jax

_LAYOUT = ("NHWC", "HWIO", "NHWC")


def plain_convolution(x: jax.Array, kernel: jax.Array, stride: int = 1, dilation: int = 1) -> jax.Array:
    """Cross-correlation. Each side is zero-padded by half the kernel's reach, as in PyTorch's networks."""
    padding = [(side // 2 * dilation, side // 2 * dilation) for side in kernel.shape[:2]]
    return jax.lax.conv_general_dilated(x, kernel, (stride, stride), padding, None, (dilation, dilation), _LAYOUT)


def adjoint(kernel: jax.Array) -> jax.Array:
    """The kernel that takes a convolution's cotangent back to its input."""
    return kernel[::-1, ::-1].swapaxes(2, 3)


def plain_doubling(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """PyTorch's transposed convolution of stride 2 and padding 1, to exactly twice the size."""
    padding = [(len(kernel) - 2, 2)] * 2
    return jax.lax.conv_general_dilated(x, kernel[::-1, ::-1], (1, 1), padding, (2, 2), None, _LAYOUT)
