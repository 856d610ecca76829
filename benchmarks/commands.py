"""What users wait for: whole commands and Python calls, start-up and compilation included (Linux)."""

import argparse
import statistics
import subprocess
import sys
import tempfile
import time
import timeit
from collections.abc import Callable
from pathlib import Path

import numpy as np
import psutil
from PIL import Image

import jaxdehaze
from benchmarks.prepare import hazy_and_clear
from benchmarks.timing import run_process
from jaxdehaze.data.catalogue import catalogue_pairs
from jaxdehaze.data.fields import sensor_noise
from jaxdehaze.inference.tiles import restore_in_tiles
from jaxdehaze.metrics.fidelity import psnr

COMMAND = str(Path(sys.executable).with_name("jaxdehaze"))
SCIKIT_IMAGE = """
import pathlib, sys, numpy, PIL.Image, skimage.metrics as metrics
for path in pathlib.Path(sys.argv[1], "hazy").iterdir():
    pair = [numpy.asarray(PIL.Image.open(x)) for x in (path.parent.parent / "clear" / path.name, path)]
    metrics.peak_signal_noise_ratio(*pair), metrics.structural_similarity(*pair, channel_axis=-1, **{})
"""
rng = np.random.default_rng(0)


def photo(height: int, width: int, version: int = 0) -> np.ndarray:
    """With grain, so that it is no easier to code than a real one."""
    pixels = hazy_and_clear(4, height, width)[version]
    return (pixels + 2 * sensor_noise((height, width, 1), rng)).clip(0, 255).astype(np.uint8)


def report(name: str, *command: object, runs: int = 1) -> float:
    """Prints each run's time; the first may have had to compile."""
    measured = [run_process(list(map(str, command))) for _ in range(runs)]
    times = ", ".join(f"{seconds:.2f}" for seconds, _ in measured)
    print(f"{name}: {times} s, peak {max(peak for _, peak in measured) / 1e9:.2f} GB", flush=True)
    return measured[-1][0]


def photos(folder: Path, model: str) -> None:
    report("--help", COMMAND, "--help", runs=3)
    for name, size in (("1080p", (1080, 1920)), ("24 megapixels", (4000, 6000)), ("240 megapixels", (12000, 20000))):
        Image.fromarray(photo(*np.minimum(size, (4000, 6000)))).resize(size[::-1]).save(folder / "in.jpg", quality=95)
        flags = [folder / "in.jpg", "-o", folder / "out.jpg", "--overwrite", "--model", model]
        report(f"{name}, JPEG to JPEG", COMMAND, "run", *flags, runs=1 if size[0] > 4000 else 3)
    dehazer, image = jaxdehaze.load(model), photo(1080, 1920)
    first, *others = timeit.repeat(lambda: dehazer(image), number=1, repeat=31)
    print(f"1080p, array to array: {statistics.median(others):.3f} s (the first call {first:.2f} s)")


def large(folder: Path, model: str) -> None:
    Image.fromarray(photo(4000, 6000)).save(folder / "in.jpg", quality=95)
    report("24 megapixels", COMMAND, "run", folder / "in.jpg", "-o", folder / "out.jpg", "--model", model)


def tiles(folder: Path, model: str) -> None:
    dehazer, image = jaxdehaze.load(model), photo(900, 1200)
    tiled = np.empty(image.shape, np.float32)
    restore_in_tiles(dehazer.network, image, 1.0, tiled, core=400)
    print(f"3×3 tiles against the whole image: {psnr(tiled, dehazer.restore(image)):.1f} dB")


def video(folder: Path, model: str) -> None:
    import av

    scene = photo(1080, 2220)
    for frames in (30, 300):
        with av.open(folder / "in.mp4", "w") as container:
            stream = container.add_stream("libx264", 30, {"preset": "ultrafast"}, width=1920, height=1080)
            for left in range(frames):
                container.mux(stream.encode(av.VideoFrame.from_ndarray(scene[:, left : left + 1920].copy(), "rgb24")))
            container.mux(stream.encode())
        flags = [folder / "in.mp4", "-o", folder / "out.mp4", "--overwrite", "--model", model]
        print(f"  {frames / report(f'{frames} frames of 1080p', COMMAND, 'run', *flags):.1f} frames a second")


def scoring(folder: Path, model: str) -> None:
    for version, role in enumerate(("hazy", "clear")):
        (folder / role).mkdir()
        Image.fromarray(photo(460, 620, version)).save(folder / role / "0.png")
        for number in range(1, 500):
            (folder / role / f"{number}.png").hardlink_to(folder / role / "0.png")
    for protocol, options in (("skimage", {}), ("ffa", {"gaussian_weights": True, "use_sample_covariance": False})):
        flags = ["--model", "none", "--metrics", "psnr,ssim", "--protocol", protocol]
        ours = report(f"500 pairs, protocol {protocol}", COMMAND, "eval", folder, *flags)
        print(f"  {report('scikit-image', '-c', SCIKIT_IMAGE.format(options), folder) / ours:.2f}× scikit-image")


def indexing(folder: Path, model: str) -> None:
    for role in ("hazy", "clear"):
        (folder / role).mkdir()
    for scene, version in np.ndindex(8600, 35):
        (folder / f"hazy/{scene:04}_{version}_0.04.jpg").touch(), (folder / f"clear/{scene:04}.jpg").touch()
    start = time.perf_counter()
    pairs = catalogue_pairs(folder)
    kept = pairs.hazy.names.nbytes + pairs.clear.names.nbytes + pairs.scenes.nbytes
    print(f"{len(pairs):,} pairs: indexed in {time.perf_counter() - start:.1f} s, into {kept / 1e6:.0f} MB")


def long_run(folder: Path, model: str) -> None:
    tiny = "model.groups=1 data.crop=8 data.zoom_out=1 train.batch_size=1 train.steps=20000 train.checkpoint_every=2000"
    flags = [f"--config.{setting}" for setting in (*tiny.split(), "train.evaluate_every=2000")]
    command = [COMMAND, "train", "--config", "c2p:demo+pdu", "--workdir", folder, *flags]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        for line in process.stderr:
            if "900 of" in line:
                print(f"{line.partition(':')[0]}: {psutil.Process(process.pid).memory_info().rss / 1e6:.0f} MB")


CASES: dict[str, Callable[[Path, str], None]] = {
    case.__name__: case for case in (photos, large, tiles, video, scoring, indexing, long_run)
}

if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m benchmarks.commands", description=__doc__)
    parser.add_argument("cases", nargs="+", choices=CASES)
    parser.add_argument("--model", default="photo", help="`tiles` needs a trained C²PNet or CMT-Net")
    arguments = parser.parse_args()
    for case in arguments.cases:
        with tempfile.TemporaryDirectory() as scratch:
            CASES[case](Path(scratch), arguments.model)
