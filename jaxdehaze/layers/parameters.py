"""A module's parameters as one flat dictionary: the form in which they are trained, saved and imported."""

from typing import Any

import numpy as np
from flax import nnx

Parameters = dict[str, Any]
"""Dotted names, such as 'groups.0.tail.kernel', and their arrays."""


def uniform_parameter(rng: np.random.Generator, shape: tuple[int, ...], fan_in: int) -> nnx.Param:
    """PyTorch's default initialisation, for weights and biases alike."""
    return nnx.Param((2 * rng.random(shape, np.float32) - 1) * fan_in**-0.5)


def constant_parameter(shape: tuple[int, ...], value: float) -> nnx.Param:
    return nnx.Param(np.full(shape, value, np.float32))


def _dotted(path: tuple[Any, ...]) -> str:
    return ".".join(map(str, path))


def parameters_of(module: nnx.Module) -> Parameters:
    return {_dotted(path): variable.get_value() for path, variable in nnx.to_flat_state(nnx.state(module))}


def with_parameters[AnyModule: nnx.Module](module: AnyModule, parameters: Parameters) -> AnyModule:
    """A copy of `module` that holds `parameters`."""
    graph, state = nnx.split(module)
    return nnx.merge(graph, nnx.map_state(lambda path, variable: nnx.Param(parameters[_dotted(path)]), state))


def count_parameters(module: nnx.Module) -> int:
    return sum(array.size for array in parameters_of(module).values())
