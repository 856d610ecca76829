"""jaxdehaze on one case, in a process of its own."""

import dataclasses
from collections.abc import Callable
from pathlib import Path

import jax
import numpy as np

import jaxdehaze
from benchmarks.cases import CASES, INPUTS, WEIGHTS, Case
from benchmarks.timing import Work, time_and_report, worker_arguments
from jaxdehaze.configs import c2p, cmt
from jaxdehaze.configs.settings import settings_from
from jaxdehaze.evaluation.products import product_operations
from jaxdehaze.losses import build_objective
from jaxdehaze.media.levels import to_unit
from jaxdehaze.models import set_execution
from jaxdehaze.ops.deformable import deformable_convolution
from jaxdehaze.training.state import TrainState
from jaxdehaze.training.step import jit_train_step
from jaxdehaze.weights.files import load_weights
from jaxdehaze.weights.vgg import load_vgg

Trace = Callable[[], jax.stages.Traced]

VARIANTS = {"jax": {}, "jax_bfloat16": {"precision": "bfloat16"}, "jax_rematerialised": {"rematerialise": True}}


def forward(case: Case, contender: str, folder: Path) -> tuple[Work, Trace]:
    model = jaxdehaze.load(folder / WEIGHTS, VARIANTS[contender].get("precision", "float32"))
    hazy = np.load(folder / INPUTS)["hazy"]
    return lambda: [model(to_unit(hazy))], lambda: jax.jit(lambda *x: x[0](x[1])).trace(model.network, to_unit(hazy))


def train(case: Case, contender: str, folder: Path) -> tuple[Work, Trace]:
    settings = settings_from({"c2pnet": c2p, "cmtnet": cmt}[case.network].get_config("paper"))
    options = dataclasses.replace(settings.train, **VARIANTS[contender])
    network, vgg = load_weights(folder / WEIGHTS), load_vgg("vgg16", options.precision)
    set_execution(network, options.precision, options.rematerialise)
    objective = build_objective(settings)
    makers = [jaxdehaze.load(name).network for name in objective.makers]
    take_step = jit_train_step(network, objective, options)
    state = jax.tree.map(jax.numpy.array, TrainState.start(network, seed=0))
    inputs = np.load(folder / INPUTS)
    # No ready-made negatives: making them is part of our step.
    batch = {name: inputs[name] for name in ("hazy", "clear", "scene")} | {"negatives": inputs["negatives"][:, :0]}

    def step() -> list[np.ndarray]:
        nonlocal state
        state, metrics = take_step(state, batch, vgg, makers)
        return jax.device_get([metrics["loss"], metrics["gradient_norm"]])

    return step, lambda: take_step.trace(state, batch, vgg, makers)


def deformable(case: Case, contender: str, folder: Path) -> tuple[Work, Trace]:
    @jax.jit
    def both_ways(*operands: jax.Array) -> list[jax.Array]:
        y, pull_back = jax.vjp(deformable_convolution, *operands)
        return [y, *pull_back(2 * y)]

    inputs = np.load(folder / INPUTS)
    operands = jax.device_put([inputs[name] for name in ("x", "offsets", "kernel")])
    return lambda: jax.device_get(both_ways(*operands)), lambda: both_ways.trace(*operands)


def main() -> None:
    name, contender, folder, repeats = worker_arguments()
    case = CASES[name]
    work, trace = {"forward": forward, "train": train, "deformable": deformable}[case.work](case, contender, folder)

    def facts() -> dict[str, int | None]:
        peak = (jax.devices()[0].memory_stats() or {}).get("peak_bytes_in_use")
        return {"device_peak": peak, "operations": product_operations(trace().jaxpr.jaxpr)}

    time_and_report(work, repeats, folder / f"{contender}.json", facts)


if __name__ == "__main__":
    main()
