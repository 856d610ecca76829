"""The `jaxdehaze` command. Each subcommand's module is imported only when it runs, so that help is instant."""

import gc
import importlib
import logging
import sys
from collections.abc import Sequence

from jaxdehaze.cli.arguments import parse_arguments
from jaxdehaze.cli.runtime import cache_compiled_programs, restart_with_huge_pages
from jaxdehaze.errors import InputError

_INTERRUPTED = 130
_OBJECTS_BETWEEN_COLLECTIONS = 50_000


def launch(*leading: str) -> int:
    """The entry point of a process. Programs that only want to run a command call `main`."""
    restart_with_huge_pages()
    # Importing JAX makes many objects and no garbage: collecting less often, and not at exit, speeds short commands.
    gc.set_threshold(_OBJECTS_BETWEEN_COLLECTIONS)
    status = main([*leading, *sys.argv[1:]])
    gc.freeze()
    return status


def main(argv: Sequence[str]) -> int:
    arguments = parse_arguments(argv)
    logger = logging.getLogger("jaxdehaze")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    try:
        cache_compiled_programs()
        importlib.import_module(f"jaxdehaze.cli.{arguments.module}").execute(arguments)
    except (InputError, OSError) as error:
        print(f"jaxdehaze: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
