import json

import numpy as np
import pytest
from PIL import Image

import jaxdehaze
from jaxdehaze.data.catalogue import catalogue_pairs
from jaxdehaze.layers.parameters import parameters_of
from jaxdehaze.weights.files import read_origin
from tests.helpers import FIXTURES, PHOTOS, contents, save_image

START = FIXTURES / "format1/c2pnet.safetensors"


@pytest.fixture
def photos(tmp_path):
    for number, path in enumerate(PHOTOS[:4]):
        save_image(tmp_path / f"photos/IMG_{number}.png", np.asarray(Image.open(path).resize((40, 32))))


def test_synth_is_seeded_and_keeps_a_photos_versions_in_one_scene(command, photos, tmp_path):
    for out, seed in (("a", 0), ("b", 0), ("c", 1)):
        command("synth", "photos", "-o", out, "--versions", 2, "--seed", seed, "--haze", "camera")
    assert contents(tmp_path / "a") == contents(tmp_path / "b") != contents(tmp_path / "c")
    assert catalogue_pairs(tmp_path / "a").scenes.tolist() == [0, 0, 1, 1, 2, 2, 3, 3]
    command("synth", "photos", "-o", "a", fails="not an empty folder")


def test_synth_puts_no_haze_where_the_depth_is_zero(command, photos, tmp_path):
    for number in range(4):
        save_image(tmp_path / f"far/IMG_{number}.png", np.repeat(np.uint8([[0] * 20 + [255] * 20]), 32, axis=0))
    command("synth", "photos", "--depth", "far", "-o", "pairs")
    hazy, clear = (np.asarray(Image.open(f"pairs/{name}/0001_1_IMG_0.png")) for name in ("hazy", "clear"))
    np.testing.assert_array_equal(hazy[:, :20], clear[:, :20])
    assert hazy[:, 20:].std() < 0.6 * clear[:, 20:].std()


def test_negatives_resume_and_pair_up_for_training(command, photos, tmp_path):
    command("synth", "photos", "-o", "pairs")
    flags = ["negatives", "pairs", "--model", "none", "--model", "photo", "-o", "made"]
    assert "--config.data.negatives=made/none,made/photo" in command(*flags).err
    whole = contents(tmp_path / "made")
    (tmp_path / "made/photo/0002_2_IMG_1.png").unlink()
    assert "1 to make, 3 already there" in command(*flags).err
    assert contents(tmp_path / "made") == whole
    pairs = catalogue_pairs(tmp_path / "pairs", [tmp_path / "made/photo"])
    np.testing.assert_array_equal(Image.open(pairs.negatives[0][2]), jaxdehaze.dehaze(Image.open(pairs.hazy[2])))

    (tmp_path / "photo.safetensors").write_bytes(START.read_bytes())
    command("negatives", "pairs", "--model", "photo.safetensors", "-o", "made", fails="from another model")


def test_fine_tuning_starts_from_the_weights_and_records_its_scenes(command, photos, tmp_path):
    command("synth", "photos", "-o", "pairs")
    flags = [f"--config.train.start_from={START}", "--config.train.steps=2", "--config.data.crop=16"]
    command("train", "--config", "finetune", "--config.data.root=pairs", "--workdir", "tuned", *flags)
    before, after = (parameters_of(jaxdehaze.load(model).network) for model in (START, "tuned"))
    assert 0 < max(np.abs(before[name] - after[name]).max() for name in before) < 1e-4
    assert read_origin(tmp_path / "tuned/model.safetensors")["started_from"] == START.name

    printed = command("eval", "pairs", "--model", "tuned", "--json")
    assert "tuned was trained on the scenes of 4 of the 4 images" in printed.err  # one of them by the start's own run
    assert json.loads(printed.out)[0]["images"] == 4
