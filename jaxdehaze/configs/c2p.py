"""C²PNet: the paper's recipe, its ablation, and two sizes for a laptop."""

from typing import Any

from ml_collections import ConfigDict

from jaxdehaze.configs.laptop import DEMO, SMALL
from jaxdehaze.configs.settings import config_with
from jaxdehaze.errors import require_choice

_LAPTOP = {"model.blocks": 1, "train.learning_rate": 2e-3}
_UNREGULARISED = {"loss.curricular.variant": "none"}

PRESETS: dict[str, dict[str, Any]] = {
    "paper": {},
    "demo": DEMO | _LAPTOP | {"model.width": 16, "train.steps": 500},
    "small": SMALL | _LAPTOP | {"model.width": 32, "train.steps": 1500},
    "ffanet": _UNREGULARISED | {"model.unit": "pixel_attention"},
    "fdu": _UNREGULARISED | {"model.unit": "fdu"},
    "pdu": _UNREGULARISED,
    "non_consensual": {"loss.curricular.variant": "non_consensual"},
    "consensual": {"loss.curricular.variant": "consensual"},
    "self_paced": {"loss.curricular.variant": "self_paced"},
}


def get_config(preset: str = "paper") -> ConfigDict:
    require_choice("the preset", preset, PRESETS)
    return config_with(PRESETS[preset], model={"name": "c2pnet"})
