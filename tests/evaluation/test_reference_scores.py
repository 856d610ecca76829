import csv

import pytest

from jaxdehaze.cli import main
from jaxdehaze.evaluation.images import evaluation_set
from jaxdehaze.evaluation.methods import Model
from jaxdehaze.evaluation.scores import Scoring, evaluate
from tests.helpers import REFERENCE

FIDELITY = Scoring(metrics=("psnr", "ssim"))


@pytest.mark.parametrize(
    ("model", "count"),
    [("none", 26), ("aodnet", 26), ("gcanet", 1), pytest.param("gcanet", 26, marks=pytest.mark.slow)],
)
def test_reference_rows(research_data, tmp_path, model, count):
    weights = "none" if model == "none" else str(tmp_path / "converted.safetensors")
    if model != "none":
        assert main(["convert", str(research_data / f"weights/{model}.pth"), "--arch", model, "-o", weights]) == 0
    with (REFERENCE / "scores.tsv").open() as file:
        rows = {(x["set"], x["image"]): x for x in csv.DictReader(file, delimiter="\t") if x["model"] == model}
    method = Model(weights)
    for name in ("sots_indoor", "sots_outdoor"):
        images = evaluation_set(research_data / "test" / name)
        images.hazy.names = images.hazy.names[:count]
        (result,) = evaluate([method], images, FIDELITY)
        for path, scores in zip(images.hazy, result.by_image, strict=True):
            assert scores["psnr"] == pytest.approx(float(rows[name, path.name]["psnr"]), abs=0.02)
            assert scores["ssim"] == pytest.approx(float(rows[name, path.name]["ssim"]), abs=0.0005)


@pytest.mark.parametrize(("name", "expected"), [("sots_indoor", 19.29), ("sots_outdoor", 18.06)])
def test_the_dark_channel_prior(research_data, name, expected):
    (result,) = evaluate([Model("dcp")], evaluation_set(research_data / "test" / name), FIDELITY)
    assert result.means()["psnr"] == pytest.approx(expected, abs=0.01)


@pytest.mark.parametrize(
    ("model", "name", "least"),
    [
        ("reside", "sots_indoor", 30.1),
        ("reside", "sots_outdoor", 30.9),
        ("photo", "real_pairs", 15.1),
        ("photo", "sots_outdoor", 29.5),
    ],
)
def test_the_shipped_weights_keep_the_model_cards_scores(research_data, model, name, least):
    (result,) = evaluate([Model(model)], evaluation_set(research_data / "test" / name), FIDELITY)
    assert result.means()["psnr"] >= least
    assert result.seen == 0
