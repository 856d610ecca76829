"""Runs jaxdehaze and PyTorch in turn, each in its own process, on the same weights and inputs."""

import argparse
import json
import shutil
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field
from pathlib import Path

import numpy as np
from PIL import Image

from benchmarks.cases import CASES, IMAGES, WEIGHTS
from benchmarks.timing import run_process
from jaxdehaze.cli.runtime import HUGE_PAGES


@dataclass
class Measurements:
    seconds: list[float] = field(default_factory=list)
    firsts: list[float] = field(default_factory=list)
    """The first call of each round. Only the first round has a cold compile cache."""
    peak_bytes: int = 0
    operations: int | None = None
    results: list[np.ndarray] = field(default_factory=list)


def measure_round(name: str, contender: str, folder: Path, repeats: int, into: Measurements) -> None:
    ours = contender.startswith("jax")
    arguments = ["-m", f"benchmarks.run_{'jax' if ours else 'pytorch'}", name, contender, str(folder), str(repeats)]
    # Our commands turn huge pages on and our Python calls cannot. Tuned PyTorch gets them; eager runs as it comes.
    huge_pages = CASES[name].work in ("train", "folder") if ours else contender != "eager"
    environment = {"JAX_COMPILATION_CACHE_DIR": str(folder / "cache"), **(HUGE_PAGES if huge_pages else {})}
    environment["JAX_PERSISTENT_CACHE_MIN_COMPILE_TIME_SECS"] = "0.1"
    if CASES[name].work == "folder":
        shutil.rmtree(folder / contender, ignore_errors=True)
        if ours:
            flags = ["run", str(folder / IMAGES), "-o", str(folder / contender), "--model", str(folder / WEIGHTS)]
            arguments = ["-c", "import sys, jaxdehaze.cli; sys.exit(jaxdehaze.cli.launch())", *flags]
        seconds, into.peak_bytes = run_process(arguments, environment)
        into.seconds.append(seconds)
        into.firsts.append(seconds)
        into.results = [np.asarray(Image.open(path)) / 255 for path in sorted((folder / contender).iterdir())]
        return
    _, resident = run_process(arguments, environment)
    report = json.loads((folder / f"{contender}.json").read_text())
    into.seconds += report["seconds"]
    into.firsts.append(report["first"])
    into.peak_bytes = max(into.peak_bytes, report["device_peak"] or resident)
    into.operations = report.get("operations")
    into.results = list(np.load(folder / f"{contender}.npz").values())


def disagreement(results: list[np.ndarray], reference: list[np.ndarray]) -> float:
    """The greatest difference, relative to each result's greatest value."""
    return max(np.abs(a - b).max() / np.abs(b).max() for a, b in zip(results, reference, strict=True))


def compare(name: str, arguments: argparse.Namespace) -> bool:
    """Prints a row for each contender, and says whether the float32 results agree."""
    case = CASES[name]
    variants = {"forward": ["jax_bfloat16"], "train": ["jax_bfloat16", "jax_rematerialised"]}.get(case.work, [])
    contenders = ["jax", *(case.rivals[:1] if arguments.eager_only else case.rivals), *variants * arguments.variants]
    measured = {contender: Measurements() for contender in contenders}
    with tempfile.TemporaryDirectory() as folder:
        machine = json.loads(subprocess.check_output([sys.executable, "-m", "benchmarks.prepare", name, folder]))
        for _ in range(arguments.rounds):
            for contender in contenders:
                measure_round(name, contender, Path(folder), arguments.repeats, measured[contender])

    ours, agree = measured["jax"], True
    # A folder's results are rounded to 8 bits; a train step's are its loss and gradient norm.
    tolerance = {"folder": 1.5 / 255, "train": 1e-3}.get(case.work, 1e-4)
    print(f"\n{name} {case.shape} on {machine['device']}, matrix-product peak {machine['peak'] / 1e9:.0f} GFLOP/s")
    print("contender           seconds  ÷ jax (range)       first call    peak GB  of peak  differs by")
    for contender, one in measured.items():
        median, difference = statistics.median(one.seconds), disagreement(one.results, ours.results)
        spread = f"({min(one.seconds) / max(ours.seconds):.2f}–{max(one.seconds) / min(ours.seconds):.2f})"
        share = f"{one.operations / median / machine['peak']:.0%}" if one.operations else ""
        firsts = " ".join(f"{first:.1f}" for first in one.firsts)
        print(
            f"{contender:<18} {median:8.3f}  {median / statistics.median(ours.seconds):.2f} {spread:<14} "
            f"{firsts:<13} {one.peak_bytes / 1e9:7.2f}  {share:>7}  {difference:.1e}",
            flush=True,
        )
        agree &= bool(difference <= tolerance) or contender == "jax_bfloat16"
    return agree


def main() -> None:
    parser = argparse.ArgumentParser(prog="python -m benchmarks", description=__doc__)
    parser.add_argument("cases", nargs="*", metavar="CASE", help=f"default: all of {', '.join(CASES)}")
    parser.add_argument("--rounds", type=int, default=2, help="processes for each contender, taken in turn")
    parser.add_argument("--repeats", type=int, default=2, help="timed calls in each process, after the first")
    parser.add_argument("--eager-only", action="store_true", help="leave out channels-last and torch.compile")
    parser.add_argument("--variants", action="store_true", help="add our bfloat16 and rematerialised variants")
    arguments = parser.parse_args()
    if unknown := set(arguments.cases) - set(CASES):
        parser.error(f"no such case: {', '.join(unknown)}")
    if disagreeing := [name for name in arguments.cases or CASES if not compare(name, arguments)]:
        raise SystemExit(f"The results disagree in {', '.join(disagreeing)}")


main()
