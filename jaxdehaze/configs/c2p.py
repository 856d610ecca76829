"""C²PNet: the paper's recipe, its ablation, and sizes for a laptop."""

from typing import Any

from ml_collections import ConfigDict

from jaxdehaze.configs.laptop import BRIEF, DEMO, SMALL
from jaxdehaze.configs.settings import chosen_presets, config_with

_LAPTOP = {"model.blocks": 1, "train.learning_rate": 2e-3}
_UNREGULARISED = {"loss.curricular.variant": "none"}

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "demo": DEMO | _LAPTOP | {"model.width": 16, "train.steps": 500},
    "brief": BRIEF | _LAPTOP | {"model.width": 16},
    "small": SMALL | _LAPTOP | {"model.width": 32, "train.optimiser": "muon", "train.steps": 1400},
    "ffanet": _UNREGULARISED | {"model.unit": "pixel_attention"},
    "fdu": _UNREGULARISED | {"model.unit": "fdu"},
    "pdu": _UNREGULARISED,
    "non_consensual": {"loss.curricular.variant": "non_consensual"},
    "consensual": {"loss.curricular.variant": "consensual"},
    "self_paced": {"loss.curricular.variant": "self_paced"},
    "curricular": {},
}


def get_config(preset: str = "paper") -> ConfigDict:
    return config_with(*chosen_presets(preset, PRESETS), model={"name": "c2pnet"})
