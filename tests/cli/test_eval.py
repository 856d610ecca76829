import csv
import json
import re

import numpy as np
import pytest

from jaxdehaze.models import build_network
from jaxdehaze.weights.files import save_weights
from tests.helpers import FIXTURES, contents, hazy_photo, noise_image, save_image


@pytest.fixture
def pairs(tmp_path):
    clear = noise_image(20, 24) // 2
    save_image(tmp_path / "data/gt/1.png", clear)
    for version, veil in enumerate((10, 100)):
        save_image(tmp_path / f"data/hazy/1_{version}.png", clear + veil)
        save_image(tmp_path / f"theirs/1_{version}.BMP", clear + 1)


def test_json_has_an_object_for_each_model_and_folder(command, pairs):
    flags = "data --model none --model dcp --outputs theirs --protocol skimage --json"
    untouched, dark_channel, theirs = json.loads(command("eval", *flags.split()).out)
    assert untouched.keys() == {"model", "protocol", "images", "psnr", "ssim", "niqe"}
    assert (dark_channel["model"], dark_channel["protocol"], dark_channel["images"]) == ("dcp", "skimage", 2)
    assert untouched["psnr"] == pytest.approx(np.mean(20 * np.log10([25.5, 2.55])))
    assert theirs["psnr"] == pytest.approx(20 * np.log10(255), abs=1e-3)
    assert untouched["niqe"] is None  # too small


def test_without_clear_images_the_scores_need_no_reference(command, tmp_path):
    save_image(tmp_path / "photos/a.png", hazy_photo(size=(300, 200)))
    (row,) = json.loads(command("eval", "photos", "--model", "none", "--dhqi-model", FIXTURES / "dhqi", "--json").out)
    assert row.keys() == {"model", "protocol", "images", "niqe", "dhqi"}
    assert row["niqe"] > 0
    command("eval", "photos", "--metrics", "psnr", fails="need clear images")


def test_names_stay_text_in_the_report_and_the_tables(command, pairs, tmp_path):
    name = "=1+1<img src=x>|a_b&%.safetensors"
    save_weights(tmp_path / name, build_network({"name": "aodnet"}), {})
    (tmp_path / "data/hazy/1_0.png").rename(tmp_path / "data/hazy/1_<script>.png")
    tables = [flag for suffix in ("csv", "md", "tex") for flag in ("--table", f"t.{suffix}")]
    command("eval", "data", "--model", name, "--report", "r.html", *tables)

    (row,) = csv.DictReader((tmp_path / "t.csv").read_text().splitlines())
    assert (row["Model"], row["Parameters (M)"]) == (f"'{name}", "0.002")
    assert float(row["MACs (G)"]) == pytest.approx((1761 - 15) * 256**2 / 1e9, abs=0.005)
    assert r"=1+1\<img src=x\>\|a\_b\&%" in (tmp_path / "t.md").read_text()
    assert r"\textbar{}a\_b\&\%" in (tmp_path / "t.tex").read_text()
    page = (tmp_path / "r.html").read_text()
    assert "1_&lt;script&gt;.png (worst)" in page
    assert "<script" not in page
    assert set(re.findall(r'<img src="?(\w+)', page)) == {"data"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("nowhere", "there is no folder nowhere"),
        ("data --outputs data/gt", "no image in data/gt pairs with"),
        ("data --table t.xlsx", "choose from .csv"),
        ("data --table mine.csv", "add --overwrite"),
        ("data --report data/gt/1.png --overwrite", "must end in .html"),
        ("data --metrics lpips", "choose from psnr"),
        ("data --dhqi-model theirs", "there is no such file"),
    ],
)
def test_refusals_change_nothing(command, pairs, tmp_path, arguments, message):
    (tmp_path / "mine.csv").write_text("mine")
    before = contents(tmp_path)
    command("eval", *arguments.split(), fails=message)
    assert contents(tmp_path) == before


def test_an_output_of_another_size_is_named(command, pairs, tmp_path):
    save_image(tmp_path / "theirs/1_1.BMP", noise_image(16, 16))
    command("eval", "data", "--outputs", "theirs", fails="1_1.BMP is 16×16 pixels")
