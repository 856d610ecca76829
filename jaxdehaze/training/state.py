"""All that a run must remember."""

import math
from typing import Any, Self

import jax
import numpy as np
from flax import struct

from jaxdehaze.curriculum import Curriculum
from jaxdehaze.layers.parameters import Parameters, parameters_of, with_parameters
from jaxdehaze.models import Network


def to_vector(network: Network) -> np.ndarray:
    """The parameters end to end, in the order of their names.

    The optimiser works on this one array. Tensor by tensor, it would compile for longer than the network does.
    """
    return np.concatenate([np.ravel(array) for _, array in sorted(parameters_of(network).items())])


def split_vector(network: Network, vector: jax.Array | np.ndarray) -> Parameters:
    shapes = {name: array.shape for name, array in sorted(parameters_of(network).items())}
    split: Any = np.split if isinstance(vector, np.ndarray) else jax.numpy.split
    parts = split(vector, np.cumsum([math.prod(shape) for shape in shapes.values()])[:-1].tolist())
    return {name: part.reshape(shapes[name]) for name, part in zip(shapes, parts, strict=True)}


def from_vector(network: Network, vector: jax.Array | np.ndarray) -> Network:
    """A copy of `network` that holds the parameters in `vector`."""
    return with_parameters(network, split_vector(network, vector))


@struct.dataclass
class AdamState:
    """Optax's state under names of our own, so that checkpoints outlive its versions."""

    count: jax.Array
    mu: jax.Array
    nu: jax.Array


class TrainState(struct.PyTreeNode):
    step: jax.Array
    parameters: jax.Array
    """See `to_vector`."""
    average: jax.Array
    """The parameters' moving average, which is what gets evaluated and saved as the model."""
    optimiser: AdamState
    curriculum: Curriculum
    key: jax.Array
    """Raw key data. It never changes: each step folds its own number into it."""

    @classmethod
    def start(cls, network: Network, seed: int) -> Self:
        """In host memory."""
        vector: Any = to_vector(network)
        zero: Any = np.zeros((), np.int32)
        zeros: Any = np.zeros_like(vector)
        key: Any = np.array([0, seed], np.uint32)
        return cls(zero, vector, vector, AdamState(zero, zeros, zeros), jax.device_get(Curriculum.start()), key)
