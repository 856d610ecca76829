"""The other models that a run builds on, and what the run records of its own data."""

import logging
from pathlib import Path
from typing import Any

import numpy as np

from jaxdehaze.configs.settings import Settings
from jaxdehaze.data.training_data import TrainingData
from jaxdehaze.weights.provenance import Scenes, record_of, training_scenes

logger = logging.getLogger(__name__)


def admitted_makers(models: tuple[str, ...], test_signatures: np.ndarray) -> list[str]:
    """The models that may make negatives. One that saw the test scenes would leak them into this run."""
    admitted = []
    for model in models:
        scenes = training_scenes(model)
        if seen := scenes.count_among(test_signatures):
            logger.warning("Negatives: %s is left out, since it was trained on %d of the test scenes", model, seen)
            continue
        admitted.append(model)
        if len(test_signatures) and not scenes.complete:
            logger.warning("Negatives: %s does not say what it was trained on, so it may have seen test scenes", model)
    if admitted:
        logger.info("Negatives: made by %s and the dark channel prior", ", ".join(admitted))
    return admitted


def describe_origin(settings: Settings, data: TrainingData, makers: list[str]) -> dict[str, Any]:
    """For the weights file. The scenes include those of the weights that the run starts from."""
    origin: dict[str, Any] = {"data": Path(settings.data.root).name, "loss": settings.loss.name}
    scenes = [Scenes(part.signatures, len(part.signatures) > 0) for part in data.parts]
    if makers:
        origin["negatives"] = [Path(model).name for model in makers]
    if start := settings.train.start_from:
        origin["started_from"] = Path(start).name
        scenes.append(training_scenes(start))
        if seen := scenes[-1].count_among(data.test_signatures):
            logger.warning("%s was trained on %d of the test scenes, so scores on them will flatter", start, seen)
    return origin | record_of(scenes)
