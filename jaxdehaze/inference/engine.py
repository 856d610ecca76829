"""What the ways of running a network have in common."""

from typing import Any, Protocol

import jax
import numpy as np
import psutil

from jaxdehaze.errors import require
from jaxdehaze.media.levels import from_unit


class Engine(Protocol):
    def __call__(self, network: Any, pixels: np.ndarray, strength: float, out: np.ndarray) -> None:
        """Dehaze one [H, W, 3] image into `out`. Each may be of any pixel type."""


def blend(hazy: Any, restored: Any, strength: Any, dtype: Any) -> Any:
    """From the float input (strength 0) to the clipped result (1), as pixels of type `dtype`."""
    return from_unit((1 - strength) * hazy + strength * restored.clip(0, 1), dtype)


def full_precision() -> Any:
    """A context for float32 products on a GPU too, whose default keeps ten bits."""
    return jax.default_matmul_precision("highest")


def scratch_bytes(compiled: jax.stages.Compiled) -> int:
    analysis = compiled.memory_analysis()
    return 0 if analysis is None else analysis.temp_size_in_bytes


def require_memory(compiled: jax.stages.Compiled, job: str, advice: str) -> None:
    """On a CPU, running out of memory kills the process without a word, so refuse beforehand."""
    if jax.default_backend() == "cpu":
        needed, total = scratch_bytes(compiled) / 1e9, psutil.virtual_memory().total / 1e9
        require(needed < 0.9 * total, f"{job} needs {needed:.0f} GB of memory and there are {total:.0f} GB; {advice}")
