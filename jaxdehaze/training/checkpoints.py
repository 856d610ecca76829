"""Checkpoints. Orbax's API moves, so no other module imports it."""

from pathlib import Path

import jax
import orbax.checkpoint as ocp

from jaxdehaze.errors import InputError
from jaxdehaze.training.state import TrainState

_KEPT = 3


class Checkpoints:
    """A checkpoint appears whole or not at all, and an old one goes only once the new one is there."""

    def __init__(self, folder: Path) -> None:
        self._folder = folder
        options = ocp.CheckpointManagerOptions(
            max_to_keep=_KEPT, enable_async_checkpointing=False, cleanup_tmp_directories=True
        )
        self._manager = ocp.CheckpointManager(folder.resolve(), options=options)

    def latest_step(self) -> int | None:
        return self._manager.latest_step()

    def save(self, state: TrainState) -> None:
        if (step := int(state.step)) != self.latest_step():
            self._manager.save(step, args=ocp.args.StandardSave(state), force=True)

    def restore(self, like: TrainState) -> TrainState:
        """The latest checkpoint, placed on the devices as `like` is."""
        step = self.latest_step()
        target = jax.tree.map(lambda x: jax.ShapeDtypeStruct(x.shape, x.dtype, sharding=x.sharding), like)
        try:
            return self._manager.restore(step, args=ocp.args.StandardRestore(target))
        except Exception as error:  # Orbax raises bare Exceptions
            raise InputError(
                f"the checkpoint {self._folder / str(step)} is damaged ({type(error).__name__}); "
                "move it away to resume from the one before"
            ) from None
