"""What a run reports: metrics.jsonl, TensorBoard events and sample pictures."""

import json
import math
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np
from tensorboardX import summary
from tensorboardX.event_file_writer import EventsWriter
from tensorboardX.proto.event_pb2 import Event, SessionLog

from jaxdehaze.media.images import write_picture
from jaxdehaze.media.pictures import Picture
from jaxdehaze.storage import write_atomically
from jaxdehaze.training.workdir import EVENTS, METRICS, SAMPLES


class Journal:
    def __init__(self, workdir: Path, first_step: int) -> None:
        """Forgets what came after `first_step`: those steps were lost, and are about to be done again."""
        self._metrics, self._samples = workdir / METRICS, workdir / SAMPLES
        lines = self._metrics.read_bytes().splitlines(keepends=True) if self._metrics.exists() else []
        rows = {line: json.loads(line) for line in lines if line.startswith(b'{"step"') and line.endswith(b"}\n")}
        kept = {line: row for line, row in rows.items() if row["step"] <= first_step}
        write_atomically(self._metrics, b"".join(kept))
        (workdir / EVENTS).mkdir(exist_ok=True)
        # Not SummaryWriter, whose thread would answer a full disk with a traceback.
        self._events = EventsWriter(str(workdir.resolve() / EVENTS / "events"), filename_suffix=f".{time.time_ns()}")
        self._record(first_step + 1, session_log=SessionLog(status=SessionLog.START))

    def write(self, step: int, values: Mapping[str, Any]) -> None:
        try:
            with self._metrics.open("a") as file:
                file.write(json.dumps({"step": step, **values}) + "\n")
        except OSError as error:
            raise OSError(f"cannot write {self._metrics}: {error.strerror}") from None
        for name, value in values.items():
            if isinstance(value, float) and math.isfinite(value):
                self._record(step, summary=summary.scalar(name, value))
        self._events.flush()

    def show(self, step: int, sheet: np.ndarray) -> Path:
        path = self._samples / f"{step:07d}.png"
        write_picture(path, Picture(sheet))
        self._record(step, summary=summary.image("hazy_restored_clear", sheet, dataformats="HWC"))
        return path

    def close(self) -> None:
        self._events.close()

    def _record(self, step: int, **content: Any) -> None:
        self._events.write_event(Event(wall_time=time.time(), step=step, **content))
