"""Our weights file: safetensors, with the network's description in its metadata."""

import json
import os
import zlib
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
import safetensors.numpy
from safetensors import SafetensorError, safe_open

from jaxdehaze.choices import MODELS, SHIPPED_MODELS
from jaxdehaze.errors import InputError, name_a_few, require
from jaxdehaze.layers.parameters import parameters_of, with_parameters
from jaxdehaze.models import Network, build_empty_network, describe_network
from jaxdehaze.storage import bucket_access, bucket_path, cache_folder, is_bucket, write_atomically

FORMAT_VERSION = 1
WORKDIR_WEIGHTS = "model.safetensors"
_METADATA_KEY = "jaxdehaze"


def locate_weights(model: str | os.PathLike[str]) -> Path:
    """The file behind a shipped model's name, a work directory or a path."""
    if isinstance(model, str) and model in SHIPPED_MODELS:
        return Path(__file__).with_name("shipped") / f"{model}.safetensors"
    if is_bucket(model):
        return _fetched(str(model))
    path = Path(model).expanduser()
    require(path.exists(), f"the model {model} is neither a name ({', '.join(MODELS)}), a file nor a folder")
    if path.is_dir():
        require((path / WORKDIR_WEIGHTS).is_file(), f"{path} holds no {WORKDIR_WEIGHTS}; is it a work directory?")
        return path / WORKDIR_WEIGHTS
    return path


def _fetched(url: str) -> Path:
    remote = bucket_path(url) if url.lower().endswith(".safetensors") else bucket_path(url) / WORKDIR_WEIGHTS
    local = cache_folder() / "fetched" / f"{zlib.crc32(url.encode()):08x}-{remote.name}"
    with bucket_access(remote):
        write_atomically(local, remote.read_bytes())
    return local


def save_weights(path: Path, network: Network, origin: Mapping[str, Any]) -> None:
    """`origin` says where the weights came from. It has no part in what they compute."""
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


def _read_header(path: Path, metadata: Mapping[str, str]) -> dict[str, Any]:
    require(_METADATA_KEY in metadata, f"{path} is not a jaxdehaze weights file; `jaxdehaze convert` may read it")
    try:
        header = json.loads(metadata[_METADATA_KEY])
        version = header["format_version"]
    except ValueError, KeyError, TypeError, RecursionError:
        raise InputError(f"cannot load {path}: its metadata is damaged") from None
    require(version == FORMAT_VERSION, f"cannot load {path}: its format version is {version!r}; upgrade jaxdehaze")
    sections = (header.get("network"), header.setdefault("origin", {}))
    require(all(isinstance(section, dict) for section in sections), f"cannot load {path}: its metadata is damaged")
    return header


def read_origin(path: Path) -> dict[str, Any]:
    return _read_header(path, read_safetensors(path, prefix="\0")[1])["origin"]


def load_weights(path: Path) -> Network:
    tensors, metadata = read_safetensors(path)
    description = _read_header(path, metadata)["network"]
    try:
        network = build_empty_network(description, sum(tensor.size for tensor in tensors.values()))
        return _filled(network, tensors)
    except InputError as error:
        raise InputError(f"cannot load {path}: {error}") from None


def filled_from(model: str, network: Network) -> Network:
    """A copy of `network` with the parameters of a model of the same shape."""
    tensors = parameters_of(load_weights(locate_weights(model)))
    try:
        return _filled(network, tensors)
    except InputError as error:
        raise InputError(f"{model} does not fit the config's network: {error}") from None


def _filled(network: Network, tensors: Mapping[str, np.ndarray]) -> Network:
    require_same_tensors({name: array.shape for name, array in parameters_of(network).items()}, tensors)
    return with_parameters(network, {name: array.astype(np.float32, copy=False) for name, array in tensors.items()})


def require_same_tensors(shapes: Mapping[str, tuple[int, ...]], tensors: Mapping[str, np.ndarray]) -> None:
    """Nothing missing, nothing left over, every shape right and every value finite."""
    missing, extra = sorted(shapes.keys() - tensors.keys()), sorted(tensors.keys() - shapes.keys())
    problems = [f"it {verb} {name_a_few(names)}" for verb, names in (("lacks", missing), ("also has", extra)) if names]
    require(not problems, "; ".join(problems))
    for name, shape in shapes.items():
        require(tensors[name].shape == shape, f"{name} has shape {tensors[name].shape}, where {shape} is expected")
        require(np.isfinite(tensors[name]).all(), f"{name} holds values that are not finite")
