"""Reads the tensors of a PyTorch checkpoint, without PyTorch and without running code from the file."""

import io
import math
import mmap
import pickle
import pickletools
import struct
import zipfile
from collections import OrderedDict
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from jaxdehaze.errors import InputError, require

MAX_BYTES = 4 * 10**9
_MOST_PICKLE_OPERATIONS = 20_000_000
_LEGACY_MAGIC = 0x1950A86A20F9469CFC6C
_NESTING_KEYS = ("model", "state_dict", "model_state_dict", "params")
_STORAGE_TYPES = {
    "FloatStorage": "<f4",
    "DoubleStorage": "<f8",
    "HalfStorage": "<f2",
    "LongStorage": "<i8",
    "IntStorage": "<i4",
    "ByteStorage": "u1",
    "BoolStorage": "?",
}
# Training scripts save scores and settings beside the weights. These are accepted, but never built.
_PASSED_OVER = {
    *(f"numpy.{core}.multiarray.{name}" for core in ("core", "_core") for name in ("scalar", "_reconstruct")),
    *("numpy.dtype", "numpy.ndarray", "_codecs.encode", "argparse.Namespace", "collections.Counter"),
}


class _Inert:
    def __init__(self, *arguments: object) -> None:
        pass

    def __setstate__(self, state: object) -> None:
        pass


@dataclass(frozen=True)
class _Tensor:
    """A view into a storage, which the older format writes only after all the views."""

    storage: str
    offset: int
    shape: tuple[int, ...]
    strides: tuple[int, ...]

    def read(self, storages: dict[str, np.ndarray]) -> np.ndarray:
        flat = storages[self.storage]
        require(math.prod(self.shape) <= flat.size, "a tensor is larger than its storage")
        strides = [stride * flat.itemsize for stride in self.strides]
        # This constructor, unlike `as_strided`, checks that the view stays within the buffer.
        return np.ndarray(self.shape, flat.dtype, flat.data, self.offset * flat.itemsize, strides)


class _Unpickler(pickle.Unpickler):
    def __init__(self, file: Any) -> None:
        """Takes the next pickle off a file that is in memory or mapped, and whose `read` thus allocates no excess."""
        start = file.tell()
        # The unpickler would allocate whatever a damaged length or memo index asks for.
        for count, (operation, argument, _) in enumerate(pickletools.genops(file)):
            require(count < _MOST_PICKLE_OPERATIONS, "it holds far more objects than a state dictionary does")
            if operation.name.endswith("PUT") and not 0 <= (argument or 0) <= count:
                raise pickle.UnpicklingError
        length = file.tell() - start
        file.seek(start)
        super().__init__(io.BytesIO(file.read(length)), encoding="latin1")
        self.storage_types: dict[str, np.dtype] = {}

    def find_class(self, module: str, name: str) -> Any:
        match f"{module}.{name}":
            case "collections.OrderedDict":
                return OrderedDict
            case "torch._utils._rebuild_tensor" | "torch._utils._rebuild_tensor_v2":
                return lambda storage, offset, shape, strides, *_: _Tensor(storage, offset, shape, strides)
            case "torch._utils._rebuild_parameter":
                return lambda tensor, *_: tensor
            case qualified if qualified in _PASSED_OVER:
                return type("Inert", (_Inert,), {})  # a class of its own, since a pickle can set its attributes
            case _ if module == "torch" and name in _STORAGE_TYPES:
                return _STORAGE_TYPES[name]
        raise InputError(f"it asks for {f'{module}.{name}'!r}, which is not plain data; save the state_dict() alone")

    def persistent_load(self, identifier: Any) -> str:
        _, dtype, key, *_ = identifier
        require(dtype in _STORAGE_TYPES.values(), "it holds a storage of unknown type")
        self.storage_types[key] = np.dtype(dtype)
        return key


def _read_zip(path: Path) -> tuple[Any, dict[str, np.ndarray]]:
    with zipfile.ZipFile(path) as archive:
        require(sum(entry.file_size for entry in archive.infolist()) <= MAX_BYTES, "it unpacks to more than 4 GB")
        (pickled,) = (name for name in archive.namelist() if name.endswith("/data.pkl"))
        unpickler = _Unpickler(io.BytesIO(archive.read(pickled)))
        content, folder = unpickler.load(), pickled.removesuffix(".pkl")
        types = unpickler.storage_types
        return content, {key: np.frombuffer(archive.read(f"{folder}/{key}"), types[key]) for key in types}


def _read_legacy(path: Path) -> tuple[Any, dict[str, np.ndarray]]:
    with path.open("rb") as opened, mmap.mmap(opened.fileno(), 0, access=mmap.ACCESS_READ) as file:
        magic, _protocol, _system = (_Unpickler(file).load() for _ in range(3))
        require(magic == _LEGACY_MAGIC, "it is not a PyTorch checkpoint")
        unpickler = _Unpickler(file)
        content, storages = unpickler.load(), {}
        for key in _Unpickler(file).load():
            (count,), dtype = struct.unpack("<Q", file.read(8)), unpickler.storage_types[key]
            require(count * dtype.itemsize <= path.stat().st_size - file.tell(), "it is cut short")
            storages[key] = np.frombuffer(file.read(count * dtype.itemsize), dtype)
        return content, storages


def read_pytorch_file(path: Path) -> dict[str, np.ndarray]:
    """The state dictionary, from the zip or the older format, without any nesting or `module.` prefix."""
    require(path.is_file(), f"there is no file {path}")
    try:
        require(path.stat().st_size <= MAX_BYTES, "it is larger than 4 GB")
        content, storages = _read_zip(path) if zipfile.is_zipfile(path) else _read_legacy(path)
        state = next((content[key] for key in _NESTING_KEYS if isinstance(content.get(key), dict)), content)
        tensors = {name: value.read(storages) for name, value in state.items() if isinstance(value, _Tensor)}
        require(tensors, "it holds no weights")
        return {name.removeprefix("module."): tensor for name, tensor in tensors.items()}
    except (InputError, PermissionError) as error:
        raise InputError(f"cannot read {path}: {error}") from None
    except Exception:  # the pickle module documents that bad data can raise anything
        raise InputError(f"cannot read {path}: it is damaged, or not a PyTorch checkpoint") from None
