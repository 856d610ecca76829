"""The training and validation streams of a run. Batch n is a function of the seed and n alone."""

from collections.abc import Iterator
from pathlib import Path

import grain
import numpy as np

from jaxdehaze.configs.settings import DEMO_DATA, DataSettings
from jaxdehaze.data.catalogue import catalogue_for_training
from jaxdehaze.data.examples import Example, ExampleReader
from jaxdehaze.data.haze import HAZE_STYLES
from jaxdehaze.errors import require, require_choice

_DEMO_FOLDER = Path(__file__).with_name("demo")
_MOST_VALIDATION_SHARE = 1 / 3


class TrainingData:
    def __init__(self, settings: DataSettings) -> None:
        require(settings.root, "this preset needs training data: add --config.data.root=DIR")
        require_choice("data.haze", settings.haze, HAZE_STYLES)
        root = _DEMO_FOLDER if settings.root == DEMO_DATA else Path(settings.root).expanduser()
        negatives = [Path(folder).expanduser() for folder in settings.negatives]
        self.catalogue = catalogue_for_training(root, negatives, HAZE_STYLES[settings.haze].needs_depth)
        self._settings, self._reader = settings, ExampleReader(self.catalogue, settings)

        scenes = int(self.catalogue.scenes.max()) + 1
        require(scenes >= 2, f"{root} holds one scene, and training needs another to set aside for validation")
        count = max(1, min(settings.validation_scenes, int(scenes * _MOST_VALIDATION_SHARE)))
        # Not the run's seed: runs that are to be compared must validate on the same scenes.
        self.validation_scenes = np.random.RandomState(0).permutation(scenes)[:count]
        self.training_scene_count = scenes - count
        self.training_examples = np.flatnonzero(~np.isin(self.catalogue.scenes, self.validation_scenes))

    def validation(self) -> Iterator[Example]:
        """Whole images, taken from the scenes in turn, with the same haze at every call."""
        by_scene = [np.flatnonzero(self.catalogue.scenes == scene) for scene in self.validation_scenes]
        for number in range(self._settings.validation_images):
            turn, scene = divmod(number, len(by_scene))
            examples = by_scene[scene]
            if turn < len(examples) or self.catalogue.hazy is None:
                yield self._reader.whole(examples[turn % len(examples)], np.random.default_rng(number))

    def batches(self, batch_size: int, seed: int, first_step: int = 0, strangers: int = 0) -> Iterator[Example]:
        """Endless batches of crops. Each example also has its `scene`, and `strangers`: hazy crops of other scenes."""

        def read(index: int, rng: np.random.Generator) -> Example:
            example = self._reader.crop(index, rng)
            others = [self._reader.crop(self._other_scene(index, rng), rng)["hazy"] for _ in range(strangers)]
            stacked = np.array(others, np.uint8).reshape(-1, *example["hazy"].shape)
            return example | {"scene": self.catalogue.scenes[index], "strangers": stacked}

        examples = grain.MapDataset.source(self.training_examples).seed(seed).shuffle().repeat().random_map(read)
        options = grain.ReadOptions(self._settings.threads, prefetch_buffer_size=2 * self._settings.threads)
        return iter(examples[first_step * batch_size :].batch(batch_size).to_iter_dataset(options))

    def _other_scene(self, index: int, rng: np.random.Generator) -> int:
        while self.catalogue.scenes[other := rng.choice(self.training_examples)] == self.catalogue.scenes[index]:
            pass
        return other
