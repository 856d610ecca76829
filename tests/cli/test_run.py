import numpy as np
import pytest
from PIL import Image

import jaxdehaze
from tests.helpers import contents, noise_image, save_image


def test_a_folder_keeps_its_names_and_a_corrupt_file_costs_only_itself(command, tmp_path):
    for name in ("a b.PNG", "trip/霧.jpg"):
        save_image(tmp_path / "in" / name)
    for name in ("._a.png", "notes.txt", "broken.jpg"):
        (tmp_path / "in" / name).write_text("text")
    printed = command("run", "in", "-o", "out", fails="1 of 3 files failed")
    assert "broken.jpg" in printed.err
    assert contents(tmp_path / "out").keys() == {"a b.PNG", "trip/霧.jpg"}
    np.testing.assert_array_equal(Image.open("out/a b.PNG"), jaxdehaze.dehaze(noise_image(20, 24)))


def test_compare_format_and_overwrite(command, tmp_path):
    save_image(tmp_path / "in/a.bmp")
    for _ in range(2):  # the second run must not take the first one's results for inputs
        command("run", "in", "-o", "in/out", "--compare", "--format", "png", "--strength", "0", "--overwrite")
    assert contents(tmp_path / "in/out").keys() == {"a.png"}
    np.testing.assert_array_equal(Image.open("in/out/a.png"), np.hstack([noise_image(20, 24)] * 2))


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("in/a.png -o in/a.png --overwrite", "never overwritten"),
        ("in -o in --overwrite", "never overwritten"),
        ("in/a.png -o in/a.jpg", "add --overwrite"),
        ("in -o out --format png", "would both be written"),
        ("in -o out.png", "give a folder"),
        ("in/a.png -o out.pdf", "cannot write .pdf"),
        ("in/a.png -o out.png --format jpg", "contradicts"),
        ("missing -o out", "there is no file or folder missing"),
        ("in -o out --model best", "neither a name"),
        ("in -o out --model in", "is it a work directory?"),
        ("in -o out --model in/a.png", "not a safetensors file"),
        ("in -o out --strength 2", "between 0 and 1"),
    ],
)
def test_a_refused_run_changes_nothing(command, tmp_path, arguments, message):
    for name in ("a.png", "a.jpg"):
        save_image(tmp_path / "in" / name)
    before = contents(tmp_path)
    command("run", *arguments.split(), fails=message)
    assert contents(tmp_path) == before
