"""The flags of every subcommand."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from jaxdehaze.choices import DEFAULT_MODEL, MODELS, PRECISIONS, PROTOCOLS
from jaxdehaze.media.folders import FORMATS

_MODEL_HELP = f"{', '.join(MODELS)}, a .safetensors file or a work directory"


def parse_arguments(argv: Sequence[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="jaxdehaze", description="Single-image dehazing on JAX and Flax.")
    commands = parser.add_subparsers(required=True, metavar="COMMAND")

    def command(name: str, module: str, purpose: str) -> argparse.ArgumentParser:
        subparser = commands.add_parser(name, help=purpose, description=purpose, allow_abbrev=False)
        subparser.set_defaults(module=module)
        return subparser

    train = command("train", "train", "Train a network, or resume.")
    train.epilog = "Any config key can be set as --config.KEY=VALUE, such as --config.data.root=DIR."
    train.add_argument("--config", required=True, metavar="FILE[:PRESET]", help="such as configs/c2p.py:small")
    train.add_argument("--workdir", metavar="DIR", help="a folder or gs://BUCKET/PATH (default: runs/CONFIG-PRESET)")
    train.add_argument("--coordinator", metavar="HOST:PORT", help="to train across hosts; `auto` under Slurm or on TPUs")
    train.add_argument("--processes", type=int, metavar="N", help="with a HOST:PORT: how many take part")
    train.add_argument("--process-index", type=int, metavar="I", help="with a HOST:PORT: which one this is, from 0")

    run = command("run", "run", "Dehaze photos, videos and folders of them.")
    run.add_argument("inputs", type=Path, nargs="+", metavar="PATH")
    run.add_argument("-o", "--out", type=Path, required=True, help="a folder, or a file name for a single image")
    run.add_argument("--model", default=DEFAULT_MODEL, help=f"{_MODEL_HELP} (default: %(default)s)")
    run.add_argument("--strength", type=float, default=1.0, help="from 0, the input, to 1 (default)")
    run.add_argument("--compare", action="store_true", help="write input and result side by side")
    formats = [suffix[1:] for suffix in FORMATS]
    run.add_argument("--format", type=str.lower, choices=formats, help="default: that of the input")
    run.add_argument("--overwrite", action="store_true", help="replace earlier outputs")

    evaluate = command("eval", "evaluate", "Score models on pairs of hazy and clear images.")
    evaluate.add_argument("data", type=Path, metavar="DATA", help="a folder that holds hazy/ and clear/")
    evaluate.add_argument("--model", action="append", required=True, help=f"{_MODEL_HELP}; repeat to compare")
    evaluate.add_argument("--protocol", choices=PROTOCOLS, default=PROTOCOLS[0])
    evaluate.add_argument("--json", action="store_true", help="print a list with an object for each model")

    for subparser in (run, evaluate):
        subparser.add_argument("--precision", choices=PRECISIONS, default="float32", help="default: %(default)s")

    convert = command("convert", "convert", "Turn the authors' PyTorch checkpoint into a weights file.")
    convert.add_argument("checkpoint", type=Path, metavar="CHECKPOINT")
    convert.add_argument("--arch", required=True, help="c2pnet or ffanet")
    convert.add_argument("-o", "--out", type=Path, required=True, metavar="FILE.safetensors")
    convert.add_argument("--overwrite", action="store_true", help="replace an earlier output")

    ui = command("ui", "serve", "Serve a web page on this computer, for dehazing photos.")
    ui.add_argument("--model", action="append", default=[], help="a weights file or work directory to offer too")
    ui.add_argument("--port", type=int, help="default: the first free one from 7860")

    command("info", "info", "Show versions, devices and models.")

    arguments, unknown = parser.parse_known_args(argv)
    arguments.overrides = unknown
    if unknown and arguments.module != "train":
        parser.error(f"unrecognized arguments: {' '.join(unknown)}")
    return arguments
