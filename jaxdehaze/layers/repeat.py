"""A run of equal blocks that compiles once."""

from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from flax import nnx

from jaxdehaze.layers.parameters import parameters_of, with_parameters


class Repeat(nnx.Module):
    """Applies the blocks in turn. Their parameters are stacked along a new first axis.

    With `rematerialise` set, training keeps only each block's input and computes the rest again for the gradient.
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

        return jax.lax.scan(jax.checkpoint(apply, prevent_cse=False) if self.rematerialise else apply, x, stacked)[0]
