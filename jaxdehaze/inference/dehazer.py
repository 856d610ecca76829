"""A model as a function from images to images."""

import dataclasses
import math
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from PIL import Image

from jaxdehaze.errors import InputError, require
from jaxdehaze.inference.engine import Engine, blend, full_precision
from jaxdehaze.inference.veil_engine import VeilEngine
from jaxdehaze.inference.whole_engine import WholeEngine
from jaxdehaze.media.levels import to_unit
from jaxdehaze.media.pictures import Picture, picture_from_pillow, picture_to_pillow
from jaxdehaze.models.veilnet import VeilNet

_RANGE_TOLERANCE = 1e-3


class Dehazer:
    """What `jaxdehaze.load` returns."""

    def __init__(self, network: Any) -> None:
        with jax.ensure_compile_time_eval():  # a model first loaded inside `jax.jit` must outlive that trace
            self.network = jax.device_put(network)
            """The pure function underneath: float [N, H, W, 3] → the same, not clipped. It is a pytree."""
        self._engine: Engine = VeilEngine() if isinstance(network, VeilNet) else WholeEngine()

    def __call__(self, image: Any, strength: Any = 1.0) -> Any:
        """Dehaze a Pillow image, or an H×W×3 or N×H×W×3 array, integer or float in [0, 1].

        The result has the input's shape and type. `strength` blends the input (0) with the model's result (1).
        """
        if isinstance(image, jax.core.Tracer) or isinstance(strength, jax.core.Tracer):
            return self._trace(jnp.asarray(image), strength)
        require_strength(strength)
        if isinstance(image, Image.Image):
            return picture_to_pillow(self.on_picture(picture_from_pillow(image), strength))
        pixels = np.asarray(image)
        _require_shape(pixels.shape)
        _require_values(pixels)
        result = pixels.copy() if strength == 0 else np.empty(pixels.shape, pixels.dtype)
        for index in np.ndindex(pixels.shape[:-3]) if strength else ():
            self._run(pixels[index], strength, result[index])
        return jnp.asarray(result) if isinstance(image, jax.Array) else result

    def restore(self, pixels: np.ndarray) -> np.ndarray:
        """One [H, W, 3] image of any pixel type → the float32 result, clipped to [0, 1] but not rounded."""
        result = np.empty(pixels.shape, np.float32)
        self._run(pixels, 1.0, result)
        return result

    def on_picture(self, picture: Picture, strength: float) -> Picture:
        """A grey picture stays grey, and all but the colours is kept."""
        rgb = self(picture.rgb, strength)
        if picture.grey:
            grey = (rgb.sum(axis=-1, keepdims=True, dtype=np.uint32) + 1) // 3
            rgb = np.broadcast_to(grey.astype(rgb.dtype), rgb.shape)
        return dataclasses.replace(picture, rgb=rgb)

    def _run(self, pixels: np.ndarray, strength: float, out: np.ndarray) -> None:
        with jax.core.eval_context():  # a user's jitted function may call this on a constant
            self._engine(self.network, pixels, float(strength), out)

    def _trace(self, image: jax.Array, strength: Any) -> jax.Array:
        """The same function, for use inside JAX's transformations. Values are not known here, so none is checked."""
        _require_shape(image.shape)
        hazy = to_unit(image, jnp.promote_types(image.dtype, jnp.float32))
        with full_precision():
            restored = self.network(hazy.reshape(-1, *hazy.shape[-3:])).reshape(hazy.shape)
        return blend(hazy, restored, strength, image.dtype)


def require_strength(strength: float) -> None:
    require(0 <= strength <= 1, f"the strength must lie between 0 and 1, not {strength}")


def _require_shape(shape: tuple[int, ...]) -> None:
    if len(shape) not in (3, 4) or shape[-1] != 3:
        advice = "; it looks channels-first, so move the channels last" if len(shape) > 2 and shape[-3] == 3 else ""
        raise InputError(f"an image must be H×W×3 or N×H×W×3, but the shape is {shape}{advice}")
    require(math.prod(shape) > 0, f"the image is empty: its shape is {shape}")


def _require_values(pixels: np.ndarray) -> None:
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
