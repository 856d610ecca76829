"""The part of a contender's process that is the same for JAX and PyTorch."""

import json
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

Work = Callable[[], list[np.ndarray]]
"""Does the job once and returns its results on the host, which also waits for the device."""


def time_and_report(work: Work, repeats: int, report: Path, facts: Callable[[], dict[str, int | None]]) -> None:
    """The first call, which compiles, is timed apart, and its results are the ones that get compared."""
    seconds = []
    for call in range(1 + repeats):
        start = time.perf_counter()
        results = work()
        seconds.append(time.perf_counter() - start)
        if call == 0:
            np.savez(report.with_suffix(".npz"), *results)
    report.write_text(json.dumps({"first": seconds[0], "seconds": seconds[1:], **facts()}))


def worker_arguments() -> tuple[str, str, Path, int]:
    """The case's name, the contender, the shared folder and the number of repeats."""
    name, contender, folder, repeats = sys.argv[1:]
    return name, contender, Path(folder), int(repeats)
