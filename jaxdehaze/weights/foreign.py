"""Tensors from a file that another program wrote."""

from pathlib import Path

import numpy as np

from jaxdehaze.weights.files import read_safetensors
from jaxdehaze.weights.pytorch_file import read_pytorch_file


def read_tensors(path: Path, prefix: str = "") -> dict[str, np.ndarray]:
    """Those of a safetensors file or PyTorch checkpoint whose names start with `prefix`."""
    if path.suffix.lower() == ".safetensors":
        return read_safetensors(path, prefix)[0]
    return {name: tensor for name, tensor in read_pytorch_file(path).items() if name.startswith(prefix)}
