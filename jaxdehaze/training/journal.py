"""What a run reports: metrics.jsonl, TensorBoard events and sample pictures."""

import json
from collections.abc import Mapping
from pathlib import Path

import numpy as np
from tensorboardX import SummaryWriter

from jaxdehaze.media.images import Picture, write_picture
from jaxdehaze.storage import write_atomically
from jaxdehaze.training.workdir import EVENTS, METRICS, SAMPLES


class Journal:
    def __init__(self, workdir: Path, first_step: int) -> None:
        """Forgets what came after `first_step`: those steps were lost, and are about to be done again."""
        self._metrics, self._samples = workdir / METRICS, workdir / SAMPLES
        lines = self._metrics.read_bytes().splitlines(keepends=True) if self._metrics.exists() else []
        kept = [line for line in lines if line.endswith(b"}\n") and json.loads(line)["step"] <= first_step]
        write_atomically(self._metrics, b"".join(kept))
        self._events = SummaryWriter(str((workdir / EVENTS).resolve()), purge_step=first_step + 1)

    def write(self, step: int, values: Mapping[str, float]) -> None:
        with self._metrics.open("a") as file:
            file.write(json.dumps({"step": step, **values}) + "\n")
        for name, value in values.items():
            self._events.add_scalar(name, value, step)

    def show(self, step: int, sheet: np.ndarray) -> Path:
        path = self._samples / f"{step:07d}.png"
        write_picture(path, Picture(sheet))
        self._events.add_image("hazy_restored_clear", sheet, step, dataformats="HWC")
        return path

    def close(self) -> None:
        self._events.close()
