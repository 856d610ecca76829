"""Which scenes a model was trained on."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import numpy as np

from jaxdehaze.choices import MODELS, SHIPPED_MODELS
from jaxdehaze.data.signatures import found_among, from_text, to_text
from jaxdehaze.errors import InputError
from jaxdehaze.weights.files import locate_weights, read_origin


class Scenes(NamedTuple):
    signatures: np.ndarray
    complete: bool
    """False if there were others too, such as those behind converted weights."""

    def count_among(self, signatures: np.ndarray) -> int:
        """How many of `signatures` show one of these scenes."""
        return int(found_among(signatures, self.signatures).sum())


def training_scenes(model: str) -> Scenes:
    if model in MODELS and model not in SHIPPED_MODELS:
        return Scenes(from_text(""), complete=True)
    origin = read_origin(locate_weights(model))
    try:
        return Scenes(from_text(origin.get("scenes", "")), origin.get("scenes_are_complete") is True)
    except InputError as error:
        raise InputError(f"cannot load {model}: {error}") from None


def record_of(sources: Sequence[Scenes]) -> dict[str, Any]:
    """For a weights file's origin."""
    signatures = np.unique(np.concatenate([source.signatures for source in sources]), axis=0)
    return {"scenes": to_text(signatures), "scenes_are_complete": all(source.complete for source in sources)}
