import importlib.util
import sys

import numpy as np
import pytest

from jaxdehaze import InputError
from jaxdehaze.configs.settings import DataSettings
from jaxdehaze.data.training_data import TrainingData
from jaxdehaze.evaluation.images import evaluation_set
from tests.helpers import noise_image, save_image

pytestmark = pytest.mark.skipif(not importlib.util.find_spec("tensorflow_datasets"), reason="needs the tfds extra")


def test_a_paired_folder_goes_through_tfds_and_back_without_tensorflow(tmp_path):
    from jaxdehaze.data.tfds_builder import PairedFolder

    for scene, version in np.ndindex(4, 2):
        split, clear = "train" if scene else "test", noise_image(20, 30, scene)
        save_image(tmp_path / f"mine/{split}/gt/{scene}.png", clear)
        save_image(tmp_path / f"mine/{split}/hazy/{scene}_{version}.bmp", 255 - clear)
    builder = PairedFolder(tmp_path / "mine", data_dir=tmp_path / "tfds")
    builder.download_and_prepare()
    np.testing.assert_array_equal(builder.as_data_source("test")[0]["clear"], noise_image(20, 30, 0))

    data = TrainingData(DataSettings(f"tfds:{builder.data_dir}", crop=8))
    assert np.bincount(data.parts[0].catalogue.scenes).tolist() == [2, 2, 2]
    batch = next(data.batches(4, seed=0))
    np.testing.assert_array_equal(batch["hazy"], 255 - batch["clear"])
    assert len(evaluation_set(f"tfds:{builder.data_dir}")) == 2
    assert "tensorflow" not in sys.modules


def test_a_folder_that_tfds_did_not_write_is_named(tmp_path):
    with pytest.raises(InputError, match="cannot use tfds:"):
        TrainingData(DataSettings(f"tfds:{tmp_path}"))
