import csv

import numpy as np
import pytest
from skimage import metrics

import jaxdehaze
from jaxdehaze.data.catalogue import catalogue_pairs
from jaxdehaze.evaluation.scores import mean_scores, score_image, score_pairs
from tests.helpers import REFERENCE, normal, uniform


def test_scores_match_scikit_image_on_the_clipped_output():
    clear = uniform(30, 40, 3)
    restored = clear + 0.2 * normal(30, 40, 3)
    clipped, scores = restored.clip(0, 1), score_image(restored, clear)
    assert scores["psnr"] == pytest.approx(metrics.peak_signal_noise_ratio(clear, clipped, data_range=1))
    # scikit-image leaves out the outer five pixels, so five of zeros make it score the whole zero-padded map.
    padded = (np.pad(image, ((5, 5), (5, 5), (0, 0))) for image in (clear, clipped))
    options = {"data_range": 1, "channel_axis": -1, "gaussian_weights": True, "use_sample_covariance": False}
    assert scores["ssim"] == pytest.approx(metrics.structural_similarity(*padded, **options))


def test_identical_images_have_finite_scores():
    assert score_image(uniform(4, 4, 3), uniform(4, 4, 3)) == pytest.approx({"psnr": 100, "ssim": 1})


@pytest.mark.parametrize(("name", "dark_channel_psnr"), [("sots_indoor", 19.29), ("sots_outdoor", 18.06)])
def test_reference_scores_on_sots(research_data, name, dark_channel_psnr):
    pairs = catalogue_pairs(research_data / "test" / name)
    untouched, dark_channel = zip(*score_pairs([jaxdehaze.load("none"), jaxdehaze.load("dcp")], pairs), strict=True)
    assert mean_scores(dark_channel)["psnr"] == pytest.approx(dark_channel_psnr, abs=0.01)
    with (REFERENCE / "scores.tsv").open() as file:
        rows = {(row["set"], row["image"], row["model"]): row for row in csv.DictReader(file, delimiter="\t")}
    for index, scores in enumerate(untouched):
        row = rows[name, pairs.hazy[index].name, "none"]
        assert scores == pytest.approx({"psnr": float(row["psnr"]), "ssim": float(row["ssim"])}, abs=2e-4)
