"""Paired data on disk, from clear photos."""

from pathlib import Path

import numpy as np

from jaxdehaze.data.catalogue import Catalogue, catalogue_scenes
from jaxdehaze.data.examples import read_scene
from jaxdehaze.data.haze import HazeStyle
from jaxdehaze.data.layouts import role_folder
from jaxdehaze.errors import require
from jaxdehaze.media.images import write_picture
from jaxdehaze.media.levels import from_unit, to_unit
from jaxdehaze.media.pictures import Picture


def catalogue_photos(folder: Path, depth: Path | None) -> Catalogue:
    """`folder` holds the photos themselves, or clear/ and perhaps depth/."""
    require(folder.is_dir(), f"there is no folder {folder}")
    if clear := role_folder(folder, "clear"):
        return catalogue_scenes(clear, depth or role_folder(folder, "depth"))
    require(not role_folder(folder, "depth"), f"{folder} has a depth folder, so its photos must be in one named clear")
    return catalogue_scenes(folder, depth)


def write_pairs(photos: Catalogue, index: int, style: HazeStyle, versions: int, seed: int, out: Path) -> None:
    """Both files are SCENE_NUMBER_STEM.png. Each version has a clear file, since camera haze changes the target too."""
    for version in range(1, versions + 1):
        rng = np.random.default_rng([seed, index, version])
        clear, distances = read_scene(photos, index, style, rng)
        name = f"{photos.scenes[index] + 1:04}_{index * versions + version}_{photos.clear[index].stem[:50]}.png"
        hazy, target = style.apply(to_unit(clear), distances, rng)
        for folder, image in (("clear", target), ("hazy", hazy)):
            write_picture(out / folder / name, Picture(from_unit(image, np.uint8)))
