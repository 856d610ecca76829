"""CMT-Net: the recipe, the four variants of the paper's Table 5, and sizes for a laptop."""

from typing import Any

from ml_collections import ConfigDict

from jaxdehaze.configs.laptop import BRIEF, DEMO, SMALL
from jaxdehaze.configs.settings import chosen_presets, config_with

_RECIPE = {
    "data.crop": 256,
    "loss.name": "three_stage",
    "train.steps": 300_000,
    "train.batch_size": 4,
    "train.learning_rate": 1e-3,
    "train.warmup_steps": 2000,
    "train.clip_norm": 1.0,
}
_LAPTOP = {
    "model.width": 8,
    "model.head_width": 8,
    "model.window": 4,
    "model.ffn_ratio": 2,
    "model.feature_blocks": 2,
    "model.haze_aware_modules": 1,
    "model.outer_skips": True,
    # On small windows VGG's gradients are so noisy that, at the paper's weights, they drown the pixel term.
    "loss.three_stage.perceptual_weight": 0.02,
    "loss.three_stage.contrastive_weight": 0.004,
    "train.learning_rate": 2e-3,
}
_NO_CONTRAST = {"loss.three_stage.contrastive_weight": 0.0}
_NO_TRANSFORMER = _NO_CONTRAST | {"model.multiscale_transformer": False}

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "demo": DEMO | _LAPTOP | {"train.steps": 400},
    "brief": BRIEF | _LAPTOP,
    "small": SMALL | _LAPTOP | {"train.optimiser": "muon", "train.steps": 1500},
    "base": _NO_TRANSFORMER | {"model.haze_aware_modules": 0, "model.mixed_blocks": False},
    "haze_aware": _NO_TRANSFORMER,
    "transformer": _NO_CONTRAST,
    "contrastive": {},
}


def get_config(preset: str = "paper") -> ConfigDict:
    return config_with(_RECIPE, *chosen_presets(preset, PRESETS), model={"name": "cmtnet"})
