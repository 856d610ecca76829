"""A convolution's gradient by its kernel, as matrix products over strips that stay in the cache.

XLA's own CPU routine is several times slower, and a hundred times slower inside `lax.scan`.
"""

import jax
import jax.numpy as jnp

_PIXELS_PER_STRIP = 512


def kernel_gradient(x: jax.Array, cotangent: jax.Array, size: int) -> jax.Array:
    """dK[i, j] = Σ_p x[p + (i, j)]ᵀ · cotangent[p], for a size×size kernel, stride 1 and zero padding."""
    batch, height, width, inputs = x.shape
    outputs, reach = cotangent.shape[-1], size // 2

    # In the flattened image a tap is one offset. A shift can go on either operand, and the product is fastest
    # when both are wide: a narrow operand takes both axes' shifts, equals take one each.
    stride = width + reach
    down, across = [stride * i for i in range(-reach, reach + 1)], list(range(-reach, reach + 1))
    every_tap = [row + column for row in down for column in across]
    if inputs * size <= outputs:
        x_shifts, cotangent_shifts = every_tap, [0]
    elif outputs * size <= inputs:
        x_shifts, cotangent_shifts = [0], every_tap
    else:
        x_shifts, cotangent_shifts = down, across

    pixels = height * stride
    strips = -(-pixels * batch // _PIXELS_PER_STRIP)
    length = -(-pixels // strips)

    def flatten(image: jax.Array) -> jax.Array:
        rows_above, rows_below = reach + 1, reach + 1 + -(-(strips * length - pixels) // stride)
        padded = jnp.pad(image, ((0, 0), (rows_above, rows_below), (0, reach), (0, 0)))
        return padded.reshape(batch, -1, image.shape[-1])

    x, cotangent = flatten(x), flatten(cotangent)
    total_type = jnp.promote_types(x.dtype, jnp.float32)

    def add_strip(index: jax.Array, total: jax.Array) -> jax.Array:
        def shifted(flat: jax.Array, shifts: list[int]) -> jax.Array:
            start = (reach + 1) * stride + index * length
            return jnp.concatenate([jax.lax.dynamic_slice_in_dim(flat, start + s, length, 1) for s in shifts], -1)

        left, right = shifted(x, x_shifts), shifted(cotangent, [-shift for shift in cotangent_shifts])
        return total + jnp.einsum("npi,npo->nio", left, right, preferred_element_type=total_type)

    zeros = jnp.zeros((batch, len(x_shifts) * inputs, len(cotangent_shifts) * outputs), total_type)
    total = jax.lax.fori_loop(0, strips, add_strip, zeros).sum(axis=0)
    by_tap = total.reshape(len(x_shifts), inputs, len(cotangent_shifts), outputs).swapaxes(1, 2)
    return by_tap.reshape(size, size, inputs, outputs).astype(x.dtype)
