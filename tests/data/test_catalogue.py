from pathlib import Path

import pytest

from jaxdehaze import InputError
from jaxdehaze.data.catalogue import catalogue_for_training, catalogue_pairs


def touch(root, *names):
    for name in names:
        (root / name).parent.mkdir(parents=True, exist_ok=True)
        (root / name).touch()
    return root


@pytest.mark.parametrize(
    "pairs",
    [
        {"hazy/1_1_0.90179.png": "clear/1.png", "hazy/10_2_0.8.png": "clear/10.png"},
        {"haze/part1/0005_0.8_0.04.jpg": "clear/0005.jpg", "haze/part2/0006_1_0.2.jpg": "clear/0006.jpg"},
        {"hazy/01_hazy.png": "GT/01_GT.png", "hazy/02_hazy.png": "GT/02_GT.png"},
        {"Hazy/IMG_1.JPG": "Target/img_1.png", "Hazy/IMG_2.jpeg": "Target/IMG_2.PNG"},
        {"IN/cafe\u0301 霧.png": "gt/caf\u00e9 霧.png"},
        {"hazy/01_outdoor_hazy.jpg": "GT/01_outdoor_GT.jpg", "hazy/02_outdoor_hazy.JPG": "GT/02_outdoor_GT.jpg"},
        {"01_hazy.png": "01_GT.png", "park_a_hazy.png": "park_a_gt.png", "park_b_HAZY.png": "park_b_GT.png"},
        {"# O-HAZY NTIRE 2018/hazy/01_outdoor_hazy.jpg": "# O-HAZY NTIRE 2018/GT/01_outdoor_GT.jpg"},
        {"synthetic/synthetic/0586.jpg": "synthetic/original/0586.jpg"},
        {"hazy/a/1.png": "gt/a/1.png", "hazy/b/1.png": "gt/b/1.png"},
    ],
)
def test_layouts_pair_up_among_stray_files(tmp_path, pairs):
    hazy_folder = Path(next(iter(pairs))).parent
    strays = [f"{hazy_folder}/{name}" for name in (".DS_Store", "._1.png", "Thumbs.db", "notes.txt", "__MACOSX/1.png")]
    found = catalogue_pairs(touch(tmp_path, *pairs, *pairs.values(), *strays, "trans/1_1.png"))
    assert {found.hazy[i]: found.clear[i] for i in range(len(found))} == {
        tmp_path / hazy: tmp_path / clear for hazy, clear in pairs.items()
    }


def test_versions_of_one_scene_share_its_number(tmp_path):
    names = ["7_1.png", "7_2.png", "8_1.png", "IMG_1.png", "IMG_2.png"]
    touch(tmp_path, *(f"{folder}/{name}" for folder in ("hazy", "GT") for name in names))
    assert catalogue_pairs(tmp_path).scenes.tolist() == [0, 0, 1, 2, 3]


@pytest.mark.parametrize(
    ("names", "message"),
    [
        (["hazy/1_1.png", "hazy/2_1.png", "clear/1.png"], "no image in .*clear pairs with .*2_1.png"),
        (["hazy/1_1.png", "clear/1.png", "clear/1.jpg"], "1_1.png has no single partner.*1.jpg, 1.png"),
        (["hazy/IMG_3.png", "hazy/IMG_1.png", "clear/IMG_1.png"], "no image in .*clear pairs with .*IMG_3.png"),
        (["hazy/1.png", "clear/1.png", "gt/1.png"], "more than one folder of clear images"),
        (["indoor/gt/1.png", "outdoor/gt/1.png"], "several data sets; did you mean .*indoor or .*outdoor"),
        (["test/hazy/1.png", "test/gt/1.png"], "no train split"),
        (["hazy/notes.txt", "clear/1.png"], "no images in .*hazy"),
        (["clear/1.png", "foggy/1.png"], "neither a hazy nor a depth folder"),
        (["clear/1.png", "clear/2.png", "depth/1.png"], "no image in .*depth pairs with .*2.png"),
    ],
)
def test_broken_layouts_are_named(tmp_path, names, message):
    with pytest.raises(InputError, match=message):
        catalogue_for_training(touch(tmp_path, *names), [], needs_depth=True)


def test_a_negative_must_be_of_the_same_hazy_image_not_just_the_scene(tmp_path):
    touch(tmp_path, "hazy/1_1.png", "hazy/1_2.png", "clear/1.png", "aod/1_1.jpg")
    with pytest.raises(InputError, match=r"aod pairs with .*1_2\.png"):
        catalogue_pairs(tmp_path, [tmp_path / "aod"])


@pytest.mark.parametrize(
    ("hazy", "clear", "count", "tested"),
    [
        ("set/{:02}_hazy.png", "set/{:02}_GT.png", 55, range(51, 56)),
        ("Dense_Haze/hazy/{:02}_hazy.png", "Dense_Haze/GT/{:02}_GT.png", 55, range(51, 56)),
        ("NH-HAZE2/hazy/{:02}.png", "NH-HAZE2/clean/{:02}.png", 25, range(21, 26)),
        ("mine/hazy/{:02}.png", "mine/clean/{:02}.png", 25, None),
    ],
)
def test_ntire_sets_have_their_usual_splits_and_others_have_none(tmp_path, hazy, clear, count, tested):
    everything = range(1, count + 1)
    touch(tmp_path, *(name.format(number) for number in everything for name in (hazy, clear)))
    found = {
        x: [int(path.name[:2]) for path in catalogue_pairs(tmp_path, split=x).hazy] for x in ("train", "test", "all")
    }
    assert found["all"] == [*everything]
    assert found["test"] == [*(tested or everything)]
    assert found["train"] == [number for number in everything if number not in (tested or ())]


def test_train_and_test_folders_are_told_apart(tmp_path):
    touch(tmp_path, *(f"Haze4K/{x}/{name}" for x in ("Train", "test") for name in ("haze/1_0.6_0.6.png", "gt/1.png")))
    assert catalogue_for_training(tmp_path, [], needs_depth=True).clear[0] == tmp_path / "Haze4K/Train/gt/1.png"
    assert catalogue_pairs(tmp_path, split="test").clear[0] == tmp_path / "Haze4K/test/gt/1.png"
