"""Finding the images in a folder."""

import os
from collections.abc import Iterator
from pathlib import Path

from jaxdehaze.errors import require

FORMATS = {
    ".jpg": "JPEG",
    ".jpeg": "JPEG",
    ".jfif": "JPEG",
    ".png": "PNG",
    ".tif": "TIFF",
    ".tiff": "TIFF",
    ".webp": "WEBP",
    ".bmp": "BMP",
    ".avif": "AVIF",
}

# Pictures too, so they must be reported as unreadable and not passed over like a text file.
_OTHER_PICTURES = {".heic", ".heif", ".gif", ".ppm", ".pgm", ".jp2", ".jxl"}
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir"}


def is_stray(name: str) -> bool:
    """Hidden files and what archivers and file servers leave behind."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def find_images(folder: Path) -> list[str]:
    """The sorted, relative paths of the images at any depth. Strings, since a data set can hold 300,000."""
    require(folder.is_dir(), f"there is no folder {folder}")

    def walk(path: str, prefix: str, ancestors: frozenset[str]) -> Iterator[str]:
        real_path = os.path.realpath(path)
        if real_path in ancestors:  # a link back up the tree
            return
        with os.scandir(path) as entries:
            for entry in entries:
                if is_stray(entry.name):
                    continue
                suffix = os.path.splitext(entry.name)[1].lower()
                if entry.is_dir():
                    yield from walk(entry.path, f"{prefix}{entry.name}/", ancestors | {real_path})
                elif suffix in FORMATS or suffix in _OTHER_PICTURES:
                    yield prefix + entry.name

    images = sorted(walk(str(folder), "", frozenset()))
    require(images, f"there are no images in {folder}")
    return images
