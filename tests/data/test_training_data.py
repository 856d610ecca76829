import itertools

import numpy as np
import pytest
from PIL import Image

from jaxdehaze import InputError
from jaxdehaze.configs.settings import DEMO_DATA, DataSettings
from jaxdehaze.data.training_data import TrainingData
from tests.helpers import PHOTOS, noise_image, save_image


@pytest.fixture
def paired(tmp_path):
    """Hazy is the clear image inverted, and the negative is it halved."""
    for scene, version in np.ndindex(6, 2):
        clear = noise_image(20, 30, scene)
        save_image(tmp_path / f"clear/{scene}.png", clear)
        save_image(tmp_path / f"hazy/{scene}_{version}.png", 255 - clear)
        save_image(tmp_path / f"other/{scene}_{version}.png", clear // 2)
    return {"root": str(tmp_path), "negatives": (str(tmp_path / "other"),)}


def first(count, batches):
    return list(itertools.islice(batches, count))


@pytest.mark.parametrize("crop", [8, 24, 70])
def test_all_images_of_an_example_share_crop_flip_turn_and_seam(paired, crop):
    for batch in first(4, TrainingData(DataSettings(**paired, crop=crop, splice=0.5)).batches(3, seed=0)):
        assert batch["clear"].shape == (3, crop, crop, 3)
        np.testing.assert_array_equal(batch["hazy"], 255 - batch["clear"])
        np.testing.assert_array_equal(batch["negatives"][:, 0], batch["clear"] // 2)


def test_an_epoch_covers_the_training_scenes_and_no_validation_scene(paired):
    data = TrainingData(DataSettings(**paired, crop=8))
    trained_on = next(data.batches(8, seed=0))["scene"].tolist()
    assert sorted([*trained_on, *data.parts[0].validation_scenes.repeat(2)]) == sorted([*range(6)] * 2)
    assert len(list(data.validation())) == 4


def test_splicing_joins_training_scenes_alone(tmp_path):
    for scene in range(6):
        save_image(tmp_path / f"clear/{scene}.png", np.full((10, 10, 3), scene, np.uint8))
    data = TrainingData(DataSettings(str(tmp_path), "varied", crop=10, splice=1.0))
    batch = next(data.batches(32, seed=0))
    left, right = batch["clear"][:, 0, [0, -1], 0].T
    np.testing.assert_array_equal(left, batch["scene"])
    assert (left != right).any()
    assert set(right) == set(range(6)) - set(data.parts[0].validation_scenes)


def test_batch_n_depends_on_the_seed_and_n_alone():
    def batches(seed, first_step, **options):
        settings = DataSettings(DEMO_DATA, "varied", crop=16, zoom_out=3.0, recolour=True, **options)
        return TrainingData(settings).batches(3, seed, first_step, strangers=2)

    sixth = first(6, batches(0, 0))[-1]
    np.testing.assert_equal(next(batches(0, 5, threads=1, cache_gigabytes=0.0)), sixth)
    np.testing.assert_equal(first(3, batches(0, 3, workers=2))[-1], sixth)
    assert not np.array_equal(next(batches(1, 5))["hazy"], sixth["hazy"])


@pytest.mark.parametrize(("dtype", "farthest"), [(np.uint8, 200), (np.uint16, 9000)])
def test_haze_follows_the_scattering_model_inside_the_white_border(tmp_path, dtype, farthest):
    clear, depth = np.full((480, 640, 3), 255, np.uint8), np.zeros((480, 640), dtype)
    clear[10:-10, 10:-10], depth[:, 200:400], depth[:, 400:] = 0, farthest // 2, farthest
    for name in ("1.png", "2.png"):
        save_image(tmp_path / "clear" / name, clear)
        save_image(tmp_path / "depth" / name, depth)
    for _, example in TrainingData(DataSettings(str(tmp_path))).validation():
        assert example["clear"].shape == (460, 620, 3)
        # On black, I = A·(1 − t), and t at the farthest point is the square of t halfway.
        near, middle, far = example["hazy"][0, [0, 300, 600], 0] / 255
        transmission = far / middle - 1
        assert near == 0
        assert 0.55 < -2 * np.log(transmission) < 1.85
        assert 0.66 < middle / (1 - transmission) < 1.04


def test_sots_border_is_cropped_and_other_size_differences_are_refused(tmp_path):
    clear = noise_image(480, 640)
    for scene in "12":
        save_image(tmp_path / f"gt/{scene}.bmp", clear)
        save_image(tmp_path / f"hazy/{scene}_1.bmp", clear[10:-10, 10:-10])
    _, example = next(TrainingData(DataSettings(str(tmp_path))).validation())
    np.testing.assert_array_equal(example["clear"], example["hazy"])
    for scene in "12":
        save_image(tmp_path / f"hazy/{scene}_1.bmp", clear[:470])
    with pytest.raises(InputError, match=r"_1\.bmp is 640×470 pixels but .* is 640×480"):
        next(TrainingData(DataSettings(str(tmp_path))).validation())


def test_hosts_read_their_own_rows_of_the_same_batch(paired):
    data = TrainingData(DataSettings(**paired, crop=8))
    np.testing.assert_equal(next(data.batches(4, 0, rows=slice(2, 4)))["hazy"], next(data.batches(4, 0))["hazy"][2:])


def test_parts_are_mixed_by_weight(tmp_path):
    for name, level in (("dark", 0), ("bright", 255)):
        for scene in range(3):
            save_image(tmp_path / name / f"clear/{scene}.png", np.full((8, 8, 3), level, np.uint8))
    data = TrainingData(DataSettings(str(tmp_path), parts=("dark:varied:3", "bright:varied:1"), crop=8))
    assert next(data.batches(16, seed=0))["clear"].mean() == 255 / 4


def test_scenes_of_the_test_data_are_found_by_content_and_left_out(tmp_path, caplog):
    photos = [Image.open(path) for path in PHOTOS]
    for folder in ("hazy", "gt"):
        for number, photo in enumerate(photos[:5]):
            save_image(tmp_path / f"train/{folder}/{number}.png", np.asarray(photo))
        # Ids restart: test 0 is another scene than train 0, and test 1 is train 3, smaller and as a JPEG.
        save_image(tmp_path / f"test/{folder}/0.png", np.asarray(photos[5]))
        save_image(tmp_path / f"test/{folder}/1.jpg", np.asarray(photos[3].resize((90, 90))), quality=60)
    for options in ({"root": str(tmp_path)}, {"root": str(tmp_path / "train"), "test": (str(tmp_path / "test"),)}):
        (part,) = TrainingData(DataSettings(**options)).parts
        assert sorted([*part.training_examples, *part.validation_scenes]) == [0, 1, 2, 4]
    assert "3.png" in caplog.text
