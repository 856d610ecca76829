"""Further training of any weights on your own pairs. The network is that of `train.start_from`."""

from typing import Any

from ml_collections import ConfigDict

from jaxdehaze.choices import DEFAULT_MODEL
from jaxdehaze.configs.settings import chosen_presets, config_with

PRESETS: dict[str, dict[str, Any]] = {
    "pairs": {
        "data.crop": 128,
        "loss.name": "rms",
        "train.start_from": DEFAULT_MODEL,
        "train.steps": 2000,
        "train.batch_size": 4,
        "train.warmup_steps": 50,
        "train.average_decay": 0.99,
        "train.evaluate_every": 250,
        "train.checkpoint_every": 250,
    },
}


def get_config(preset: str = "pairs") -> ConfigDict:
    return config_with(*chosen_presets(preset, PRESETS), model={"name": "veilnet"})
