"""Decoded pixels kept on disk for the length of a run: decoding a PNG costs far more than reading it back raw."""

import shutil
import tempfile
import threading
import weakref
from collections.abc import Callable
from pathlib import Path

import numpy as np

from jaxdehaze.storage import cache_folder


class PixelCache:
    """Fills up to its limit and then stays as it is.

    Its file has no name, so it cannot go stale or be left behind, however the process ends.
    """

    def __init__(self, gigabytes: float, copies: int) -> None:
        """`copies` is the number of processes that fill one each, and so share the limit."""
        self._arguments = (gigabytes, copies)
        self._file = tempfile.TemporaryFile(dir=cache_folder())  # noqa: SIM115
        weakref.finalize(self, self._file.close)
        self._limit = min(gigabytes * 1e9, shutil.disk_usage(cache_folder()).free / 4) / copies
        self._used = 0
        self._entries: dict[Path, tuple[int, tuple[int, ...], np.dtype]] = {}
        self._lock = threading.Lock()

    def __reduce__(self) -> tuple[type, tuple[float, int]]:
        return PixelCache, self._arguments  # another process starts with an empty one

    def read(self, path: Path, decode: Callable[[Path], np.ndarray]) -> np.ndarray:
        if entry := self._entries.get(path):
            offset, shape, dtype = entry
            pixels = np.empty(shape, dtype)
            with self._lock:
                self._file.seek(offset)
                self._file.readinto(pixels.data)
            return pixels
        pixels = np.ascontiguousarray(decode(path))
        with self._lock:
            if path not in self._entries and self._used + pixels.nbytes <= self._limit:
                self._file.seek(self._used)
                self._file.write(pixels.data)
                self._entries[path] = (self._used, pixels.shape, pixels.dtype)
                self._used += pixels.nbytes
        return pixels
