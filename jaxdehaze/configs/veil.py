"""VeilNet: the recipes behind the weights in the package, and one for your own pairs."""

from typing import Any

from ml_collections import ConfigDict

from jaxdehaze.configs.settings import config_with
from jaxdehaze.errors import require_choice

_RECIPE = {
    "data.crop": 256,
    "data.whole_scenes": True,
    "data.retouch": 0.12,
    "data.validation_scenes": 48,
    "data.validation_images": 48,
    "data.threads": 2,
    "loss.name": "rms",
    "train.steps": 20_000,
    "train.batch_size": 8,
    "train.optimiser": "muon",
    "train.learning_rate": 3e-3,
    "train.weight_decay": 0.03,
    "train.warmup_steps": 100,
    "train.average_decay": 0.998,
    "train.evaluate_every": 2000,
    "train.checkpoint_every": 2000,
}

PRESETS: dict[str, dict[str, Any]] = {
    "photo": {"data.parts": ("outdoor:camera:3", "indoor:camera:2")},
    "reside": {"data.parts": ("indoor:indoor_bright:7", "outdoor:outdoor:1")},
}


def get_config(preset: str = "photo") -> ConfigDict:
    require_choice("the preset", preset, PRESETS)
    return config_with(_RECIPE, PRESETS[preset], model={"name": "veilnet"})
