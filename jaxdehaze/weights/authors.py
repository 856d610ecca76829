"""The checkpoints that other projects released, under our names."""

import logging
import re
from collections.abc import Mapping
from typing import Any

import numpy as np

from jaxdehaze.errors import require
from jaxdehaze.layers.parameters import parameters_of, with_parameters
from jaxdehaze.models import Network, build_empty_network, build_network
from jaxdehaze.weights.files import require_same_tensors

ARCHITECTURES: dict[str, dict[str, Any]] = {
    "c2pnet": {"name": "c2pnet", "unit": "pdu"},
    "ffanet": {"name": "c2pnet", "unit": "pixel_attention", "normalise_input": True},
    "gcanet": {"name": "gcanet", "authors_scale": True},
    "aodnet": {"name": "aodnet"},
}

_THEIR_LAYERS = {
    "embed": "pre.0",
    "channel_attention.gate.reduce": "calayer.ca.0",
    "channel_attention.gate.expand": "calayer.ca.2",
    "unit.airlight.reduce": "pdu.ka.0",
    "unit.airlight.expand": "pdu.ka.2",
    "unit.reduce.first": "pdu.td.0",
    "unit.reduce.second": "pdu.td.1",
    "unit.expand": "pdu.td.3",
    "unit.gate.reduce": "palayer.pa.0",
    "unit.gate.expand": "palayer.pa.2",
    "conv1": "conv1",
    "conv2": "conv2",
    "fusion.reduce": "ca.1",
    "fusion.expand": "ca.3",
    "project.first": "post.0",
    "project.second": "post.1",
}
_UNUSED_BY_FFANET = re.compile(r"g\d\.(la\.gamma|last\..*)")

logger = logging.getLogger(__name__)


def their_names(name: str, blocks: int) -> list[str]:
    """The authors' tensors behind one of ours: one for each block where ours is stacked."""
    layer, _, kind = name.rpartition(".")
    kind = "weight" if kind == "kernel" else kind
    if in_group := re.fullmatch(r"groups\.(\d+)\.(?:tail|blocks\.each\.(.+))", layer):
        group = f"g{int(in_group[1]) + 1}.gp"
        if in_group[2] is None:
            return [f"{group}.{blocks}.{kind}"]
        return [f"{group}.{block}.{_THEIR_LAYERS[in_group[2]]}.{kind}" for block in range(blocks)]
    return [f"{_THEIR_LAYERS[layer]}.{kind}"]


def from_pytorch_layout(tensor: np.ndarray) -> np.ndarray:
    """Kernels go from [out, in, height, width] to [height, width, in, out]."""
    return np.ascontiguousarray(tensor.transpose(2, 3, 1, 0) if tensor.ndim == 4 else tensor, np.float32)


def import_network(tensors: Mapping[str, np.ndarray], description: Mapping[str, Any]) -> Network:
    """Every tensor must find its place."""
    if description["name"] == "c2pnet":
        return _import_groups(tensors, description)
    # The others have one size, and their layers have the authors' names here too.
    network = build_network(description)
    sources = {name: [re.sub("(kernel|scale)$", "weight", name)] for name in parameters_of(network)}
    # PyTorch stores a transposed convolution's inputs and outputs the other way round.
    turned = {name: x.swapaxes(0, 1) for name, x in tensors.items() if name == "deconv3.weight" and x.ndim == 4}
    return _filled(network, sources, {**tensors, **turned})


def _import_groups(tensors: Mapping[str, np.ndarray], description: Mapping[str, Any]) -> Network:
    """The width, groups and blocks are read off the tensors."""
    if description["unit"] == "pixel_attention" and (unused := sorted(filter(_UNUSED_BY_FFANET.fullmatch, tensors))):
        logger.warning("Leaving out %s, which FFA-Net's released code never uses", ", ".join(unused))
        tensors = {name: tensor for name, tensor in tensors.items() if name not in unused}
    tails = [found for name in tensors if (found := re.fullmatch(r"g\d+\.gp\.(\d+)\.bias", name))]
    require(tails, f"it has no groups of blocks (its first tensor is {next(iter(tensors))})")
    blocks = int(tails[0][1])
    sizes = {"width": tensors[tails[0][0]].size, "groups": len(tails), "blocks": blocks}
    network = build_empty_network({**description, **sizes}, sum(tensor.size for tensor in tensors.values()))
    return _filled(network, {name: their_names(name, blocks) for name in parameters_of(network)}, tensors)


def _filled(network: Network, sources: Mapping[str, list[str]], tensors: Mapping[str, np.ndarray]) -> Network:
    ours = parameters_of(network)
    theirs = {name: from_pytorch_layout(tensor) for name, tensor in tensors.items()}
    shapes = {source: ours[name].shape[-4 if "kernel" in name else -1 :] for name in ours for source in sources[name]}
    require_same_tensors(shapes, theirs)
    stacked = {name: np.stack([theirs[source] for source in sources[name]]) for name in ours}
    return with_parameters(network, {name: stacked[name].reshape(ours[name].shape) for name in ours})
