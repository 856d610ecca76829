"""Which output each input gets. Every conflict is found before anything is written."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path
from typing import NamedTuple

from jaxdehaze.errors import InputError, name_a_few, require
from jaxdehaze.media.folders import CAMERA_RAW, FORMATS, VIDEO_FORMATS, find_files, is_video, named_as_image, suffix_of
from jaxdehaze.media.images import holds_a_photo


class Job(NamedTuple):
    source: Path
    target: Path
    file_format: str | None = None
    """Pillow's name for the format that was asked for. If None, the result has the format that the input holds."""


def plan_outputs(inputs: Sequence[Path], out: Path, wanted: str | None, overwrite: bool) -> list[Job]:
    """`wanted` is the suffix for images, without its dot. Videos keep theirs."""
    for path in inputs:
        require(path.exists(), f"there is no file or folder {path}")
    one_file = len(inputs) == 1 and not inputs[0].is_dir()
    file_format = FORMATS[f".{wanted}"] if wanted else None
    if (suffix_of(out) in FORMATS or is_video(out)) and not out.is_dir():
        require(one_file, f"{out} names one file, but there are several inputs; give a folder")
        require(is_video(out) == is_video(inputs[0]), f"one of {inputs[0]} and {out} is a video and the other is not")
        require(file_format in (None, FORMATS.get(suffix_of(out))), f"--format {wanted} contradicts the name {out}")
        jobs = [Job(inputs[0], out, FORMATS.get(suffix_of(out)))]
    else:
        require(out.is_dir() or not out.exists(), f"{out} is a file; give a folder, or a name such as clear.png")
        require(
            out.is_dir() or not (one_file and out.suffix[1:2].isalpha() and len(out.suffix) <= 5),
            f"cannot write {out.suffix} files; choose from {', '.join([*FORMATS, *VIDEO_FORMATS])}",
        )
        jobs = [
            Job(source, out / (name.with_suffix(f".{wanted}") if wanted and not is_video(name) else name), file_format)
            for path in inputs
            for source, name in _sources(path, out)
        ]
    _require_no_conflicts(jobs, overwrite)
    return jobs


def _sources(path: Path, out: Path) -> list[tuple[Path, Path]]:
    """The pictures under `path` with their relative names, but not earlier results in an output folder inside it."""
    if not path.is_dir():
        return [(path, Path(path.name))]
    names = [
        Path(name)
        for name in find_files(path)
        if named_as_image(name) or is_video(name) or suffix_of(name) in CAMERA_RAW or holds_a_photo(path / name)
    ]
    require(names, f"there are no images or videos in {path}")
    folder, results = path.resolve(), out.resolve()
    if folder in results.parents:
        names = [name for name in names if results not in (folder / name).parents]
        require(names, f"all the images in {path} are in the output folder {out}")
    return [(path / name, name) for name in names]


def _identity(path: Path) -> tuple[int, int] | None:
    """Equal for all names of one file, whatever links or letter case lead to it."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else None


def _require_no_conflicts(jobs: Sequence[Job], overwrite: bool) -> None:
    inputs = {_identity(source) for source, *_ in jobs} - {None}
    claimed: dict[str, Path] = {}
    for source, target, _ in jobs:
        require(_identity(target) not in inputs, f"{target} is an input, and inputs are never overwritten")
        # macOS and Windows take names that differ only in case for one file.
        name = unicodedata.normalize("NFC", str(target)).casefold()
        if name in claimed:
            raise InputError(f"{claimed[name]} and {source} would both be written to {target}")
        claimed[name] = source
    existing = [target for _, target, _ in jobs if target.exists()]
    require(overwrite or not existing, f"already there: {name_a_few(existing)}; add --overwrite to replace")
