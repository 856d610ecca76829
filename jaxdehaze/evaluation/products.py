"""Counts the floating-point operations that a JAX function spends in matrix products and convolutions."""

import math
from typing import Any

from jax.extend.core import Jaxpr, jaxprs_in_params


def product_operations(jaxpr: Jaxpr) -> int:
    total = 0
    equations: list[Any] = jaxpr.eqns
    for equation in equations:
        if equation.primitive.name == "dot_general":
            (contracted, _), _ = equation.params["dimension_numbers"]
            depth = math.prod(equation.invars[0].aval.shape[axis] for axis in contracted)
            total += 2 * depth * equation.outvars[0].aval.size
        elif equation.primitive.name == "conv_general_dilated":
            kernel = equation.invars[1].aval
            outputs = kernel.shape[equation.params["dimension_numbers"].rhs_spec[0]]
            taps = kernel.size // outputs // math.prod(equation.params["lhs_dilation"])
            total += 2 * taps * equation.outvars[0].aval.size
        else:
            repeats = equation.params["length"] if equation.primitive.name == "scan" else 1
            total += repeats * sum(map(product_operations, jaxprs_in_params(equation.params)))
    return total
