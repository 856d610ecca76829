"""All that the leading process reads from and writes to the work directory."""

import logging
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, closing, contextmanager
from pathlib import Path
from typing import Any

import numpy as np

from jaxdehaze.configs.settings import Settings
from jaxdehaze.errors import require
from jaxdehaze.models import Network
from jaxdehaze.storage import is_bucket
from jaxdehaze.training.bucket import Bucket, mirrored
from jaxdehaze.training.checkpoints import Checkpoints
from jaxdehaze.training.journal import Journal
from jaxdehaze.training.state import TrainState, from_vector
from jaxdehaze.training.workdir import BEST, CHECKPOINTS, claimed, record_run, require_same_run
from jaxdehaze.weights.files import WORKDIR_WEIGHTS, read_origin, save_weights

logger = logging.getLogger(__name__)


class Archive:
    def __init__(self, folder: Path, bucket: Bucket | None, network: Network, origin: Mapping[str, Any]) -> None:
        self._folder, self._bucket, self._network, self._origin = folder, bucket, network, origin

    def resume(self, start: TrainState, settings: Settings, fingerprint: int) -> TrainState:
        """The latest state of this same run, or else `start`."""
        folder = self._folder
        if any((folder / CHECKPOINTS).glob("[0-9]*")) or any(folder.glob("*.safetensors")):
            require_same_run(folder, settings, fingerprint)
        record_run(folder, settings, fingerprint)
        self._checkpoints = Checkpoints(folder / CHECKPOINTS)
        if self._checkpoints.steps():
            start = self._checkpoints.restore(start)
            logger.info("Resuming from step %d of %d", start.step, settings.train.steps)
        else:
            require(
                not (folder / WORKDIR_WEIGHTS).exists(),
                f"{folder} holds a model but no checkpoint to resume from; choose another --workdir",
            )
        self._best_psnr = read_origin(folder / BEST)["validation_psnr"] if (folder / BEST).exists() else -np.inf
        self.journal = Journal(folder, int(start.step))
        if self._bucket:
            self._bucket.send()
        return start

    def save(self, state: TrainState) -> None:
        self._checkpoints.save(state)
        self._export(WORKDIR_WEIGHTS, state)
        if self._bucket:
            self._bucket.send()

    def keep_if_best(self, state: TrainState, psnr: float) -> None:
        if psnr > self._best_psnr:
            self._export(BEST, state, validation_psnr=psnr)
            self._best_psnr = psnr

    def _export(self, name: str, state: TrainState, **facts: float) -> None:
        origin = {**self._origin, "steps": int(state.step), **facts}
        save_weights(self._folder / name, from_vector(self._network, state.average), origin)


@contextmanager
def open_archive(
    workdir: str, network: Network, origin: Mapping[str, Any], start: TrainState, settings: Settings, fingerprint: int
) -> Iterator[tuple[Archive, TrainState]]:
    with ExitStack() as stack:
        bucket = stack.enter_context(mirrored(workdir)) if is_bucket(workdir) else None
        folder = bucket.local if bucket else Path(workdir).expanduser()
        stack.enter_context(claimed(folder))
        archive = Archive(folder, bucket, network, origin)
        state = archive.resume(start, settings, fingerprint)
        stack.enter_context(closing(archive.journal))
        yield archive, state
