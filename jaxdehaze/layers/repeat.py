"""A run of equal blocks that compiles once."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from flax import nnx

from jaxdehaze.layers.parameters import parameters_of, with_parameters
from jaxdehaze.ops.convolution import KEEP_CONVOLUTIONS


class Repeat(nnx.Module):
    """Applies the blocks in turn. Their parameters are stacked along a new first axis.

    For the gradient, training keeps each block's input and convolutions; with `rematerialise` set, its input alone.
    """

    def __init__(self, blocks: Sequence[nnx.Module]) -> None:
        stacked = jax.tree.map(lambda *arrays: np.stack(arrays), *map(parameters_of, blocks))
        self.each = with_parameters(blocks[0], stacked)
        self.rematerialise = False

    def __call__(self, x: jax.Array) -> jax.Array:
        graph, stacked = nnx.split(self.each)

        def apply(x: jax.Array, state: nnx.State) -> tuple[jax.Array, None]:
            block: Any = nnx.merge(graph, state)
            return block(x), None

        policy = None if self.rematerialise else KEEP_CONVOLUTIONS
        return jax.lax.scan(jax.checkpoint(apply, prevent_cse=False, policy=policy), x, stacked)[0]
