"""`jaxdehaze run`."""

import argparse
import logging

from jaxdehaze.cli.batch import for_each_file
from jaxdehaze.inference.dehazer import require_strength
from jaxdehaze.inference.files import dehaze_file
from jaxdehaze.inference.loading import load
from jaxdehaze.inference.plan import plan_outputs

logger = logging.getLogger(__name__)


def execute(arguments: argparse.Namespace) -> None:
    require_strength(arguments.strength)
    jobs = plan_outputs(arguments.inputs, arguments.out, arguments.format, arguments.overwrite)
    dehazer = load(arguments.model, arguments.precision)
    for_each_file(lambda job: dehaze_file(dehazer, job, arguments.strength, arguments.compare), jobs, arguments.out)
    logger.info("Wrote %s", jobs[0].target if len(jobs) == 1 else f"{len(jobs)} files to {arguments.out}")
