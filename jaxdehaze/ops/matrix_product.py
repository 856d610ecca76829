"""A matrix product that XLA's CPU back end leaves as it is, forward and backward.

Left to itself, it merges the reshapes around a product into it and transposes the gradient's operands in memory,
which can make the product five times slower.
"""

import jax


def isolated_product(
    left: jax.Array, right: jax.Array, transpose_left: bool = False, transpose_right: bool = False
) -> jax.Array:
    left, right = jax.lax.optimization_barrier((left, right))
    return jax.lax.optimization_barrier(
        (left.mT if transpose_left else left) @ (right.mT if transpose_right else right)
    )


@jax.custom_vjp
def matrix_product(left: jax.Array, right: jax.Array) -> jax.Array:
    return isolated_product(left, right)


def _backward(operands: tuple[jax.Array, jax.Array], cotangent: jax.Array) -> tuple[jax.Array, jax.Array]:
    left, right = operands
    return isolated_product(cotangent, right, transpose_right=True), isolated_product(
        left, cotangent, transpose_left=True
    )


matrix_product.defvjp(lambda left, right: (isolated_product(left, right), (left, right)), _backward)
