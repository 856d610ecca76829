"""`jaxdehaze train`."""

import argparse
import logging
import os
import sys

import jax

from jaxdehaze.cli.config_flags import config_from_flags
from jaxdehaze.errors import InputError, require
from jaxdehaze.training import cluster


def execute(arguments: argparse.Namespace) -> None:
    if arguments.coordinator:
        cluster.join(arguments.coordinator, arguments.processes, arguments.process_index)
    else:
        alone = arguments.processes is None and arguments.process_index is None
        require(alone, "--processes and --process-index need --coordinator HOST:PORT")
    if not cluster.is_leader():
        logging.getLogger("jaxdehaze").setLevel(logging.ERROR)
    config, name = config_from_flags(arguments.config, arguments.overrides)
    # Imported late, so that a mistyped flag is answered at once.
    from jaxdehaze.training.loop import train_and_evaluate

    try:
        train_and_evaluate(config, arguments.workdir or os.path.join("runs", name))
    except Exception as error:
        if jax.process_count() == 1:
            raise
        # An orderly exit would wait for the other processes, which are dead or waiting for this one.
        ours = isinstance(error, InputError | OSError)
        reason = error if ours else f"another process may have died; the same commands resume ({error!r:.300})"
        print(f"jaxdehaze: error: {reason}", file=sys.stderr, flush=True)
        os._exit(1)
