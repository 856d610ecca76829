"""Process-wide tuning. A command may do this; the library must not do it to its host."""

import contextlib
import functools
import logging
import os
import platform
import sys
import warnings
from collections.abc import Callable
from typing import Any

from jaxdehaze.storage import cache_folder

HUGE_PAGES = {"GLIBC_TUNABLES": "glibc.malloc.hugetlb=1"}
_COMPILE_CACHE_BYTES = 1 << 30

logger = logging.getLogger(__name__)


def restart_with_huge_pages() -> None:
    """XLA maps its scratch memory afresh for every call, which in 4 kB pages can take a third of a train step.

    glibc reads the setting only at start-up. Under a debugger or in a notebook the process is not ours to restart.
    """
    launched_alone = sys.orig_argv[1:] in (sys.argv, ["-m", "jaxdehaze.main", *sys.argv[1:]])
    if launched_alone and platform.libc_ver()[0] == "glibc" and "GLIBC_TUNABLES" not in os.environ:
        os.execve(sys.executable, [sys.executable, *sys.orig_argv[1:]], os.environ | HUGE_PAGES)


def cache_compiled_programs() -> None:
    import jax

    if jax.config.values["jax_compilation_cache_dir"] is not None:
        return
    with contextlib.suppress(OSError):  # a read-only home folder costs only time
        jax.config.update("jax_compilation_cache_dir", str(cache_folder() / "compiled"))
        jax.config.update("jax_compilation_cache_max_size", _COMPILE_CACHE_BYTES)
        jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.02)
        warnings.showwarning = functools.partial(_mend_compile_cache, warnings.showwarning)


def _mend_compile_cache(show_warning: Callable[..., None], message: Warning | str, *details: Any) -> None:
    """JAX warns of an entry that a kill or a full disk cut short, but never replaces it."""
    if "persistent compilation cache entry" not in str(message):
        show_warning(message, *details)
        return
    folder = cache_folder() / "compiled"
    logger.warning("The compile cache %s is damaged or its disk is full. Emptying it, which costs only time", folder)
    for entry in folder.glob("*-*"):
        entry.unlink(missing_ok=True)
