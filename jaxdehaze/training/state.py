"""All that a run must remember."""

from typing import Self

import jax
import numpy as np
from flax import struct

from jaxdehaze.curriculum import Curriculum
from jaxdehaze.layers.parameters import Parameters


@struct.dataclass
class AdamState:
    """Optax's state under names of our own, so that checkpoints outlive its versions."""

    count: jax.Array
    mu: Parameters
    nu: Parameters


@struct.dataclass
class TrainState:
    step: jax.Array
    parameters: Parameters
    average: Parameters
    """The parameters' moving average, which is what gets evaluated and saved as the model."""
    optimiser: AdamState
    curriculum: Curriculum
    key: jax.Array
    """Raw key data. It never changes: each step folds its own number into it."""

    @classmethod
    def start(cls, parameters: Parameters, seed: int, sharding: jax.sharding.Sharding) -> Self:
        zeros = jax.tree.map(np.zeros_like, parameters)
        zero, key = np.int32(0), np.array([0, seed], np.uint32)
        state = cls(zero, parameters, parameters, AdamState(zero, zeros, zeros), Curriculum.start(), key)  # type: ignore[arg-type]
        # The step donates its state, so no two leaves may share memory.
        return jax.device_put(jax.tree.map(np.array, state), sharding)
