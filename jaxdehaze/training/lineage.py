"""The other models that a run builds on, and what the run records of its own data."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from jaxdehaze.configs.settings import Settings
from jaxdehaze.data.signatures import to_text
from jaxdehaze.data.training_data import TrainingData
from jaxdehaze.weights.provenance import count_seen, training_scenes

logger = logging.getLogger(__name__)


def admitted_makers(models: tuple[str, ...], test_signatures: np.ndarray) -> list[str]:
    """The models that may make negatives. One that saw the test scenes would leak them into this run."""
    admitted = []
    for model in models:
        seen = count_seen(model, test_signatures) if len(test_signatures) else 0
        if seen:
            logger.warning("Negatives: %s is left out, since it was trained on %d of the test scenes", model, seen)
            continue
        admitted.append(model)
        if seen is None:
            logger.warning("Negatives: %s does not say what it was trained on, so it may have seen test scenes", model)
    if admitted:
        logger.info("Negatives: made by %s and the dark channel prior", ", ".join(admitted))
    return admitted


def describe_origin(settings: Settings, data: TrainingData, makers: list[str]) -> dict[str, Any]:
    """For the weights file. The scenes include those of the weights that the run starts from."""
    origin: dict[str, Any] = {"data": Path(settings.data.root).name, "loss": settings.loss.name}
    scenes = [part.signatures for part in data.parts]
    if makers:
        origin["negatives"] = [Path(model).name for model in makers]
    if start := settings.train.start_from:
        origin["started_from"] = Path(start).name
        scenes.append(training_scenes(start))
        if seen := count_seen(start, data.test_signatures):
            logger.warning("%s was trained on %d of the test scenes, so scores on them will flatter", start, seen)
    known = [signatures for signatures in scenes if signatures is not None]
    if len(known) == len(scenes):
        origin["scenes"] = to_text(np.unique(np.concatenate(known), axis=0))
    return origin
