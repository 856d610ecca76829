"""`jaxdehaze negatives`."""

import argparse
import hashlib
import logging
import os
import shlex
from pathlib import Path

from jaxdehaze.choices import MODELS, SHIPPED_MODELS
from jaxdehaze.cli.batch import for_each_file
from jaxdehaze.data.catalogue import Files, catalogue_pairs
from jaxdehaze.data.roots import resolve_root
from jaxdehaze.errors import require
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.inference.files import dehaze_file
from jaxdehaze.inference.loading import load
from jaxdehaze.inference.plan import Job
from jaxdehaze.media.folders import FORMATS, is_stray
from jaxdehaze.storage import write_atomically
from jaxdehaze.weights.files import WORKDIR_WEIGHTS, locate_weights

_MARK = ".made-by"

logger = logging.getLogger(__name__)


def execute(arguments: argparse.Namespace) -> None:
    pairs, out = catalogue_pairs(resolve_root(arguments.data), split=arguments.split), arguments.out
    assert pairs.hazy is not None
    for source in (pairs.hazy.folder.resolve(), pairs.clear.folder.resolve()):
        require(not out.resolve().is_relative_to(source), f"{out} is among the images in {source}; choose another")
    folders = {model: out / _short_name(model) for model in arguments.model}
    distinct = {folder.name.casefold() for folder in folders.values()}
    require(len(distinct) == len(folders), "two of the models have the same name, and would share a folder; rename one")
    dehazers = {model: load(model, arguments.precision) for model in folders}
    marks = {model: f"{_identity(model)} {pairs.fingerprint()} {arguments.format}\n".encode() for model in folders}
    for model, folder in folders.items():
        _require_ours(folder, marks[model])
    for model, folder in folders.items():
        write_atomically(folder / _MARK, marks[model])
        _fill(folder, dehazers[model], pairs.hazy, f".{arguments.format}")
    logger.info("Train with %s", shlex.quote(f"--config.data.negatives={','.join(map(str, folders.values()))}"))


def _short_name(model: str) -> str:
    path = Path(model).resolve()
    name = path.parent.name if path.name == WORKDIR_WEIGHTS else path.name.removesuffix(".safetensors")
    return name.replace(",", "_")  # commas separate the folders in data.negatives


def _identity(model: str) -> str:
    if model in MODELS and model not in SHIPPED_MODELS:
        return model
    return hashlib.sha256(locate_weights(model).read_bytes()).hexdigest()


def _require_ours(folder: Path, mark: bytes) -> None:
    """Resuming must not mix two models' outputs."""
    if folder.exists() and not all(map(is_stray, os.listdir(folder))):
        same = (folder / _MARK).is_file() and (folder / _MARK).read_bytes() == mark
        require(same, f"{folder} holds files from another model, data set or format; choose another --out")


def _fill(folder: Path, dehazer: Dehazer, hazy: Files, suffix: str) -> None:
    jobs = [Job(path, folder / path.relative_to(hazy.folder).with_suffix(suffix), FORMATS[suffix]) for path in hazy]
    require(len({job.target for job in jobs}) == len(jobs), f"two images in {hazy.folder} differ only in their suffix")
    pending = [job for job in jobs if not job.target.exists()]
    logger.info("%s: %d to make, %d already there", folder, len(pending), len(jobs) - len(pending))
    for_each_file(lambda job: dehaze_file(dehazer, job), pending, folder)
