"""The flags of every subcommand."""

import argparse
from collections.abc import Sequence
from pathlib import Path

from jaxdehaze.choices import DEFAULT_MODEL, METRICS, MODELS, PRECISIONS, PROTOCOLS, SPLITS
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
    train.add_argument(
        "--coordinator", metavar="HOST:PORT", help="to train across hosts; `auto` under Slurm or on TPUs"
    )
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

    evaluate = command("eval", "evaluate", "Score models, or other tools' outputs.")
    evaluate.add_argument("data", metavar="DATA", help="a data set as downloaded, or a folder of hazy photos")
    evaluate.add_argument("--model", action="append", default=[], help=f"{_MODEL_HELP}; repeat to compare")
    evaluate.add_argument("--outputs", type=Path, action="append", default=[], metavar="DIR", help="another tool's")
    evaluate.add_argument("--protocol", choices=PROTOCOLS, default=PROTOCOLS[0], help="default: %(default)s")
    evaluate.add_argument("--metrics", default=",".join(METRICS), help="default: %(default)s")
    evaluate.add_argument("--dhqi-model", type=Path, metavar="DIR", help="adds DHQI; DIR holds its model and range")
    evaluate.add_argument("--json", action="store_true", help="print a list with an object for each model")
    evaluate.add_argument("--report", type=Path, metavar="FILE.html", help="write a page with scores and pictures")
    evaluate.add_argument("--table", type=Path, action="append", default=[], metavar="FILE", help=".csv, .md or .tex")
    evaluate.add_argument("--overwrite", action="store_true", help="replace an earlier report or table")

    negatives = command("negatives", "negatives", "Run models over a data set, to train against their results.")
    negatives.add_argument("data", metavar="DATA", help="a paired data set")
    negatives.add_argument("--model", action="append", required=True, help=f"{_MODEL_HELP}; repeat for more")
    negatives.add_argument("-o", "--out", type=Path, required=True, help="gets a folder for each model")
    negatives.add_argument("--format", type=str.lower, choices=formats, default="png", help="default: %(default)s")

    for subparser, split in ((evaluate, "test"), (negatives, "train")):
        subparser.add_argument("--split", choices=SPLITS, default=split, help="if DATA has them (default: %(default)s)")
    for subparser in (run, evaluate, negatives):
        subparser.add_argument("--precision", choices=PRECISIONS, default="float32", help="default: %(default)s")

    synth = command("synth", "synth", "Make hazy and clear pairs from clear photos.")
    synth.add_argument("photos", type=Path, metavar="PHOTOS", help="a folder of photos, or one with clear/ and depth/")
    synth.add_argument("-o", "--out", type=Path, required=True, help="a new folder")
    synth.add_argument("--depth", type=Path, metavar="DIR", help="depth maps, named as the photos (default: invented)")
    synth.add_argument("--haze", default="varied", help="varied (default), indoor, indoor_bright, outdoor or camera")
    synth.add_argument("--versions", type=int, default=1, metavar="N", help="pairs for each photo (default: 1)")
    synth.add_argument("--seed", type=int, default=0)

    convert = command("convert", "convert", "Turn the authors' PyTorch checkpoint into a weights file.")
    convert.add_argument("checkpoint", type=Path, metavar="CHECKPOINT")
    convert.add_argument("--arch", required=True, help="c2pnet, ffanet, gcanet or aodnet")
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
