"""Several processes that train one model. With a single process, nothing here costs anything."""

from collections.abc import Callable, Sequence
from typing import Any

import jax
import numpy as np
from jax.experimental import multihost_utils

from jaxdehaze.errors import InputError, require

_SILENT_SECONDS_UNTIL_DEAD = 45


def join(coordinator: str, processes: int | None, index: int | None) -> None:
    """Call before any other use of JAX. With 'auto', JAX asks Slurm or the TPU runtime for all three values."""
    options: dict[str, Any] = {}
    if coordinator != "auto":
        host, _, port = coordinator.rpartition(":")
        require(host and port.isdecimal(), f"--coordinator must be auto or HOST:PORT, not {coordinator!r}")
        require(
            processes is not None and index is not None and 0 <= index < processes,
            "--coordinator HOST:PORT needs --processes N, and a --process-index from 0 to N − 1",
        )
        options = {"coordinator_address": coordinator, "num_processes": processes, "process_id": index}
        options["cluster_detection_method"] = "deactivate"
        if host in ("127.0.0.1", "localhost"):  # JAX would listen on every interface
            options["coordinator_bind_address"] = f"127.0.0.1:{port}"
    # The service would take SIGTERM for itself, and the loop must see it in order to save.
    jax.config.update("jax_enable_preemption_service", False)
    # Only the leader fills the cache, and a program read from it has deadlocked with the same one freshly compiled.
    jax.config.update("jax_enable_compilation_cache", False)
    try:
        jax.distributed.initialize(heartbeat_timeout_seconds=_SILENT_SECONDS_UNTIL_DEAD, **options)
    except ValueError:
        raise InputError("--coordinator auto found neither Slurm nor a TPU pod; give HOST:PORT") from None


def is_leader() -> bool:
    """The leader alone reads and writes the work directory."""
    return jax.process_index() == 0


def from_leader[Tree](tree: Tree) -> Tree:
    return tree if jax.process_count() == 1 else multihost_utils.broadcast_one_to_all(tree)


def from_everyone(values: np.ndarray | np.generic) -> np.ndarray:
    """Each process's values, along a new first axis."""
    return np.expand_dims(values, 0) if jax.process_count() == 1 else multihost_utils.process_allgather(values)


def shared_out(work: Callable[[Sequence[Any]], np.ndarray], items: Sequence[Any]) -> np.ndarray:
    """`work(items)`, which gives a row for each item, with each process doing only its share."""
    hosts = jax.process_count()
    rows = work(items[jax.process_index() :: hosts])
    if hosts == 1 or not items:
        return rows
    padded = np.pad(rows, ((0, -(-len(items) // hosts) - len(rows)), (0, 0)))
    return from_everyone(padded).swapaxes(0, 1).reshape(-1, rows.shape[1])[: len(items)]
