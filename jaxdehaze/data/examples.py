"""One example, whole or as an augmented crop."""

from collections.abc import Callable
from pathlib import Path

import numpy as np
from PIL import Image

from jaxdehaze.configs.settings import DataSettings
from jaxdehaze.data.cache import PixelCache
from jaxdehaze.data.catalogue import Catalogue
from jaxdehaze.data.haze import HAZE_STYLES, invent_distances
from jaxdehaze.data.pairs import align_clear, has_white_border, read_rgb, require_same_size, without_border
from jaxdehaze.errors import require
from jaxdehaze.media.images import read_picture
from jaxdehaze.media.levels import from_unit, to_unit

Example = dict[str, np.ndarray]
"""uint8 images: `clear` and `hazy` [H, W, 3], and `negatives` [folders, H, W, 3]."""

View = Callable[[np.ndarray], np.ndarray]


def _read_8_bit(path: Path) -> np.ndarray:
    rgb = read_rgb(path)
    return rgb if rgb.dtype == np.uint8 else from_unit(to_unit(rgb), np.uint8)


def _read_depth(path: Path) -> np.ndarray:
    rgb = read_picture(path).rgb
    require(np.ptp(rgb[::8, ::8], axis=-1).max() <= 2, f"{path} is in colour, but a depth map must be grey")
    return rgb[..., 0]


class ExampleReader:
    def __init__(self, catalogue: Catalogue, settings: DataSettings) -> None:
        self._catalogue, self._settings = catalogue, settings
        self._style = HAZE_STYLES[settings.haze]
        self._cache = PixelCache(settings.cache_gigabytes)

    def whole(self, index: int, rng: np.random.Generator) -> Example:
        return self._example(index, rng, augment=False)

    def crop(self, index: int, rng: np.random.Generator) -> Example:
        return self._example(index, rng, augment=True)

    def _example(self, index: int, rng: np.random.Generator, augment: bool) -> Example:
        paired = self._catalogue.hazy is not None
        layers = self._read_pair(index) if paired else self._read_scene(index, rng)
        if augment:
            # Cropping comes before hazing, so that only the pixels that are used cost anything.
            layers = list(map(self._random_view(layers[0].shape[:2], rng), layers))
        if augment and self._settings.recolour:
            order = rng.permutation(3)
            layers = [layer[..., order] if layer.ndim == 3 else layer for layer in layers]
        clear, source, *negatives = layers
        hazy = source if paired else from_unit(self._style.apply(to_unit(clear), source, rng), np.uint8)
        return {"clear": clear, "hazy": hazy, "negatives": np.array(negatives, np.uint8).reshape(-1, *clear.shape)}

    def _read_pair(self, index: int) -> list[np.ndarray]:
        """Clear, hazy, then each folder's negative."""
        catalogue = self._catalogue
        assert catalogue.hazy is not None
        paths = [files[index] for files in (catalogue.clear, catalogue.hazy, *catalogue.negatives)]
        clear, hazy, *negatives = (self._cache.read(path, _read_8_bit) for path in paths)
        for negative, path in zip(negatives, paths[2:], strict=True):
            require_same_size(negative, path, hazy, paths[1])
        return [align_clear(clear, paths[0], hazy, paths[1]), hazy, *negatives]

    def _read_scene(self, index: int, rng: np.random.Generator) -> list[np.ndarray]:
        """Clear, then distances."""
        catalogue = self._catalogue
        clear = self._cache.read(catalogue.clear[index], _read_8_bit)
        trim: View = without_border if has_white_border(clear) else np.asarray
        if catalogue.depth is None:
            return [trim(clear), invent_distances(trim(clear).shape[:2], rng)]
        depth = self._cache.read(catalogue.depth[index], _read_depth)
        require_same_size(depth, catalogue.depth[index], clear, catalogue.clear[index])
        return [trim(clear), self._style.distances(trim(depth))]

    def _random_view(self, size: tuple[int, ...], rng: np.random.Generator) -> View:
        """A crop, flip and quarter turn to share among all images of an example."""
        crop, (height, width) = self._settings.crop, size
        side = max(crop, min(round(crop * rng.uniform(1, self._settings.zoom_out)), height, width))
        top, left = rng.integers(max(height - side, 0) + 1), rng.integers(max(width - side, 0) + 1)
        flip, turns = rng.choice((1, -1)), int(rng.integers(4))

        def view(image: np.ndarray) -> np.ndarray:
            image = image[top : top + side, left : left + side]
            if min(height, width) < side:
                missing = [(0, side - length) for length in image.shape[:2]]
                image = np.pad(image, missing + [(0, 0)] * (image.ndim - 2), mode="symmetric")
            if side > crop:
                image = np.asarray(Image.fromarray(image).resize((crop, crop), Image.Resampling.BOX))
            return np.rot90(image[:, ::flip], turns)

        return view
