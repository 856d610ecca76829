"""A tensorflow-datasets builder for paired folders. It needs no TensorFlow."""

import os
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import tensorflow_datasets as tfds

from jaxdehaze.data.catalogue import Catalogue, catalogue_pairs, usual_test_set
from jaxdehaze.data.pairs import align_clear, read_8_bit
from jaxdehaze.media.images import encode_picture
from jaxdehaze.media.pictures import Picture


class PairedFolder(tfds.core.GeneratorBasedBuilder):
    """`PairedFolder(root, data_dir=DIR).download_and_prepare()` writes DIR/paired_folder/NAME, after the root's name.

    A download with a test split gives `train` and `test`; any other gives `train` alone.
    """

    VERSION = tfds.core.Version("1.0.0")

    def __init__(self, root: str | os.PathLike[str], name: str | None = None, **options: Any) -> None:
        self._root = Path(root).expanduser().resolve()
        config = tfds.core.BuilderConfig(name=name or self._root.name)
        super().__init__(config=config, file_format="array_record", **options)

    def _info(self) -> tfds.core.DatasetInfo:
        features = {"name": tfds.features.Text(), "hazy": tfds.features.Image(), "clear": tfds.features.Image()}
        return tfds.core.DatasetInfo(builder=self, features=tfds.features.FeaturesDict(features))

    def _split_generators(self, dl_manager: Any) -> dict[str, Iterator[Any]]:
        splits = {"train": catalogue_pairs(self._root, split="train"), "test": usual_test_set(self._root)}
        return {split: self._generate_examples(pairs) for split, pairs in splits.items() if pairs}

    def _generate_examples(self, pairs: Catalogue) -> Iterator[tuple[int, dict[str, Any]]]:
        assert pairs.hazy is not None
        for index in range(len(pairs)):
            hazy_path, clear_path = pairs.hazy[index], pairs.clear[index]
            hazy = read_8_bit(hazy_path)
            clear = align_clear(read_8_bit(clear_path), clear_path, hazy, hazy_path)
            name = hazy_path.name.encode(errors="replace").decode()
            yield index, {"name": name, "hazy": _encoded(hazy), "clear": _encoded(clear)}


def _encoded(pixels: np.ndarray) -> bytes:
    # TFDS would call TensorFlow to encode an array.
    return encode_picture(Picture(pixels), "PNG")
