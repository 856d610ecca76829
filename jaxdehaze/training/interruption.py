"""Ctrl-C and SIGTERM as a request to stop between steps."""

import signal
import threading
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def stop_requests() -> Iterator[threading.Event]:
    """The first signal sets the event. A second one acts as it would have without this."""
    requested = threading.Event()
    on_main_thread = threading.current_thread() is threading.main_thread()  # Python allows handlers nowhere else
    previous = {number: signal.getsignal(number) for number in (signal.SIGINT, signal.SIGTERM) if on_main_thread}

    def restore() -> None:
        for number, handler in previous.items():
            signal.signal(number, handler)

    def on_signal(*_: object) -> None:
        requested.set()
        restore()

    for number in previous:
        signal.signal(number, on_signal)
    try:
        yield requested
    finally:
        restore()
