"""The table of trainable networks. A new one is a file beside this one and a row in `NETWORKS`."""

import dataclasses
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxdehaze.errors import require, require_choice
from jaxdehaze.models.aodnet import AODNet, AODNetConfig
from jaxdehaze.models.c2pnet import C2PNet, C2PNetConfig
from jaxdehaze.models.cmtnet import CMTNet, CMTNetConfig
from jaxdehaze.models.gcanet import GCANet, GCANetConfig
from jaxdehaze.models.griddehazenet import GridDehazeNet, GridDehazeNetConfig
from jaxdehaze.models.veilnet import VeilNet, VeilNetConfig
from jaxdehaze.records import record_from_mapping

Network = Any
"""An `nnx.Module` with a `config` dataclass that maps hazy [N, H, W, 3] images to restored ones."""

NETWORKS: dict[str, tuple[type, type]] = {
    "c2pnet": (C2PNet, C2PNetConfig),
    "cmtnet": (CMTNet, CMTNetConfig),
    "veilnet": (VeilNet, VeilNetConfig),
    "aodnet": (AODNet, AODNetConfig),
    "gcanet": (GCANet, GCANetConfig),
    "griddehazenet": (GridDehazeNet, GridDehazeNetConfig),
}
_ALIASES = {"ffanet": {"name": "c2pnet", "unit": "pixel_attention"}}


def build_network(description: Mapping[str, Any], seed: int = 0) -> Network:
    """A freshly initialised network from its `name` and any fields of its config."""
    return _build(description, np.random.default_rng(seed))


def build_empty_network(description: Mapping[str, Any], stored_values: int) -> Network:
    """A network to be filled from a file. Sizes far beyond the file's are refused before they take any memory."""
    return _build(description, _Zeros(budget=8 * stored_values + 10**6))


def _build(description: Mapping[str, Any], rng: Any) -> Network:
    fields = dict(description)
    name = fields.pop("name", None)
    require_choice("model.name", name, NETWORKS)
    network_type, config_type = NETWORKS[name]
    return network_type(record_from_mapping(config_type, fields, "model."), rng)


@dataclasses.dataclass
class _Zeros:
    """Stands in for the generator from which layers draw their first weights."""

    budget: int

    def random(self, shape: tuple[int, ...], dtype: type) -> np.ndarray:
        self.budget -= math.prod(shape) + 100  # many tiny tensors cost time too
        require(self.budget >= 0, "it describes a far larger network than it holds")
        return np.zeros(shape, dtype)

    standard_normal = random


def describe_network(network: Network) -> dict[str, Any]:
    """The inverse of `build_network`, with every field spelt out."""
    name = next(name for name, (network_type, _) in NETWORKS.items() if type(network) is network_type)
    return {"name": name, **dataclasses.asdict(network.config)}


def set_execution(network: Network, precision: str, rematerialise: bool = False) -> None:
    """Choose how the network computes. Neither choice is part of its architecture or its weights file."""
    dtype = None if precision == "float32" else precision
    network.set_attributes(dtype=dtype, rematerialise=rematerialise, raise_if_not_found=False)


def default_description(name: str) -> dict[str, Any]:
    """The named network at its paper's size."""
    require_choice("model.name", name, [*NETWORKS, *_ALIASES])
    if name in _ALIASES:
        return default_description(_ALIASES[name]["name"]) | _ALIASES[name]
    return {"name": name, **dataclasses.asdict(NETWORKS[name][1]())}
