"""From what a user calls their data to a folder."""

from pathlib import Path

from jaxdehaze.configs.settings import DEMO_DATA
from jaxdehaze.data import tfds_source


def resolve_root(source: str) -> Path:
    if source == DEMO_DATA:
        return Path(__file__).with_name("demo")
    return tfds_source.unpacked(source) if source.startswith(tfds_source.PREFIX) else Path(source).expanduser()
