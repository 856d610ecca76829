"""Many files at once, so that reading and writing overlap with the model."""

import os
import sys
from collections.abc import Callable, Sequence
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

from tqdm import tqdm

from jaxdehaze.errors import InputError, require

_MOST_THREADS = 4


def for_each_file[Item](work: Callable[[Item], None], items: Sequence[Item], out: Path) -> None:
    """A file that fails is named and the rest are done; the error at the end counts them."""
    if len(items) == 1:
        work(items[0])
        return

    def attempt(item: Item) -> bool:
        try:
            work(item)
        except (InputError, OSError) as error:
            tqdm.write(str(error), file=sys.stderr)
            return False
        return True

    pool = ThreadPoolExecutor(min(_MOST_THREADS, 1 + (os.cpu_count() or 1)))
    try:
        failures = list(tqdm(pool.map(attempt, items), total=len(items), unit="file", disable=None)).count(False)
    finally:
        pool.shutdown(wait=False, cancel_futures=True)
    require(not failures, f"{failures} of {len(items)} files failed; the others are in {out}")
