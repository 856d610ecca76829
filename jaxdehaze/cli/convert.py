"""`jaxdehaze convert`."""

import argparse
import logging

from jaxdehaze.errors import InputError, require, require_choice
from jaxdehaze.layers.parameters import count_parameters
from jaxdehaze.weights.authors import ARCHITECTURES, import_network
from jaxdehaze.weights.files import save_weights
from jaxdehaze.weights.foreign import read_tensors

logger = logging.getLogger(__name__)


def execute(arguments: argparse.Namespace) -> None:
    checkpoint, out = arguments.checkpoint, arguments.out
    require_choice("--arch", arguments.arch, ARCHITECTURES)
    require(out.suffix.lower() == ".safetensors", f"the output's name must end in .safetensors, unlike {out}")
    tensors = read_tensors(checkpoint)
    if out.exists():
        require(not out.samefile(checkpoint), f"{out} is the input, and inputs are never overwritten")
        require(arguments.overwrite, f"already there: {out}; add --overwrite to replace")
    try:
        network = import_network(tensors, ARCHITECTURES[arguments.arch])
    except InputError as error:
        raise InputError(f"{checkpoint} is not a {arguments.arch} checkpoint: {error}") from None
    save_weights(out, network, {"converted_from": checkpoint.name})
    logger.info("Wrote %s (%s parameters)", out, f"{count_parameters(network):,}")
