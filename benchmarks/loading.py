"""Crops a second on one core, from RESIDE-sized PNG pairs and from clear images with depth maps (Linux)."""

import argparse
import itertools
import os
import tempfile
import time
from pathlib import Path

from PIL import Image

from jaxdehaze.configs.settings import DataSettings
from jaxdehaze.data.training_data import TrainingData

SCENES, BATCH = 100, 2


def write_png_pairs(source: Path, folder: Path) -> None:
    """Ten hazy versions of each scene, as in ITS."""
    data = TrainingData(DataSettings(str(source), validation_scenes=SCENES, validation_images=10 * SCENES))
    (folder / "hazy").mkdir(), (folder / "clear").mkdir()
    for number, (_, example) in enumerate(data.validation()):
        version, scene = divmod(number, len(data.parts[0].validation_scenes))
        Image.fromarray(example["hazy"]).save(folder / "hazy" / f"{scene}_{version}.png", compress_level=1)
        if version == 0:
            Image.fromarray(example["clear"]).save(folder / "clear" / f"{scene}.png", compress_level=1)


def report(name: str, root: Path) -> None:
    data = TrainingData(DataSettings(str(root)))
    batches, rates = data.batches(BATCH, seed=0), []
    for _ in range(2):
        start = time.perf_counter()
        crops = sum(
            len(batch["hazy"]) for batch in itertools.islice(batches, len(data.parts[0].training_examples) // BATCH)
        )
        rates.append(crops / (time.perf_counter() - start))
    print(f"{name}: {rates[0]:.0f} crops/s in the first pass, {rates[1]:.0f} from the cache")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("scenes", type=Path, help="a folder with clear/ and depth/")
    scenes = parser.parse_args().scenes
    with tempfile.TemporaryDirectory() as pairs:
        write_png_pairs(scenes, Path(pairs))
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
        report("PNG pairs", Path(pairs))
        report("Clear and depth", scenes)
