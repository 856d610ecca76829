"""Which output each input gets. Every conflict is found before anything is written."""

import unicodedata
from collections.abc import Sequence
from pathlib import Path

from jaxdehaze.errors import InputError, name_a_few, require
from jaxdehaze.media.folders import FORMATS, find_images

Job = tuple[Path, Path]
"""An input and its output."""


def plan_outputs(inputs: Sequence[Path], out: Path, file_format: str | None, overwrite: bool) -> list[Job]:
    for path in inputs:
        require(path.exists(), f"there is no file or folder {path}")
    suffix = f".{file_format}" if file_format else None
    one_file = len(inputs) == 1 and not inputs[0].is_dir()
    if out.suffix.lower() in FORMATS and not out.is_dir():
        require(one_file, f"{out} names one file, but there are several inputs; give a folder")
        require(
            suffix is None or FORMATS[suffix] == FORMATS[out.suffix.lower()],
            f"--format {file_format} contradicts the name {out}",
        )
        jobs = [(inputs[0], out)]
    else:
        require(out.is_dir() or not out.exists(), f"{out} is a file; give a folder, or a name such as clear.png")
        require(
            out.is_dir() or not (one_file and out.suffix[1:].isalpha()),
            f"cannot write {out.suffix} files; choose from {', '.join(FORMATS)}",
        )
        jobs = [
            (source, out / (name.with_suffix(suffix) if suffix else name))
            for path in inputs
            for source, name in _sources(path, out)
        ]
    _require_no_conflicts(jobs, overwrite)
    return jobs


def _sources(path: Path, out: Path) -> list[tuple[Path, Path]]:
    """The images under `path` with their relative names, but not earlier results in an output folder inside it."""
    if not path.is_dir():
        return [(path, Path(path.name))]
    folder, results = path.resolve(), out.resolve()
    names = [Path(name) for name in find_images(path)]
    if folder in results.parents:
        names = [name for name in names if results not in (folder / name).parents]
        require(names, f"all the images in {path} are in the output folder {out}")
    return [(path / name, name) for name in names]


def _identity(path: Path) -> tuple[int, int] | None:
    """Equal for all names of one file, whatever links or letter case lead to it."""
    return (path.stat().st_dev, path.stat().st_ino) if path.exists() else None


def _require_no_conflicts(jobs: Sequence[Job], overwrite: bool) -> None:
    inputs = {_identity(source) for source, _ in jobs} - {None}
    claimed: dict[str, Path] = {}
    for source, target in jobs:
        require(_identity(target) not in inputs, f"{target} is an input, and inputs are never overwritten")
        # macOS and Windows take names that differ only in case for one file.
        name = unicodedata.normalize("NFC", str(target)).casefold()
        if name in claimed:
            raise InputError(f"{claimed[name]} and {source} would both be written to {target}")
        claimed[name] = source
    existing = [target for _, target in jobs if target.exists()]
    require(overwrite or not existing, f"already there: {name_a_few(existing)}; add --overwrite to replace")
