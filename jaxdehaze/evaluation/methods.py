"""What gets scored: a model, or a folder of another tool's outputs."""

import timeit
from pathlib import Path
from typing import NamedTuple

import jax
import numpy as np
from flax import nnx

from jaxdehaze.data.catalogue import Files, outputs_for
from jaxdehaze.data.pairs import read_rgb, require_same_size
from jaxdehaze.evaluation.products import product_operations
from jaxdehaze.inference.loading import load
from jaxdehaze.layers.parameters import count_parameters
from jaxdehaze.media.levels import to_unit
from jaxdehaze.ops.convolution import taking_route


class Cost(NamedTuple):
    parameters: int | None = None
    macs: int | None = None
    """At 256×256, as papers count them: convolutions and matrix products, without our shortcuts."""
    seconds: float | None = None


class Model:
    def __init__(self, name: str, precision: str = "float32") -> None:
        self.name, self._dehazer = name, load(name, precision)

    def restore(self, index: int, hazy: np.ndarray) -> np.ndarray:
        return to_unit(hazy) if self.name == "none" else self._dehazer.restore(hazy)

    def cost(self, hazy: np.ndarray) -> Cost:
        """The time is that of `hazy`, once compiled."""
        network = self._dehazer.network
        seconds = min(timeit.repeat(lambda: self._dehazer.restore(hazy), number=1, repeat=2))
        if not isinstance(network, nnx.Module):
            return Cost(seconds=seconds)
        with taking_route("plain"):
            program = jax.make_jaxpr(lambda model, x: model(x))(network, np.zeros((1, 256, 256, 3), np.float32))
        return Cost(count_parameters(network), product_operations(program.jaxpr) // 2, seconds)


class Outputs:
    def __init__(self, folder: Path, hazy: Files) -> None:
        self.name, self._hazy, self._files = str(folder), hazy, outputs_for(hazy, folder)

    def restore(self, index: int, hazy: np.ndarray) -> np.ndarray:
        output = read_rgb(self._files[index])
        require_same_size(output, self._files[index], hazy, self._hazy[index])
        return to_unit(output)

    def cost(self, hazy: np.ndarray) -> Cost:
        return Cost()


Method = Model | Outputs
