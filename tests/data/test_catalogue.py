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
        {"hazy/a/1.png": "gt/a/1.png", "hazy/b/1.png": "gt/b/1.png"},
    ],
)
def test_layouts_pair_up_among_stray_files(tmp_path, pairs):
    hazy_folder = next(iter(pairs)).split("/")[0]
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
        (["indoor/hazy/1.png", "indoor/gt/1.png"], "did you mean .*indoor"),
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
