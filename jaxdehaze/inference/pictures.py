"""Dehazing image files."""

import dataclasses
from pathlib import Path

import numpy as np

from jaxdehaze.errors import InputError, require
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.media.folders import FORMATS
from jaxdehaze.media.images import read_picture, write_picture


def dehaze_file(dehazer: Dehazer, source: Path, target: Path, strength: float, compare: bool) -> None:
    """With `compare`, the input stands to the left of the result."""
    picture = read_picture(source)
    require(target.suffix.lower() in FORMATS, f"cannot write {target.name} in the input's format; add --format png")
    try:
        rgb, alpha = dehazer(picture.rgb, strength), picture.alpha
    except InputError as error:
        raise InputError(f"cannot dehaze {source}: {error}") from None
    if picture.grey:
        rgb = np.broadcast_to(np.rint(rgb.mean(axis=-1, keepdims=True)).astype(rgb.dtype), rgb.shape)
    if compare:
        rgb, alpha = np.hstack([picture.rgb, rgb]), None if alpha is None else np.hstack([alpha, alpha])
    write_picture(target, dataclasses.replace(picture, rgb=rgb, alpha=alpha))
