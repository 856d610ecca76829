"""The training and validation streams of a run. Batch n is a function of the seed and n alone."""

import functools
import re
import zlib
from collections.abc import Iterator
from pathlib import Path

import grain
import numpy as np

from jaxdehaze.configs.settings import DataSettings
from jaxdehaze.data.cache import PixelCache
from jaxdehaze.data.catalogue import catalogue_pairs, usual_test_set
from jaxdehaze.data.examples import Example
from jaxdehaze.data.part import Part, Signer
from jaxdehaze.data.roots import resolve_root
from jaxdehaze.data.signatures import read_signatures
from jaxdehaze.data.workers import in_workers
from jaxdehaze.errors import InputError, require

_EVERYTHING = slice(None)
_MOST_STEPS = 2**31 - 1


def _parse_part(text: str) -> tuple[str, str, int]:
    if found := re.fullmatch(r"(.+):(\w+):([1-9]\d*)", text):
        return found[1], found[2], int(found[3])
    raise InputError(f"each of data.parts must be FOLDER:HAZE:WEIGHT, such as indoor:camera:2, and {text!r} is not")


def _read_crops(parts: list[Part], strangers: int, seed: int, drawn: dict[int, tuple[int, int]]) -> Example:
    """One batch. `drawn` maps each row's position in the run to a part and an index in it."""
    chosen = []
    for position, (part, index) in drawn.items():
        example = parts[part].crop(index, strangers, np.random.default_rng([seed, position]))
        chosen.append(example | {"scene": example["scene"] * len(parts) + part})
    return {name: np.stack([example[name] for example in chosen]) for name in chosen[0]}


class TrainingData:
    def __init__(self, settings: DataSettings, sign: Signer = read_signatures) -> None:
        require(settings.root, "this preset needs training data: add --config.data.root=DIR")
        root = resolve_root(settings.root)
        wanted = [_parse_part(text) for text in settings.parts] or [("", settings.haze, 1)]
        tests = [catalogue_pairs(resolve_root(source), split="test") for source in settings.test]
        if settings.split == "train":
            tests += filter(None, (usual_test_set(root / folder) for folder, *_ in wanted))
        self.test_signatures = sign([path for test in tests for path in test.clear_of_each_scene()])
        cache = PixelCache(settings.cache_gigabytes, copies=max(1, settings.workers))
        self.parts = [
            Part(root / folder, haze, settings, cache, self.test_signatures, sign) for folder, haze, _ in wanted
        ]
        self._weights, self._settings = [weight for *_, weight in wanted], settings

    def fingerprint(self) -> int:
        return sum(part.catalogue.fingerprint() + zlib.crc32(part.left_out.astype("<i8").data) for part in self.parts)

    def validation(self, share: slice = _EVERYTHING) -> Iterator[tuple[int, Example]]:
        """That share of each part's validation images, with the part's number."""
        for number, part in enumerate(self.parts):
            for example in part.validation(self._settings.validation_images, share):
                yield number, example

    def batches(
        self, batch_size: int, seed: int, first_step: int = 0, strangers: int = 0, rows: slice = _EVERYTHING
    ) -> Iterator[Example]:
        """Endless batches of crops. A host that holds only some `rows` of each batch reads only those."""

        def read_batch(step: int) -> Example:
            positions = [step * batch_size + row for row in range(batch_size)[rows]]
            return read({position: order[position] for position in positions})

        order, workers = self._order(seed), self._settings.workers
        job = functools.partial(_read_crops, self.parts, strangers, seed)
        read = in_workers(job, workers) if workers else job
        threads = 2 * workers or self._settings.threads
        options = grain.ReadOptions(threads, prefetch_buffer_size=2 * threads)
        return iter(grain.MapDataset.range(first_step, _MOST_STEPS).map(read_batch).to_iter_dataset(options))

    def files(self, batch_size: int, seed: int, number: int) -> list[Path]:
        """Those behind one batch."""
        order = self._order(seed)
        drawn = [order[number * batch_size + row] for row in range(batch_size)]
        return [(self.parts[part].catalogue.hazy or self.parts[part].catalogue.clear)[index] for part, index in drawn]

    def _order(self, seed: int) -> grain.MapDataset:
        """Which example of which part comes when."""
        orders = [
            grain.MapDataset.source(part.training_examples).shuffle(seed).repeat().map(lambda i, p=place: (p, i))
            for place, part in enumerate(self.parts)
        ]
        return grain.MapDataset.mix(orders, self._weights) if len(orders) > 1 else orders[0]
