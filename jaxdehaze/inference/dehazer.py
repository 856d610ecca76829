"""A model as a function from images to images."""

import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
import psutil

from jaxdehaze.errors import InputError, require
from jaxdehaze.inference.canvas import Canvases
from jaxdehaze.media.levels import from_unit, to_unit
from jaxdehaze.ops.extent import picture_on_canvas

_RANGE_TOLERANCE = 1e-3


@jax.jit
def _forward(network: Any, hazy: jax.Array, size: jax.Array | None) -> jax.Array:
    # Full float32 on a GPU too, whose default keeps ten bits.
    with jax.default_matmul_precision("highest"):
        if size is None:
            return network(hazy)
        with picture_on_canvas((hazy.shape[1], hazy.shape[2]), size):
            return network(hazy)


def require_memory(compiled: jax.stages.Compiled, job: str, advice: str) -> None:
    """On a CPU, running out of memory kills the process without a word, so refuse beforehand."""
    analysis = compiled.memory_analysis()
    if jax.default_backend() == "cpu" and analysis is not None:
        needed, total = analysis.temp_size_in_bytes / 1e9, psutil.virtual_memory().total / 1e9
        require(needed < 0.9 * total, f"{job} needs {needed:.0f} GB of memory and there are {total:.0f} GB; {advice}")


class Dehazer:
    """What `jaxdehaze.load` returns."""

    def __init__(self, network: Any) -> None:
        self.network = jax.device_put(network)
        """The pure function underneath: float [N, H, W, 3] → the same, not clipped. It is a pytree."""
        self._canvases = Canvases()
        self._programs: dict[tuple[Any, ...], jax.stages.Compiled] = {}

    def __call__(self, image: Any, strength: float = 1.0) -> Any:
        """Dehaze H×W×3 or N×H×W×3, integer or float in [0, 1]. The result has the input's shape and type.

        `strength` blends the input (0) with the model's result (1).
        """
        require_strength(strength)
        pixels = np.asarray(image)
        _require_image(pixels)
        result = np.empty(pixels.shape, pixels.dtype)
        for index in np.ndindex(pixels.shape[:-3]):
            hazy = to_unit(pixels[index])
            restored = self.restore(hazy) if strength else hazy
            result[index] = from_unit(restored if strength == 1 else hazy + strength * (restored - hazy), pixels.dtype)
        return jnp.asarray(result) if isinstance(image, jax.Array) else result

    def restore(self, hazy: np.ndarray) -> np.ndarray:
        """One float32 [H, W, 3] image → the result, clipped to [0, 1] but not rounded."""
        height, width, _ = hazy.shape
        size = None
        if canvas := self._canvases.padded_size((height, width)):
            hazy = np.pad(hazy, ((0, canvas[0] - height), (0, canvas[1] - width), (0, 0)))
            size = np.array([height, width], np.int32)
        key = (hazy.shape, size is None)
        if key not in self._programs:
            program = _forward.lower(self.network, hazy[None], size).compile()
            require_memory(program, f"this model on {width}×{height} pixels", "scale the image down")
            self._programs[key] = program
        return np.clip(np.asarray(self._programs[key](self.network, hazy[None], size))[0, :height, :width], 0, 1)


def require_strength(strength: float) -> None:
    require(0 <= strength <= 1, f"the strength must lie between 0 and 1, not {strength}")


def _require_image(pixels: np.ndarray) -> None:
    if pixels.ndim not in (3, 4) or pixels.shape[-1] != 3:
        advice = "; move the channels last" if pixels.ndim in (3, 4) and pixels.shape[-3] == 3 else ""
        raise InputError(f"an image must be H×W×3 or N×H×W×3, but the shape is {pixels.shape}{advice}")
    require(math.prod(pixels.shape) > 0, f"the image is empty: its shape is {pixels.shape}")
    if jnp.issubdtype(pixels.dtype, jnp.floating):
        least, most = float(pixels.min()), float(pixels.max())
        require(math.isfinite(least + most), "the image holds values that are not finite")
        require(
            least >= -_RANGE_TOLERANCE and most <= 1 + _RANGE_TOLERANCE,
            f"a float image must lie in [0, 1], but this one spans {least:g} to {most:g}; divide 0–255 values by 255",
        )
    elif pixels.dtype not in (np.uint8, np.uint16):
        require(
            pixels.dtype.kind in "iu" and pixels.itemsize > 1 and pixels.min() >= 0 and pixels.max() <= 255,
            f"an image must be uint8, uint16, float, or other integers within 0–255; this one is {pixels.dtype}",
        )
