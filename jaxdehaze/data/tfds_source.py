"""A prepared tensorflow-datasets set as a paired folder, unpacked once into the cache."""

import hashlib
import importlib.util
import logging
import os
import shutil
from pathlib import Path
from typing import Any

import filelock
from tqdm import tqdm

from jaxdehaze.data.layouts import ROLES
from jaxdehaze.errors import InputError, install_advice, require
from jaxdehaze.storage import cache_folder

PREFIX = "tfds:"

logger = logging.getLogger(__name__)


def unpacked(source: str) -> Path:
    """`source` is tfds:NAME or tfds:FOLDER. Its train and test splits become folders of those names."""
    require(importlib.util.find_spec("tensorflow_datasets"), f"{source} {install_advice('tfds')}")
    try:
        builder = _builder(source.removeprefix(PREFIX))
        identity = hashlib.sha256((os.path.abspath(builder.data_dir) + builder.info.as_json).encode())
        for shard in sorted(builder.data_path.iterdir()):  # a set that was prepared again is another set
            identity.update(str(shard.stat().mtime).encode())
        folder = cache_folder() / "tfds" / identity.hexdigest()[:16] / builder.name
        folder.parent.mkdir(parents=True, exist_ok=True)
        with filelock.FileLock(folder.parent / ".lock"):
            if not folder.exists():
                logger.info("Unpacking %s into %s", source, folder)
                partial = folder.with_name(".partial")
                shutil.rmtree(partial, ignore_errors=True)
                _unpack(builder, partial)
                partial.rename(folder)
        return folder
    except Exception as error:  # TFDS raises many types, with pages of text
        raise InputError(f"cannot use {source}: {str(error).strip().partition(chr(10))[0]}") from None


def _builder(name: str) -> Any:
    import tensorflow_datasets as tfds

    path = Path(name).expanduser()
    if path.is_dir():
        return tfds.builder_from_directory(path)
    return tfds.core.read_only_builder.builder_from_files(name)  # from disk alone: nothing is downloaded


def _unpack(builder: Any, folder: Path) -> None:
    import tensorflow_datasets as tfds

    images = [name for name, feature in builder.info.features.items() if isinstance(feature, tfds.features.Image)]
    keys = {}
    for role in ("hazy", "clear"):
        found = [name for name in images if name.casefold().removesuffix("_image") in ROLES[role]]
        require(len(found) == 1, f"it needs one image named {', '.join(ROLES[role])}, and has {', '.join(images)}")
        keys[role] = found[0]
    require("array_record" in str(builder.info.file_format).lower(), "prepare it with file_format='array_record'")
    parser = tfds.core.example_parser.ExampleParserNp(builder.info.features.get_serialized_info())
    splits = list(builder.info.splits)
    for split in splits if len(splits) == 1 else [name for name in splits if name in ("train", "test")]:
        target, scenes = folder / split if len(splits) > 1 else folder, dict[bytes, int]()
        for role in keys:
            (target / role).mkdir(parents=True)
        records = builder.as_data_source(split, deserialize_method=tfds.decode.DeserializeMethod.RAW_BYTES)
        for index in tqdm(range(len(records)), unit="pair", leave=False, disable=None):
            record = parser.parse_example(records[index])  # the images stay encoded
            hazy, clear = record[keys["hazy"]], record[keys["clear"]]
            digest = hashlib.sha256(clear).digest()
            if digest not in scenes:
                scenes[digest] = len(scenes)
                (target / "clear" / f"{scenes[digest]}.png").write_bytes(clear)  # content decides the format
            (target / "hazy" / f"{scenes[digest]}_{index}.png").write_bytes(hazy)
