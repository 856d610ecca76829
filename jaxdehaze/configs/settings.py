"""Every key of a training config but the network's, with its default (C²PNet's recipe) and its limits.

docs/training.md explains the keys.
"""

import dataclasses
import math
from collections.abc import Mapping
from dataclasses import dataclass, field
from typing import Any

from ml_collections import ConfigDict

from jaxdehaze.choices import PRECISIONS, SHIPPED_MODELS, SPLITS
from jaxdehaze.errors import require, require_choice
from jaxdehaze.records import record_from_mapping

DEMO_DATA = "builtin:demo"


def _require_at_least(least: int, section: object, prefix: str, *names: str) -> None:
    for name in names:
        value = getattr(section, name)
        require(least <= value < math.inf, f"{prefix}.{name} must be at least {least}, not {value}")


@dataclass(frozen=True)
class DataSettings:
    root: str = ""
    haze: str = "indoor"
    parts: tuple[str, ...] = ()
    negatives: tuple[str, ...] = ()
    test: tuple[str, ...] = ()
    split: str = "train"
    crop: int = 240
    zoom_out: float = 1.0
    whole_scenes: bool = False
    recolour: bool = False
    retouch: float = 0.0
    splice: float = 0.0
    validation_scenes: int = 16
    validation_images: int = 16
    cache_gigabytes: float = 16.0
    threads: int = 4
    workers: int = 0

    def __post_init__(self) -> None:
        _require_at_least(1, self, "data", "crop", "zoom_out", "validation_scenes", "validation_images", "threads")
        _require_at_least(0, self, "data", "cache_gigabytes", "retouch", "workers")
        require(0 <= self.splice <= 1, f"data.splice must lie between 0 and 1, not {self.splice}")
        require_choice("data.split", self.split, SPLITS)


@dataclass(frozen=True)
class CurricularSettings:
    variant: str = "curricular"
    weight: float = 0.2
    gamma: float = 0.25
    negatives: int = 6
    models: tuple[str, ...] = SHIPPED_MODELS

    def __post_init__(self) -> None:
        variants = ("curricular", "consensual", "self_paced", "non_consensual", "none")
        require_choice("loss.curricular.variant", self.variant, variants)
        _require_at_least(0, self, "loss.curricular", "weight")
        _require_at_least(1, self, "loss.curricular", "negatives")
        require(0 <= self.gamma <= 1, "loss.curricular.gamma must lie between 0 and 1")


@dataclass(frozen=True)
class ThreeStageSettings:
    perceptual_weight: float = 0.5
    contrastive_weight: float = 0.1
    temperature: float = 0.1
    stages: int = 3

    def __post_init__(self) -> None:
        _require_at_least(0, self, "loss.three_stage", "perceptual_weight", "contrastive_weight")
        require(self.temperature > 0, "loss.three_stage.temperature must be above 0")
        require(self.stages in (1, 2, 3), "loss.three_stage.stages must be 1, 2 or 3")


@dataclass(frozen=True)
class LossSettings:
    name: str = "curricular"
    vgg: str = ""
    vgg_crop: int = 0
    curricular: CurricularSettings = field(default_factory=CurricularSettings)
    three_stage: ThreeStageSettings = field(default_factory=ThreeStageSettings)

    def __post_init__(self) -> None:
        _require_at_least(0, self, "loss", "vgg_crop")


@dataclass(frozen=True)
class TrainSettings:
    steps: int = 1_000_000
    batch_size: int = 2
    learning_rate: float = 1e-4
    optimiser: str = "adam"
    weight_decay: float = 0.0
    warmup_steps: int = 0
    clip_norm: float = 0.2
    average_decay: float = 0.999
    start_from: str = ""
    seed: int = 0
    precision: str = "float32"
    rematerialise: bool = False
    accumulate: int = 1
    log_every: int = 100
    evaluate_every: int = 5000
    checkpoint_every: int = 1000

    def __post_init__(self) -> None:
        counts = ("steps", "batch_size", "accumulate", "log_every", "evaluate_every", "checkpoint_every")
        _require_at_least(1, self, "train", *counts)
        _require_at_least(0, self, "train", "warmup_steps", "weight_decay")
        require_choice("train.optimiser", self.optimiser, ("adam", "muon"))
        require(0 <= self.seed < 2**32, "train.seed must lie between 0 and 2³² − 1")
        require(self.learning_rate > 0 and self.clip_norm > 0, "train.learning_rate and clip_norm must be above 0")
        require(0 <= self.average_decay < 1, "train.average_decay must be at least 0 and below 1")
        require_choice("train.precision", self.precision, PRECISIONS)
        require(
            self.batch_size % self.accumulate == 0,
            f"train.accumulate ({self.accumulate}) must divide train.batch_size ({self.batch_size})",
        )

    @property
    def micro_batch_size(self) -> int:
        """How many images the network and the loss see at once."""
        return self.batch_size // self.accumulate


@dataclass(frozen=True)
class Settings:
    model: dict[str, Any] = field(default_factory=dict)
    """The network's `name` and the fields of its own config, which `models.build_network` checks."""
    data: DataSettings = field(default_factory=DataSettings)
    loss: LossSettings = field(default_factory=LossSettings)
    train: TrainSettings = field(default_factory=TrainSettings)


def config_with(*changes: Mapping[str, Any], model: Mapping[str, Any]) -> ConfigDict:
    """The defaults for the given network, then each mapping of dotted keys in turn."""
    config = ConfigDict(dataclasses.asdict(Settings(model=dict(model))))
    for change in changes:
        config.update_from_flattened_dict(change)
    return config


def chosen_presets(choice: str, presets: Mapping[str, Mapping[str, Any]]) -> list[Mapping[str, Any]]:
    """One preset, or several joined by +, such as 'small+fdu'."""
    for name in choice.split("+"):
        require_choice("the preset", name, presets)
    return [presets[name] for name in choice.split("+")]


def settings_from(config: ConfigDict) -> Settings:
    return record_from_mapping(Settings, config.to_dict())
