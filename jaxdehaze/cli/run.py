"""`jaxdehaze run`."""

import argparse
import logging
import sys

from tqdm import tqdm

from jaxdehaze.errors import InputError, require
from jaxdehaze.inference.dehazer import require_strength
from jaxdehaze.inference.loading import load
from jaxdehaze.inference.pictures import dehaze_file
from jaxdehaze.inference.plan import plan_outputs

logger = logging.getLogger(__name__)


def execute(arguments: argparse.Namespace) -> None:
    require_strength(arguments.strength)
    jobs = plan_outputs(arguments.inputs, arguments.out, arguments.format, arguments.overwrite)
    dehazer = load(arguments.model, arguments.precision)
    failures = 0
    for source, target in tqdm(jobs, unit="image", disable=len(jobs) == 1 or None):
        try:
            dehaze_file(dehazer, source, target, arguments.strength, arguments.compare)
        except InputError as error:
            if len(jobs) == 1:
                raise
            tqdm.write(str(error), file=sys.stderr)
            failures += 1
    require(not failures, f"{failures} of {len(jobs)} images failed; the others are in {arguments.out}")
    logger.info("Wrote %s", jobs[0][1] if len(jobs) == 1 else f"{len(jobs)} images to {arguments.out}")
