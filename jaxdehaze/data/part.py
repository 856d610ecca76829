"""One folder of training data, with its validation scenes set aside."""

import logging
from collections.abc import Callable, Iterator, Sequence
from pathlib import Path

import numpy as np

from jaxdehaze.configs.settings import DataSettings
from jaxdehaze.data.cache import PixelCache
from jaxdehaze.data.catalogue import catalogue_for_training
from jaxdehaze.data.examples import Example, ExampleReader
from jaxdehaze.data.haze import HAZE_STYLES
from jaxdehaze.data.signatures import found_among
from jaxdehaze.errors import name_a_few, require, require_choice

Signer = Callable[[Sequence[Path]], np.ndarray]
"""`read_signatures`, or a version that shares the work among processes."""

_MOST_VALIDATION_SHARE = 1 / 3
_MOST_SCENES_TO_RECORD = 20_000  # reading more would hold up the start

logger = logging.getLogger(__name__)


class Part:
    def __init__(
        self, root: Path, haze: str, settings: DataSettings, cache: PixelCache, test: np.ndarray, sign: Signer
    ) -> None:
        """Scenes that are among the `test` signatures are left out."""
        require_choice("data.haze", haze, HAZE_STYLES)
        self.name, self._splice = root.name, settings.splice
        negatives = [Path(folder).expanduser() for folder in settings.negatives]
        self.catalogue = catalogue_for_training(root, negatives, HAZE_STYLES[haze].needs_depth, settings.split)
        self._reader = ExampleReader(self.catalogue, HAZE_STYLES[haze], settings, cache)

        files = self.catalogue.clear_of_each_scene()
        signatures = sign(files) if len(test) or len(files) <= _MOST_SCENES_TO_RECORD else None
        self.left_out = np.flatnonzero([] if signatures is None else found_among(signatures, test))
        if len(self.left_out):
            logger.warning(
                "Left out of training, since the test data shows the same scenes: %d (%s)",
                *(len(self.left_out), name_a_few([files[scene] for scene in self.left_out])),
            )
        scenes = np.setdiff1d(np.arange(len(files)), self.left_out)
        require(len(scenes) >= 2, f"{root} has fewer than two usable scenes: one to train on, and one for validation")
        count = max(1, min(settings.validation_scenes, int(len(scenes) * _MOST_VALIDATION_SHARE)))
        # Not the run's seed: runs that are to be compared must validate on the same scenes.
        self.validation_scenes, training_scenes = np.split(np.random.RandomState(0).permutation(scenes), [count])
        self.training_scene_count = len(training_scenes)
        self.training_examples = np.flatnonzero(np.isin(self.catalogue.scenes, training_scenes))
        self.signatures = sign([]) if signatures is None else signatures[training_scenes]
        kind = "pairs" if self.catalogue.hazy else f"clear images under {haze} haze"
        logger.info(
            "Data in %s: %s %s; scenes set aside for validation: %d",
            *(self.name, f"{len(self.training_examples):,}", kind, count),
        )

    def validation(self, count: int, share: slice) -> Iterator[Example]:
        """That share of `count` whole images, taken from the scenes in turn, with the same haze at every call."""
        by_scene = [np.flatnonzero(self.catalogue.scenes == scene).tolist() for scene in self.validation_scenes]
        for number in range(count)[share]:
            turn, scene = divmod(number, len(by_scene))
            examples = by_scene[scene]
            if turn < len(examples) or self.catalogue.hazy is None:
                yield self._reader.whole(examples[turn % len(examples)], np.random.default_rng(number))

    def crop(self, index: int, strangers: int, rng: np.random.Generator) -> Example:
        """With its `scene`, and `strangers`: hazy crops of other scenes."""
        spliced = self._splice > 0 and rng.random() < self._splice
        example = self._reader.crop(index, rng, int(rng.choice(self.training_examples)) if spliced else None)
        others = [self._reader.crop(self._other_scene(index, rng), rng)["hazy"] for _ in range(strangers)]
        stacked = np.array(others, np.uint8).reshape(-1, *example["hazy"].shape)
        return example | {"scene": self.catalogue.scenes[index], "strangers": stacked}

    def _other_scene(self, index: int, rng: np.random.Generator) -> int:
        while self.catalogue.scenes[other := rng.choice(self.training_examples)] == self.catalogue.scenes[index]:
            pass
        return int(other)
