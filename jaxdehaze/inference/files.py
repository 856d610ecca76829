"""Dehazing image and video files."""

import importlib.util
from pathlib import Path

import numpy as np

from jaxdehaze.errors import InputError, install_advice, require
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.inference.plan import Job
from jaxdehaze.inference.steadying import SteadyDehazer
from jaxdehaze.media.folders import FORMATS, is_video
from jaxdehaze.media.images import read_picture, write_picture


def dehaze_file(dehazer: Dehazer, job: Job, strength: float = 1.0, compare: bool = False) -> None:
    """With `compare`, the input stands to the left of the result."""
    if is_video(job.source):
        _dehaze_video(SteadyDehazer(dehazer, strength), job.source, job.target, compare)
        return
    picture = read_picture(job.source)
    file_format = job.file_format or picture.file_format
    require(file_format in FORMATS.values(), f"cannot write {job.target} as {file_format}; add --format png")
    try:
        result = dehazer.on_picture(picture, strength)
    except InputError as error:
        raise InputError(f"cannot dehaze {job.source}: {error}") from None
    write_picture(job.target, picture.beside(result) if compare else result, file_format)


def _dehaze_video(dehaze: SteadyDehazer, source: Path, target: Path, compare: bool) -> None:
    require(importlib.util.find_spec("av"), f"cannot dehaze {source}: video {install_advice('video')}")
    from jaxdehaze.media.video import rewrite_video

    rewrite_video(source, target, lambda frame: np.hstack([frame, dehaze(frame)]) if compare else dehaze(frame))
