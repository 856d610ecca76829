"""Loads a jaxdehaze weights file into the PyTorch modules."""

from pathlib import Path

import torch
from safetensors.torch import load_file
from torch import nn


def load_weights(network: nn.Module, path: Path) -> nn.Module:
    flat = {}
    for name, tensor in load_file(path).items():
        name = name.replace(".kernel", ".weight").replace(".scale", ".weight")
        if ".each." in name:
            flat |= {name.replace(".each.", f".{block}."): one for block, one in enumerate(tensor)}
        else:
            flat[name] = tensor

    def in_pytorch_layout(name: str, tensor: torch.Tensor) -> torch.Tensor:
        if tensor.ndim < 4:
            return tensor
        layer = network.get_submodule(name.rpartition(".")[0])
        if isinstance(layer, nn.Linear):
            return tensor[0, 0].T
        return tensor.permute(2, 3, 0, 1) if isinstance(layer, nn.ConvTranspose2d) else tensor.permute(3, 2, 0, 1)

    network.load_state_dict({name: in_pytorch_layout(name, tensor) for name, tensor in flat.items()})
    return network
