"""`jaxdehaze synth`."""

import argparse
import logging
import os

from jaxdehaze.cli.batch import for_each_file
from jaxdehaze.data.haze import HAZE_STYLES
from jaxdehaze.data.synthesis import catalogue_photos, write_pairs
from jaxdehaze.errors import require, require_choice
from jaxdehaze.media.folders import is_stray

_MOST_VERSIONS = 1000

logger = logging.getLogger(__name__)


def execute(arguments: argparse.Namespace) -> None:
    out, versions = arguments.out, arguments.versions
    require(1 <= versions <= _MOST_VERSIONS, f"--versions must lie between 1 and {_MOST_VERSIONS}")
    require(arguments.seed >= 0, "--seed cannot be negative")
    require_choice("--haze", arguments.haze, HAZE_STYLES)
    photos = catalogue_photos(arguments.photos, arguments.depth)
    empty = not out.exists() or (out.is_dir() and all(map(is_stray, os.listdir(out))))
    require(empty, f"{out} is not an empty folder, and pairs from two runs must not mix; choose another")
    style = HAZE_STYLES[arguments.haze]
    for_each_file(
        lambda index: write_pairs(photos, index, style, versions, arguments.seed, out), range(len(photos)), out
    )
    depth = "their depth maps" if photos.depth else "invented depth"
    logger.info("Wrote %d pairs to %s, from %d photos and %s", versions * len(photos), out, len(photos), depth)
