"""Checkpoints. Orbax's API moves, so no other module imports it."""

import logging
import shutil
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import jax
import numpy as np
import orbax.checkpoint as ocp

from jaxdehaze.errors import InputError
from jaxdehaze.training.state import TrainState

_KEPT = 3
_SPARE_BYTES = 1 << 20


def _checksum(state: TrainState) -> np.ndarray:
    """Orbax does not notice a flipped bit in an array."""
    return np.array([zlib.crc32(np.ascontiguousarray(leaf).data) for leaf in jax.tree.leaves(state)], np.uint32)


@contextmanager
def _without_orbax_tracebacks() -> Iterator[None]:
    """It logs each error with a traceback before raising it."""
    previous = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        yield
    finally:
        logging.disable(previous)


class Checkpoints:
    """States in host memory, written by one process, so that any number of devices or processes can resume them.

    A checkpoint appears whole or not at all, and an old one goes only once the new one is there.
    """

    def __init__(self, folder: Path) -> None:
        self._folder = folder.resolve()
        self._folder.mkdir(exist_ok=True)
        for unfinished in self._folder.glob("*.orbax-checkpoint-tmp*"):
            shutil.rmtree(unfinished)
        alone = ocp.options.MultiprocessingOptions(active_processes={0})
        handler = ocp.StandardCheckpointHandler(multiprocessing_options=alone)
        self._orbax = ocp.Checkpointer(handler, multiprocessing_options=alone)

    def steps(self) -> list[int]:
        return sorted(int(path.name) for path in self._folder.iterdir() if path.name.isdecimal())

    def save(self, state: TrainState) -> None:
        path = self._folder / str(state.step)
        if path.exists():
            return
        try:
            with _without_orbax_tracebacks():
                self._orbax.save(path, {"state": state, "checksum": _checksum(state)})
        except Exception as error:  # Orbax and TensorStore raise bare Exceptions and ValueErrors
            needed = sum(leaf.nbytes for leaf in jax.tree.leaves(state)) + _SPARE_BYTES
            reason = "the disk is full" if shutil.disk_usage(self._folder).free < needed else str(error)[:200]
            raise OSError(f"cannot save {path}: {reason}. Earlier checkpoints are intact") from None
        for step in self.steps()[:-_KEPT]:
            # Renamed first, so that a kill cannot leave half a checkpoint under a valid name.
            shutil.rmtree((self._folder / str(step)).rename(self._folder / f"{step}.orbax-checkpoint-tmp"))

    def restore(self, like: TrainState) -> TrainState:
        """The latest checkpoint."""
        path = self._folder / str(self.steps()[-1])
        try:
            with _without_orbax_tracebacks():
                stored = self._orbax.restore(path, {"state": like, "checksum": _checksum(like)})
            intact = np.array_equal(stored["checksum"], _checksum(stored["state"]))
        except Exception:
            intact = False
        if not intact:
            raise InputError(f"the checkpoint {path} is damaged; move it away to resume from the one before")
        return stored["state"]
