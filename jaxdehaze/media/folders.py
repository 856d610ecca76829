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
    ".heic": "HEIF",
    ".heif": "HEIF",
}
VIDEO_FORMATS = {".mp4": "mp4", ".m4v": "mp4", ".mov": "mov", ".mkv": "matroska"}
CAMERA_RAW = {".arw", ".cr2", ".cr3", ".dng", ".nef", ".orf", ".raf", ".rw2"}

# Pictures too, so they must be reported as unreadable and not passed over like a text file.
_OTHER_PICTURES = {".gif", ".ppm", ".pgm", ".jp2", ".jxl"}
_SYSTEM_FOLDERS = {"__MACOSX", "@eaDir"}


def is_stray(name: str) -> bool:
    """Hidden files and what archivers and file servers leave behind."""
    return name.startswith(".") or name in _SYSTEM_FOLDERS


def suffix_of(name: str | Path) -> str:
    return os.path.splitext(name)[1].lower()


def is_video(name: str | Path) -> bool:
    return suffix_of(name) in VIDEO_FORMATS


def named_as_image(name: str) -> bool:
    return suffix_of(name) in FORMATS or suffix_of(name) in _OTHER_PICTURES


def find_files(folder: Path) -> list[str]:
    """The sorted, relative paths at any depth, without strays. Strings, since a data set can hold 300,000."""
    require(folder.is_dir(), f"there is no folder {folder}")

    def walk(path: str, prefix: str, ancestors: frozenset[str]) -> Iterator[str]:
        real_path = os.path.realpath(path)
        if real_path in ancestors:  # a link back up the tree
            return
        with os.scandir(path) as entries:
            for entry in entries:
                if is_stray(entry.name):
                    continue
                if entry.is_dir():
                    yield from walk(entry.path, f"{prefix}{entry.name}/", ancestors | {real_path})
                else:
                    yield prefix + entry.name

    return sorted(walk(str(folder), "", frozenset()))


def find_images(folder: Path) -> list[str]:
    images = list(filter(named_as_image, find_files(folder)))
    require(images, f"there are no images in {folder}")
    return images
