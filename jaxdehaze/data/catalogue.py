"""Which files belong together, in folders as the data sets ship them."""

import logging
import os
import re
import unicodedata
import zlib
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxdehaze.data.layouts import ROLES, candidates, flat_names, locate, role_folder
from jaxdehaze.errors import InputError, name_a_few, require
from jaxdehaze.media.folders import find_images

logger = logging.getLogger(__name__)


class Files:
    """Paths under one folder, packed so that 300,000 take a few megabytes."""

    def __init__(self, folder: Path, names: Iterable[str]) -> None:
        self.folder = folder
        self.names = np.array([os.fsencode(name) for name in names])

    def __getitem__(self, index: int) -> Path:
        return self.folder / os.fsdecode(self.names[index])

    def __iter__(self) -> Iterator[Path]:
        return map(self.__getitem__, range(len(self.names)))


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

    def clear_of_each_scene(self) -> list[Path]:
        """In the order of the scenes' numbers."""
        return [self.clear[index] for index in np.unique(self.scenes, return_index=True)[1].tolist()]

    def fingerprint(self) -> int:
        """Tells data sets apart by their file names, wherever they are mounted."""
        lists = [files for files in (self.clear, self.hazy, self.depth, *self.negatives) if files is not None]
        return zlib.crc32(b"".join(files.names.tobytes() for files in lists))


def catalogue_pairs(root: Path, negative_folders: Sequence[Path] = (), split: str = "all") -> Catalogue:
    folder = locate(root, split)
    (hazy_folder, hazy), (clear_folder, all_clear) = _images(folder, "hazy"), _images(folder, "clear")
    clear = _partners(hazy_folder, hazy, clear_folder, all_clear, by_scene=True)
    if unused := sorted(set(all_clear) - set(clear)):
        logger.warning("Not used, since no hazy image pairs with them in %s: %s", clear_folder, name_a_few(unused))
    if split != "all" and (test := _usual_test_scenes(folder, hazy)):
        kept = [place for place, name in enumerate(hazy) if (int(_scene_id(name)) in test) == (split == "test")]
        hazy, clear = [hazy[place] for place in kept], [clear[place] for place in kept]
        logger.info("Using the usual %s split of %s: pairs %d–%d are its test set", split, folder, test[0], test[-1])
    files = Files(hazy_folder, hazy)
    negatives = tuple(outputs_for(files, other) for other in negative_folders)
    return Catalogue(Files(clear_folder, clear), _number_scenes(clear), files, None, negatives)


def usual_test_set(root: Path) -> Catalogue | None:
    """The test split, if the download has one apart from its training split."""
    train, test = candidates(root, "train"), candidates(root, "test")
    if len(test) != 1 or not (role_folder(test[0], "hazy") or flat_names(test[0], "hazy")):
        return None
    apart = test != train or _usual_test_scenes(test[0], _images(test[0], "hazy")[1])
    return catalogue_pairs(root, split="test") if apart else None


def catalogue_for_training(
    root: Path, negative_folders: Sequence[Path], needs_depth: bool, split: str = "train"
) -> Catalogue:
    """Pairs if there are hazy images; otherwise clear images, for haze made on the fly."""
    folder = locate(root, split)
    clear_folder = role_folder(folder, "clear")
    if clear_folder is None or role_folder(folder, "hazy"):
        return catalogue_pairs(folder, negative_folders, split)
    require(not negative_folders, f"data.negatives needs hazy images on disk, and {folder} has no hazy folder")
    depth_folder = role_folder(folder, "depth") if needs_depth else None
    require(
        depth_folder or not needs_depth,
        f"{folder} has neither a hazy nor a depth folder; to make haze without depth, set data.haze=varied",
    )
    return catalogue_scenes(clear_folder, depth_folder)


def catalogue_scenes(clear_folder: Path, depth_folder: Path | None) -> Catalogue:
    clear = find_images(clear_folder)
    files = Files(clear_folder, clear)
    return Catalogue(files, _number_scenes(clear), depth=outputs_for(files, depth_folder) if depth_folder else None)


def outputs_for(sources: Files, folder: Path) -> Files:
    """For each source, the image in `folder` that is named after it."""
    return Files(folder, _partners(sources.folder, list(map(os.fsdecode, sources.names)), folder, find_images(folder)))


def _images(root: Path, role: str) -> tuple[Path, list[str]]:
    if not role_folder(root, "clear"):
        return root, flat_names(root, role)
    folder = role_folder(root, role)
    if folder is None:
        raise InputError(f"{root} has no folder of {role} images (named {', '.join(ROLES[role])})")
    return folder, find_images(folder)


def _usual_test_scenes(folder: Path, hazy: Sequence[str]) -> range | None:
    """NTIRE's sets come in one piece, and papers test on their last five pairs."""
    if len(hazy) not in (25, 55) or {_scene_id(name).lstrip("0") for name in hazy} != {
        *map(str, range(1, len(hazy) + 1))
    }:
        return None
    place = re.sub("[^a-z/]", "", "/".join(folder.resolve().parts[-3:]).casefold())
    named_as_ntire = len(hazy) == 55 and all(_stem(name).endswith("_hazy") for name in hazy)
    return range(len(hazy) - 4, len(hazy) + 1) if named_as_ntire or re.search("nhhaze|densehaze", place) else None


def _bare_path(name: str) -> str:
    return unicodedata.normalize("NFC", name.rpartition(".")[0]).casefold()


def _stem(name: str) -> str:
    return _bare_path(name).rpartition("/")[2]


def _scene_id(name: str) -> str:
    return _stem(name).partition("_")[0]


def _without_role(name: str) -> str:
    """park_a_hazy and park_a_GT are both park_a."""
    rest, _, last = _stem(name).rpartition("_")
    return rest if last in ROLES["hazy"] or last in ROLES["clear"] else _stem(name)


def _numbered_scene(name: str) -> str:
    """01_GT and 01_hazy are both scene 01, but IMG_1 and IMG_2 are two scenes."""
    return _scene_id(name) if _scene_id(name).isdecimal() else _bare_path(name)


def _partners(
    folder: Path, names: Sequence[str], other_folder: Path, others: Sequence[str], by_scene: bool = False
) -> list[str]:
    """For each name, the one file of `others` with its relative path, else its stem, else its scene id."""
    rules = [(_bare_path, _bare_path), (_stem, _stem)]
    if by_scene:
        rules += [(_without_role, _without_role), (_scene_id, _stem), (_scene_id, _numbered_scene)]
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
