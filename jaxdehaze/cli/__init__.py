"""The `jaxdehaze` command. Each subcommand's module is imported only when it runs, so that help is instant."""

import importlib
import logging
import sys
from collections.abc import Sequence

from jaxdehaze.cli.arguments import parse_arguments
from jaxdehaze.cli.runtime import prepare_process
from jaxdehaze.errors import InputError

_INTERRUPTED = 130


def main(argv: Sequence[str] | None = None) -> int:
    arguments = parse_arguments(argv)
    logger = logging.getLogger("jaxdehaze")
    logger.handlers, logger.propagate = [logging.StreamHandler()], False
    logger.setLevel(logging.INFO)
    try:
        prepare_process()
        importlib.import_module(f"jaxdehaze.cli.{arguments.module}").execute(arguments)
    except (InputError, OSError) as error:
        print(f"jaxdehaze: error: {error}", file=sys.stderr)
        return 1
    except KeyboardInterrupt:
        return _INTERRUPTED
    return 0
