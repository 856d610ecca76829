"""Where in a download the images are."""

import logging
import os
import re
from collections.abc import Iterator
from pathlib import Path

from jaxdehaze.errors import InputError, name_a_few, require
from jaxdehaze.media.folders import is_stray, named_as_image

ROLES = {
    "hazy": ("hazy", "haze", "in", "input", "synthetic"),
    "clear": ("clear", "gt", "clear_images", "clean", "original", "target"),
    "depth": ("depth",),
}
_DEEPEST = 3

logger = logging.getLogger(__name__)


def _subfolders(root: Path) -> list[Path]:
    with os.scandir(root) as entries:
        return sorted(Path(entry.path) for entry in entries if not is_stray(entry.name) and entry.is_dir())


def role_folder(root: Path, role: str) -> Path | None:
    found = [path for path in _subfolders(root) if path.name.casefold() in ROLES[role]]
    require(len(found) < 2, f"{root} has more than one folder of {role} images: {name_a_few(found)}")
    return found[0] if found else None


def flat_names(root: Path, role: str) -> list[str]:
    """The images that say their role themselves, as NH-HAZE's 01_hazy.png and 01_GT.png do."""
    pattern = re.compile(rf".+_({'|'.join(ROLES[role])})\.\w+", re.IGNORECASE)
    return sorted(
        name for name in os.listdir(root) if pattern.fullmatch(name) and named_as_image(name) and not is_stray(name)
    )


def _holders(root: Path, depth: int = _DEEPEST) -> Iterator[Path]:
    """The folders at or under `root` that have clear images."""
    if role_folder(root, "clear") or (flat_names(root, "clear") and flat_names(root, "hazy")):
        yield root
    elif depth:
        for folder in _subfolders(root):
            yield from _holders(folder, depth - 1)


def has_clear_images(root: Path) -> bool:
    require(root.is_dir(), f"there is no folder {root}")
    return any(_holders(root))


def candidates(root: Path, split: str) -> list[Path]:
    """The folders that could be meant. One that is named for the other split cannot."""
    require(root.is_dir(), f"there is no folder {root}")
    other = {"train": "test", "test": "train"}.get(split)
    by_parts = {path: [part.casefold() for part in path.relative_to(root).parts] for path in _holders(root)}
    named = [path for path, parts in by_parts.items() if split in parts]
    return named or [path for path, parts in by_parts.items() if other not in parts]


def locate(root: Path, split: str) -> Path:
    """The one folder, at or under `root`, that holds the split's images."""
    if not has_clear_images(root):
        raise InputError(f"{root} has no folder of clear images (named {', '.join(ROLES['clear'])})")
    found = candidates(root, split)
    if len(found) != 1:
        problem = "several data sets" if found else f"no {split} split"
        raise InputError(
            f"{root} holds {problem}; did you mean {' or '.join(map(str, (found or [*_holders(root)])[:4]))}?"
        )
    if found[0] != root:
        logger.info("Using %s", found[0])
    return found[0]
