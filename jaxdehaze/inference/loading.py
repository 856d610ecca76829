"""Models by name or path."""

import functools
import os
from pathlib import Path
from typing import Any

import jax

from jaxdehaze.choices import DEFAULT_MODEL, PRECISIONS
from jaxdehaze.errors import require, require_choice
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.models import set_execution
from jaxdehaze.models.dark_channel import DarkChannelPrior
from jaxdehaze.weights.files import WORKDIR_WEIGHTS, load_weights

_WEIGHTLESS = {"dcp": DarkChannelPrior(), "none": jax.tree_util.Partial(lambda hazy: hazy)}


def load(model: str | os.PathLike[str] = DEFAULT_MODEL, precision: str = "float32") -> Dehazer:
    """A dehazer from a name ('dcp', 'none'), a `.safetensors` file or a work directory.

    `precision` is what a network computes in: 'float32' or 'bfloat16'.
    """
    require_choice("the precision", precision, PRECISIONS)
    if isinstance(model, str) and model in _WEIGHTLESS:
        return Dehazer(_WEIGHTLESS[model])
    path = Path(model).expanduser()
    require(path.exists(), f"the model {model} is neither a name ({', '.join(_WEIGHTLESS)}), a file nor a folder")
    if path.is_dir():
        require((path / WORKDIR_WEIGHTS).is_file(), f"{path} holds no {WORKDIR_WEIGHTS}; is it a work directory?")
        path /= WORKDIR_WEIGHTS
    network = load_weights(path)
    set_execution(network, precision)
    return Dehazer(network)


_load_once = functools.cache(load)


def dehaze(image: Any, strength: float = 1.0) -> Any:
    """Dehaze an image with the default model."""
    return _load_once()(image, strength)
