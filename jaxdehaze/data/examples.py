"""One example, whole or as an augmented crop."""

from pathlib import Path

import numpy as np

from jaxdehaze.configs.settings import DataSettings
from jaxdehaze.data.augmentation import View, random_view, retouch, splice
from jaxdehaze.data.cache import PixelCache
from jaxdehaze.data.catalogue import Catalogue
from jaxdehaze.data.fields import invent_distances
from jaxdehaze.data.haze import HazeStyle
from jaxdehaze.data.pairs import align_clear, has_white_border, read_8_bit, require_same_size, without_border
from jaxdehaze.errors import require
from jaxdehaze.media.images import read_picture
from jaxdehaze.media.levels import from_unit, to_unit

Example = dict[str, np.ndarray]
"""uint8 images: `clear` and `hazy` [H, W, 3], and `negatives` [folders, H, W, 3]."""


def _read_depth(path: Path) -> np.ndarray:
    rgb = read_picture(path).rgb
    require(np.ptp(rgb[::8, ::8], axis=-1).max() <= 2, f"{path} is in colour, but a depth map must be grey")
    return rgb[..., 0]


def read_scene(
    catalogue: Catalogue, index: int, style: HazeStyle, rng: np.random.Generator, cache: PixelCache | None = None
) -> list[np.ndarray]:
    """Clear, then distances."""
    read = cache.read if cache else lambda path, decode: decode(path)
    clear = read(catalogue.clear[index], read_8_bit)
    trim: View = without_border if has_white_border(clear) else lambda image: image
    if catalogue.depth is None:
        return [trim(clear), invent_distances(trim(clear).shape[:2], rng)]
    depth = read(catalogue.depth[index], _read_depth)
    require_same_size(depth, catalogue.depth[index], clear, catalogue.clear[index])
    return [trim(clear), style.distances(trim(depth))]


class ExampleReader:
    def __init__(self, catalogue: Catalogue, style: HazeStyle, settings: DataSettings, cache: PixelCache) -> None:
        self._catalogue, self._style, self._settings, self._cache = catalogue, style, settings, cache

    def whole(self, index: int, rng: np.random.Generator) -> Example:
        return self._example(self._read(index, rng), 0, rng)

    def crop(self, index: int, rng: np.random.Generator, beside: int | None = None) -> Example:
        """Spliced with the example `beside`, if that is given. Made haze is the same on both sides."""
        # Cropping comes before hazing, so that only the pixels that are used cost anything.
        layers = self._read_crop(index, rng)
        if beside is not None:
            layers = splice(layers, self._read_crop(beside, rng), rng)
        if self._settings.recolour:
            order = rng.permutation(3)
            layers = [layer[..., order] if layer.ndim == 3 else layer for layer in layers]
        return self._example(layers, self._settings.retouch, rng)

    def _read(self, index: int, rng: np.random.Generator) -> list[np.ndarray]:
        if self._catalogue.hazy is None:
            return read_scene(self._catalogue, index, self._style, rng, self._cache)
        return self._read_pair(index)

    def _read_crop(self, index: int, rng: np.random.Generator) -> list[np.ndarray]:
        layers = self._read(index, rng)
        return list(map(random_view(layers[0].shape[:2], self._settings, rng), layers))

    def _example(self, layers: list[np.ndarray], retouching: float, rng: np.random.Generator) -> Example:
        if self._catalogue.hazy is None:
            scene = retouch(layers[0], retouching, rng) if retouching else to_unit(layers[0])
            layers = [from_unit(image, np.uint8) for image in reversed(self._style.apply(scene, layers[1], rng))]
        clear, hazy, *negatives = layers
        return {"clear": clear, "hazy": hazy, "negatives": np.array(negatives, np.uint8).reshape(-1, *clear.shape)}

    def _read_pair(self, index: int) -> list[np.ndarray]:
        """Clear, hazy, then each folder's negative."""
        catalogue = self._catalogue
        assert catalogue.hazy is not None
        paths = [files[index] for files in (catalogue.clear, catalogue.hazy, *catalogue.negatives)]
        clear, hazy, *negatives = (self._cache.read(path, read_8_bit) for path in paths)
        for negative, path in zip(negatives, paths[2:], strict=True):
            require_same_size(negative, path, hazy, paths[1])
        return [align_clear(clear, paths[0], hazy, paths[1]), hazy, *negatives]
