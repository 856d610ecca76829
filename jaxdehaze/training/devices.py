"""The device mesh: batches are split across it, and everything else is copied."""

import logging

import jax
from jax.sharding import AxisType, NamedSharding, PartitionSpec

logger = logging.getLogger(__name__)


def shardings_for(micro_batch_size: int) -> tuple[NamedSharding, NamedSharding]:
    """The shardings of the state and of a batch, over the most local devices that divide the batch."""
    devices = jax.local_devices()
    count = max(count for count in range(1, len(devices) + 1) if micro_batch_size % count == 0)
    advice = "" if count == len(devices) else f"; batches of {len(devices)}, {2 * len(devices)}, … would use all"
    logger.info("Devices: %d of %d (%s)%s", count, len(devices), devices[0].device_kind, advice)
    mesh = jax.make_mesh((count,), ("batch",), axis_types=(AxisType.Auto,), devices=devices[:count])
    return NamedSharding(mesh, PartitionSpec()), NamedSharding(mesh, PartitionSpec("batch"))
