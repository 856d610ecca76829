"""`jaxdehaze info`."""

import argparse
import platform
from collections import Counter
from importlib import metadata, util

import jax

from jaxdehaze.choices import DEFAULT_MODEL, MODELS
from jaxdehaze.storage import cache_folder

_EXTRAS = {"heic": "pillow_heif", "video": "av", "ui": "gradio", "tfds": "tensorflow_datasets", "gcs": "gcsfs"}


def execute(arguments: argparse.Namespace) -> None:
    versions = [f"{name} {metadata.version(name)}" for name in ("jaxdehaze", "jax", "jaxlib", "flax")]
    devices = Counter(device.device_kind for device in jax.devices())
    print(f"Versions  {', '.join(versions)}, Python {platform.python_version()}")
    print(f"Devices   {', '.join(f'{count} × {kind}' for kind, count in devices.items())}")
    print(f"Extras    {', '.join(extra for extra, module in _EXTRAS.items() if util.find_spec(module)) or 'none'}")
    print(f"Cache     {cache_folder()}\nModels")
    for name, purpose in MODELS.items():
        print(f"  {name:<8}{purpose}{' (the default)' if name == DEFAULT_MODEL else ''}")
