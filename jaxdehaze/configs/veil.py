"""VeilNet: the recipes behind the weights in the package."""

from typing import Any

from ml_collections import ConfigDict

from jaxdehaze.configs.settings import chosen_presets, config_with

_RECIPE = {
    "data.whole_scenes": True,
    "data.retouch": 0.12,
    "data.validation_scenes": 48,
    "data.validation_images": 48,
    "data.threads": 2,
    "loss.name": "rms",
    "train.batch_size": 8,
    "train.optimiser": "muon",
    "train.learning_rate": 3e-3,
    "train.weight_decay": 0.03,
    "train.warmup_steps": 100,
    "train.average_decay": 0.998,
    "train.checkpoint_every": 1000,
}

PRESETS: dict[str, dict[str, Any]] = {
    "photo": {
        "data.parts": ("outdoor:camera:3", "indoor:camera:2"),
        "data.crop": 128,
        "train.steps": 24_000,
        "train.weight_decay": 0.08,
        "train.evaluate_every": 2000,
    },
    "reside": {
        "model.samples": 8,
        "data.parts": ("indoor:indoor_bright:7", "outdoor:outdoor:1"),
        "data.crop": 256,
        "data.splice": 0.6,
        "train.steps": 56_000,
        "train.evaluate_every": 6000,
    },
}


def get_config(preset: str = "photo") -> ConfigDict:
    return config_with(_RECIPE, *chosen_presets(preset, PRESETS), model={"name": "veilnet"})
