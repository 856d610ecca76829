"""Which files belong together, in folders as the data sets ship them."""

import logging
import os
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxdehaze.errors import InputError, name_a_few, require
from jaxdehaze.media.folders import find_images, is_stray

_FOLDER_NAMES = {
    "hazy": ("hazy", "haze", "in", "input", "synthetic"),
    "clear": ("clear", "gt", "clear_images", "clean", "original", "target"),
    "depth": ("depth",),
}

logger = logging.getLogger(__name__)


class Files:
    """Paths under one folder, packed so that 300,000 take a few megabytes."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self.folder = folder
        self.names = np.array([os.fsencode(name) for name in names])

    def __getitem__(self, index: int) -> Path:
        return self.folder / os.fsdecode(self.names[index])


@dataclass(frozen=True)
class Catalogue:
    """Example i is `clear[i]` with the files at the same place in the other lists."""

    clear: Files
    scenes: np.ndarray
    """A number for each example, the same for all that show one scene."""
    hazy: Files | None = None
    depth: Files | None = None
    negatives: tuple[Files, ...] = ()

    def __len__(self) -> int:
        return len(self.scenes)

    def fingerprint(self) -> int:
        """Tells data sets apart by their file names, wherever they are mounted."""
        lists = [files for files in (self.clear, self.hazy, self.depth, *self.negatives) if files is not None]
        return zlib.crc32(b"".join(files.names.tobytes() for files in lists))


def catalogue_pairs(root: Path, negative_folders: Sequence[Path] = ()) -> Catalogue:
    hazy_folder, clear_folder = _required_folder(root, "hazy"), _required_folder(root, "clear")
    hazy, all_clear = find_images(hazy_folder), find_images(clear_folder)
    clear = _partners(hazy_folder, hazy, clear_folder, all_clear, by_scene=True)
    if unused := sorted(set(all_clear) - set(clear)):
        logger.warning("Not used, since no hazy image pairs with them in %s: %s", clear_folder, name_a_few(unused))
    negatives = [Files(other, _partners(hazy_folder, hazy, other, find_images(other))) for other in negative_folders]
    return Catalogue(Files(clear_folder, clear), _number_scenes(clear), Files(hazy_folder, hazy), None, (*negatives,))


def catalogue_for_training(root: Path, negative_folders: Sequence[Path], needs_depth: bool) -> Catalogue:
    """Pairs if there is a hazy folder; otherwise clear images, for haze made on the fly."""
    clear_folder = _required_folder(root, "clear")
    if _find_folder(root, "hazy"):
        return catalogue_pairs(root, negative_folders)
    require(not negative_folders, f"data.negatives needs hazy images on disk, and {root} has no hazy folder")
    clear = find_images(clear_folder)
    depth = None
    if needs_depth:
        depth_folder = _find_folder(root, "depth")
        if depth_folder is None:
            raise InputError(
                f"{root} has neither a hazy nor a depth folder; to make haze without depth, set data.haze=varied"
            )
        depth = Files(depth_folder, _partners(clear_folder, clear, depth_folder, find_images(depth_folder)))
    return Catalogue(Files(clear_folder, clear), _number_scenes(clear), depth=depth)


def _subfolders(root: Path) -> list[Path]:
    return sorted(path for path in root.iterdir() if not is_stray(path.name) and path.is_dir())


def _find_folder(root: Path, role: str) -> Path | None:
    require(root.is_dir(), f"there is no folder {root}")
    found = [path for path in _subfolders(root) if path.name.casefold() in _FOLDER_NAMES[role]]
    require(len(found) < 2, f"{root} has more than one folder of {role} images: {name_a_few(found)}")
    return found[0] if found else None


def _required_folder(root: Path, role: str) -> Path:
    if folder := _find_folder(root, role):
        return folder
    deeper = [path for path in _subfolders(root) if _find_folder(path, role)]
    advice = f"; did you mean {' or '.join(map(str, deeper[:3]))}?" if deeper else ""
    raise InputError(f"{root} has no folder of {role} images (named {', '.join(_FOLDER_NAMES[role])}){advice}")


def _bare_path(name: str) -> str:
    return unicodedata.normalize("NFC", name.rpartition(".")[0]).casefold()


def _stem(name: str) -> str:
    return _bare_path(name).rpartition("/")[2]


def _scene_id(name: str) -> str:
    return _stem(name).partition("_")[0]


def _numbered_scene(name: str) -> str:
    """01_GT and 01_hazy are both scene 01, but IMG_1 and IMG_2 are two scenes."""
    return _scene_id(name) if _scene_id(name).isdecimal() else _bare_path(name)


def _partners(
    folder: Path, names: Sequence[str], other_folder: Path, others: Sequence[str], by_scene: bool = False
) -> list[str]:
    """For each name, the one file of `others` with its relative path, else its stem, else its scene id."""
    rules = [(_bare_path, _bare_path), (_stem, _stem)]
    rules += [(_scene_id, _stem), (_scene_id, _numbered_scene)] if by_scene else []
    partners, pending = [""] * len(names), list(range(len(names)))
    for key_of_name, key_of_other in rules:
        index = defaultdict(list)
        for other in others:
            index[key_of_other(other)].append(other)
        for place in pending:
            found = index.get(key_of_name(names[place]), [""])
            if len(found) > 1:
                raise InputError(
                    f"{folder / names[place]} has no single partner in {other_folder}: it could be {name_a_few(found)}"
                )
            partners[place] = found[0]
        pending = [place for place in pending if not partners[place]]
        if not pending:
            return partners
    raise InputError(f"no image in {other_folder} pairs with {name_a_few([folder / names[i] for i in pending])}")


def _number_scenes(clear: Sequence[str]) -> np.ndarray:
    # By name and not by file: RESIDE-6K stores 1400_1 and 1400_2 as two clear files of one scene.
    ids = {name: _numbered_scene(name) for name in set(clear)}
    numbers = {scene: number for number, scene in enumerate(sorted(set(ids.values())))}
    return np.array([numbers[ids[name]] for name in clear], np.int32)
