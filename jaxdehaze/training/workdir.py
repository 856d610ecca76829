"""A run's folder: who may write to it, and whether a command continues the run that is there."""

import dataclasses
import json
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import filelock

from jaxdehaze.configs.settings import Settings
from jaxdehaze.errors import InputError, require
from jaxdehaze.records import flatten, record_from_mapping
from jaxdehaze.storage import write_atomically
from jaxdehaze.weights.files import WORKDIR_WEIGHTS

FORMAT_VERSION = 1
CONFIG, CHECKPOINTS, METRICS, SAMPLES, EVENTS = "config.json", "checkpoints", "metrics.jsonl", "samples", "tensorboard"
BEST = "best.safetensors"

# These leave the weights as they would be. Data may move, so its file names stand in for its paths.
_FREE_TO_CHANGE = {
    *("data.root", "data.negatives", "data.test", "data.validation_images", "data.cache_gigabytes"),
    *("data.threads", "data.workers"),
    *("train.rematerialise", "train.log_every", "train.evaluate_every", "train.checkpoint_every"),
}


@contextmanager
def claimed(workdir: Path) -> Iterator[None]:
    """Holds the folder for this process, unless it has another's lock or files that a run would replace."""
    require(workdir.is_dir() or not workdir.exists(), f"the work directory {workdir} is a file")
    if (workdir / CONFIG).exists():
        _read_record(workdir)
    else:
        for name in (CHECKPOINTS, METRICS, SAMPLES, WORKDIR_WEIGHTS, BEST):
            require(not (workdir / name).exists(), f"{workdir} has {name} but no {CONFIG}; choose another --workdir")
    workdir.mkdir(parents=True, exist_ok=True)
    try:
        with filelock.FileLock(workdir / ".lock", blocking=False):
            for unfinished in workdir.glob(".*.partial"):
                unfinished.unlink()
            yield
    except filelock.Timeout:
        raise InputError(f"another process is training in {workdir}") from None


def record_run(workdir: Path, settings: Settings, data_fingerprint: int) -> None:
    record = {"format_version": FORMAT_VERSION, "data": data_fingerprint, "config": dataclasses.asdict(settings)}
    write_atomically(workdir / CONFIG, json.dumps(record, indent=2).encode() + b"\n")


def require_same_run(workdir: Path, settings: Settings, data_fingerprint: int) -> None:
    recorded, recorded_fingerprint = _read_record(workdir)
    before, now = flatten(dataclasses.asdict(recorded)), flatten(dataclasses.asdict(settings))
    changes = [
        f"{key} was {before[key]!r} and is now {now[key]!r}"
        for key in before
        if key in now and key not in _FREE_TO_CHANGE and before[key] != now[key]
    ]
    if recorded_fingerprint != data_fingerprint:
        changes.append(f"the files in {recorded.data.root}, or the scenes that data.test rules out, have changed")
    require(not changes, f"{workdir} holds a different run: {'; '.join(changes)}. Choose another --workdir")


def _read_record(workdir: Path) -> tuple[Settings, int]:
    try:
        record = json.loads((workdir / CONFIG).read_bytes())
        version = record["format_version"]
        require(version == FORMAT_VERSION, f"its format version is {version}; upgrade jaxdehaze")
        return record_from_mapping(Settings, record["config"]), record["data"]
    except (ValueError, KeyError, TypeError, AttributeError) as error:
        reason = error if isinstance(error, InputError) else "it is damaged, or another program's"
        raise InputError(f"cannot use {workdir / CONFIG}: {reason}") from None
