"""Reading in other processes. Threads share Python's lock, and cannot keep up with a light network on a GPU."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor
from typing import Any

from jaxdehaze.errors import InputError

_job: Callable[..., Any]


def in_workers(job: Callable[..., Any], count: int) -> Callable[..., Any]:
    """`job`, run by one of `count` processes. Each gets its own copy, once."""
    pool = ProcessPoolExecutor(count, multiprocessing.get_context("spawn"), _start, (job,))

    def call(*arguments: Any) -> Any:
        try:
            return pool.submit(_run, *arguments).result()
        except BrokenExecutor:
            raise InputError("a process that reads the data was killed; the same command resumes") from None

    return call


def _start(job: Callable[..., Any]) -> None:
    global _job
    _job = job
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C reaches every process, and is the trainer's to answer
    threading.Thread(target=_end_with_parent, daemon=True).start()


def _end_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(0)


def _run(*arguments: Any) -> Any:
    return _job(*arguments)
