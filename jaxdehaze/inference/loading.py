"""Models by name or path."""

import functools
import os
from typing import Any

import jax

from jaxdehaze.choices import DEFAULT_MODEL, PRECISIONS
from jaxdehaze.errors import require_choice
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.models import set_execution
from jaxdehaze.models.dark_channel import DarkChannelPrior
from jaxdehaze.weights.files import load_weights, locate_weights

_WEIGHTLESS = {"dcp": DarkChannelPrior(), "none": jax.tree_util.Partial(lambda hazy: hazy)}


def load(model: str | os.PathLike[str] = DEFAULT_MODEL, precision: str = "float32") -> Dehazer:
    """A dehazer from a name ('photo', 'reside', 'dcp', 'none'), a `.safetensors` file or a work directory.

    `precision` is what a network computes in: 'float32' or 'bfloat16'.
    """
    require_choice("the precision", precision, PRECISIONS)
    if isinstance(model, str) and model in _WEIGHTLESS:
        return Dehazer(_WEIGHTLESS[model])
    network = load_weights(locate_weights(model))
    set_execution(network, precision)
    return Dehazer(network)


_load_once = functools.cache(load)


def dehaze(image: Any, strength: float = 1.0) -> Any:
    """Dehaze an image with the default model."""
    return _load_once()(image, strength)
