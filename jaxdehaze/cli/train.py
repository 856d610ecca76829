"""`jaxdehaze train`."""

import argparse
from pathlib import Path

from jaxdehaze.cli.config_flags import config_from_flags


def execute(arguments: argparse.Namespace) -> None:
    config, name = config_from_flags(arguments.config, arguments.overrides)
    # Imported late, so that a mistyped flag is answered at once.
    from jaxdehaze.training.loop import train_and_evaluate

    train_and_evaluate(config, arguments.workdir or Path("runs", name))
