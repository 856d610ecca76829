"""Timing a process from outside, and a piece of work from inside it."""

import json
import os
import subprocess
import sys
import time
from collections.abc import Callable
from pathlib import Path

import numpy as np

_WATCHER = """
import resource, subprocess, sys, time
start = time.perf_counter()
status = subprocess.call(sys.argv[1:], stdout=subprocess.DEVNULL)
print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)
sys.exit(status)
"""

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


def run_process(arguments: list[str], environment: dict[str, str] | None = None) -> tuple[float, int]:
    """Wall seconds and peak resident bytes of Python with these arguments."""
    # A child's peak starts from its parent's, so a small process stands between.
    done = subprocess.run(
        [sys.executable, "-S", "-c", _WATCHER, sys.executable, *arguments],
        env=os.environ | (environment or {}),
        stdout=subprocess.PIPE,
    )
    if done.returncode:
        raise SystemExit(f"{' '.join(arguments)} failed")
    seconds, peak = done.stdout.split()
    return float(seconds), int(peak) * (1 if sys.platform == "darwin" else 1024)
