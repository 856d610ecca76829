"""The device mesh: batches are split across it, and everything else is copied."""

import logging
from typing import Any

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

from jaxdehaze.errors import require

logger = logging.getLogger(__name__)


class Devices:
    """The most devices that divide the batch, and equally many in each process."""

    def __init__(self, micro_batch_size: int) -> None:
        hosts, available = jax.process_count(), jax.device_count()
        require(
            micro_batch_size % hosts == 0,
            f"{hosts} processes cannot share a batch of {micro_batch_size}; set train.batch_size to {available} "
            "or a multiple of it",
        )
        by_host = [jax.local_devices(host) for host in range(hosts)]
        each = max(n for n in range(1, min(map(len, by_host)) + 1) if micro_batch_size % (n * hosts) == 0)
        self.local = jax.local_devices()[:each]
        self.count = each * hosts
        advice = "" if self.count == available else f"; batches of {available}, {2 * available}, … would use all"
        logger.info("Devices: %d of %d (%s)%s", self.count, available, self.local[0].device_kind, advice)
        # In the order of the processes, so that each holds one run of a batch's rows.
        devices = np.array([device for local in by_host for device in local[:each]])
        self._mesh = Mesh(devices, ("batch",), axis_types=(AxisType.Auto,))

    def rows(self, batch_size: int) -> slice:
        """This process's share of each batch."""
        share = batch_size // jax.process_count()
        return slice(jax.process_index() * share, (jax.process_index() + 1) * share)

    def split(self, rows: Any) -> Any:
        """The whole batch, from this process's rows."""
        return self._place(rows, PartitionSpec("batch"))

    def replicate(self, tree: Any) -> Any:
        """Every process must pass the same values. Each leaf gets memory of its own, since the step donates it."""
        return self._place(jax.tree.map(np.array, tree), PartitionSpec())

    def _place(self, tree: Any, spec: PartitionSpec) -> Any:
        sharding = NamedSharding(self._mesh, spec)
        return jax.tree.map(lambda x: jax.make_array_from_process_local_data(sharding, x), tree)
