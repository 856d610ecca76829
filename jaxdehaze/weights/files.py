"""Our weights file: safetensors, with the network's description in its metadata."""

import json
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from jaxdehaze.errors import InputError, name_a_few, require
from jaxdehaze.layers.parameters import parameters_of, with_parameters
from jaxdehaze.models import Network, build_network, describe_network
from jaxdehaze.storage import write_atomically

FORMAT_VERSION = 1
WORKDIR_WEIGHTS = "model.safetensors"
_METADATA_KEY = "jaxdehaze"


def save_weights(path: Path, network: Network, origin: Mapping[str, Any]) -> None:
    """`origin` says where the weights came from. It is for people, and loading ignores it."""
    header = {"format_version": FORMAT_VERSION, "network": describe_network(network), "origin": dict(origin)}
    tensors = {name: np.ascontiguousarray(array, np.float32) for name, array in parameters_of(network).items()}
    write_atomically(path, safetensors.numpy.save(tensors, {_METADATA_KEY: json.dumps(header)}))


def read_safetensors(path: Path, prefix: str = "") -> tuple[dict[str, np.ndarray], dict[str, str]]:
    """The tensors whose names start with `prefix`, and the metadata."""
    try:
        with safe_open(path, "numpy") as file:
            names = [name for name in file.keys() if name.startswith(prefix)]  # noqa: SIM118
            return {name: file.get_tensor(name) for name in names}, file.metadata() or {}
    except (SafetensorError, TypeError) as error:
        raise InputError(
            f"{path} is damaged or not a safetensors file ({error}); a PyTorch checkpoint needs `jaxdehaze convert`"
        ) from None


def load_weights(path: Path) -> Network:
    tensors, metadata = read_safetensors(path)
    require(_METADATA_KEY in metadata, f"{path} is not a jaxdehaze weights file; `jaxdehaze convert` may read it")
    try:
        header = json.loads(metadata[_METADATA_KEY])
        version = header["format_version"]
        require(version == FORMAT_VERSION, f"its format version is {version}; upgrade jaxdehaze")
        network = build_network(header["network"])
        require_same_tensors({name: array.shape for name, array in parameters_of(network).items()}, tensors)
    except (ValueError, KeyError, TypeError) as error:
        reason = error if isinstance(error, InputError) else "its metadata is damaged"
        raise InputError(f"cannot load {path}: {reason}") from None
    return with_parameters(network, {name: array.astype(np.float32, copy=False) for name, array in tensors.items()})


def require_same_tensors(shapes: Mapping[str, tuple[int, ...]], tensors: Mapping[str, np.ndarray]) -> None:
    """Nothing missing, nothing left over, every shape right and every value finite."""
    missing, extra = sorted(shapes.keys() - tensors.keys()), sorted(tensors.keys() - shapes.keys())
    problems = [f"it {verb} {name_a_few(names)}" for verb, names in (("lacks", missing), ("also has", extra)) if names]
    require(not problems, "; ".join(problems))
    for name, shape in shapes.items():
        require(tensors[name].shape == shape, f"{name} has shape {tensors[name].shape}, where {shape} is expected")
        require(np.isfinite(tensors[name]).all(), f"{name} holds values that are not finite")
