"""Which scenes a model was trained on."""

import numpy as np

from jaxdehaze.choices import MODELS, SHIPPED_MODELS
from jaxdehaze.data.signatures import found_among, from_text
from jaxdehaze.errors import InputError
from jaxdehaze.weights.files import locate_weights, read_origin


def training_scenes(model: str) -> np.ndarray | None:
    """Their signatures, or None if the weights do not say."""
    if model in MODELS and model not in SHIPPED_MODELS:
        return from_text("")
    origin = read_origin(locate_weights(model))
    try:
        return from_text(origin["scenes"]) if "scenes" in origin else None
    except InputError as error:
        raise InputError(f"cannot load {model}: {error}") from None


def count_seen(model: str, signatures: np.ndarray) -> int | None:
    """How many of these scenes the model was trained on, or None if that is unknown."""
    seen = training_scenes(model)
    return None if seen is None else int(found_among(signatures, seen).sum())
