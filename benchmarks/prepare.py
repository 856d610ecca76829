"""Writes one case's weights and inputs. A process of its own, so that it leaves the device free afterwards."""

import json
import sys
import timeit
from importlib.resources import files
from pathlib import Path

import jax
import numpy as np
from PIL import Image

from benchmarks.cases import CASES, IMAGES, INPUTS, WEIGHTS, Case
from jaxdehaze.choices import SHIPPED_MODELS
from jaxdehaze.data.fields import invent_distances
from jaxdehaze.data.haze import HAZE_STYLES
from jaxdehaze.layers.parameters import parameters_of, with_parameters
from jaxdehaze.losses.negatives import complete_negatives
from jaxdehaze.losses.three_stage import draw_quarters
from jaxdehaze.media.levels import from_unit, to_unit
from jaxdehaze.models import build_network
from jaxdehaze.weights.files import load_weights, locate_weights, save_weights

PHOTOS = sorted(Path(str(files("jaxdehaze.data") / "demo" / "clear")).iterdir())
rng = np.random.default_rng(0)


def hazy_and_clear(number: int, height: int, width: int) -> np.ndarray:
    clear = np.asarray(Image.open(PHOTOS[number % len(PHOTOS)]).resize((width, height)))
    hazy, _ = HAZE_STYLES["varied"].apply(to_unit(clear), invent_distances((height, width), rng), rng)
    return np.stack([from_unit(hazy, np.uint8), clear])


def inputs_for(case: Case) -> dict[str, np.ndarray]:
    batch, height, width = case.shape
    if case.work == "deformable":
        shapes = {"x": (*case.shape, 256), "offsets": (*case.shape, 18), "kernel": (3, 3, 256, 256)}
        # Offsets of an odd number of 64ths keep clear of whole coordinates, where the gradient has a kink.
        inputs = {name: rng.standard_normal(shape, np.float32) for name, shape in shapes.items()}
        return inputs | {"offsets": (np.floor(inputs["offsets"] * 32) + 0.5) / 32, "kernel": inputs["kernel"] / 48}
    hazy, clear = np.stack([hazy_and_clear(number, height, width) for number in range(batch)], axis=1)
    if case.work == "forward":
        return {"hazy": hazy}
    count = 6 if case.network == "c2pnet" else 0
    makers = [load_weights(locate_weights(name)) for name in SHIPPED_MODELS]
    none = np.zeros((batch, 0, height, width, 3), np.float32)
    negatives = jax.jit(complete_negatives, static_argnums=2)(none, to_unit(hazy), count, makers)
    own, another = draw_quarters(jax.random.fold_in(jax.random.key(0), 0), batch)
    return {
        "hazy": hazy,
        "clear": clear,
        "negatives": negatives,
        "scene": np.arange(batch),
        "own": own,
        "another": another,
    }


def matrix_product_peak() -> float:
    """Floating-point operations a second."""
    side = 2048 if jax.default_backend() == "cpu" else 16384
    matrix, square = jax.numpy.ones((side, side)), jax.jit(lambda matrix: matrix @ matrix)
    return 2 * side**3 / min(timeit.repeat(lambda: square(matrix).block_until_ready(), number=1, repeat=12))


def main() -> None:
    case, folder = CASES[sys.argv[1]], Path(sys.argv[2])
    if case.network:
        network = build_network({"name": case.network})
        # Layers that start at zero would hide all that comes before them from the comparison.
        moved = {name: p if p.any() else rng.normal(0, 0.02, p.shape) for name, p in parameters_of(network).items()}
        save_weights(folder / WEIGHTS, with_parameters(network, moved), {})
    if case.work == "folder":
        (folder / IMAGES).mkdir()
        count, least, most = case.shape
        sides = (rng.choice(np.arange(least, most + 1), count, replace=False) for _ in range(2))
        for number, (height, width) in enumerate(zip(*sides, strict=True)):
            Image.fromarray(hazy_and_clear(number, height, width)[0]).save(folder / IMAGES / f"{number:02}.png")
    else:
        np.savez(folder / INPUTS, **inputs_for(case))
    print(json.dumps({"device": jax.devices()[0].device_kind, "peak": matrix_product_peak()}))


if __name__ == "__main__":
    main()
