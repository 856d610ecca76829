"""Feeds damaged files to the readers that we wrote, under caps on memory and time. Any other error ends the process."""

import json
import resource
import signal
import sys
from pathlib import Path

import numpy as np
import psutil

from jaxdehaze import InputError
from jaxdehaze.metrics.regressor import read_regressor
from jaxdehaze.models import NETWORKS, default_description
from jaxdehaze.weights.files import load_weights
from jaxdehaze.weights.provenance import training_scenes
from jaxdehaze.weights.pytorch_file import read_pytorch_file
from tests.helpers import FIXTURES

ODD_VALUES = [None, -1, 0, 1, 3, 10**4, 10**9, 10**400, 1e308, float("nan"), "", "x", [], {}, True]
rng = np.random.default_rng(0)


def damaged(content):
    start, length = rng.integers(len(content)), rng.choice([1, 1, 4, 40])
    patches = [rng.bytes(length), b"\xff" * length, b"", b"9" * 12, content[start : start + length] * 2]
    return content[:start] + (patches[rng.integers(5)] + content[start + length :] if rng.random() < 0.9 else b"")


def with_odd_metadata(content):
    """Random bytes would rarely get past the JSON parser."""
    end = 8 + int.from_bytes(content[:8], "little")
    header = json.loads(content[8:end])
    ours = json.loads(header["__metadata__"]["jaxdehaze"])
    if rng.random() < 0.5:
        ours["network"] = default_description(str(rng.choice(list(NETWORKS))))
    section = [ours, ours["origin"], *[ours["network"]] * 4][rng.integers(6)]
    section[rng.choice(list(section))] = ODD_VALUES[rng.integers(len(ODD_VALUES))]
    encoded = json.dumps(header | {"__metadata__": {"jaxdehaze": json.dumps(ours)}}).encode()
    return len(encoded).to_bytes(8, "little") + encoded + content[end:]


def main(folder, rounds):
    cap = psutil.Process().memory_info().vms + 2**31
    resource.setrlimit(resource.RLIMIT_AS, (cap, cap))
    targets = [
        ("zip.pkl", damaged, read_pytorch_file),
        ("legacy.pk", damaged, read_pytorch_file),
        (
            "format1/c2pnet.safetensors",
            with_odd_metadata,
            lambda path: (load_weights(path), training_scenes(str(path))),
        ),
        ("dhqi/model", damaged, lambda path: read_regressor(path.parent)(np.ones(12))),
        ("dhqi/range", damaged, lambda path: read_regressor(path.parent)(np.ones(12))),
    ]
    for name in ("model", "range"):
        (folder / name).write_bytes((FIXTURES / "dhqi" / name).read_bytes())
    for name, damage, read in targets:
        original, path, refused = (FIXTURES / name).read_bytes(), folder / Path(name).name, 0
        for _ in range(rounds):
            path.write_bytes(damage(original))
            signal.alarm(20)
            try:
                read(path)
            except InputError as error:
                refused += str(path) in str(error)
        path.write_bytes(original)
        print(refused)


if __name__ == "__main__":
    main(Path(sys.argv[1]), int(sys.argv[2]))
