import io

import numpy as np
import pytest
from PIL import Image

from jaxdehaze import InputError
from jaxdehaze.data.pairs import read_rgb
from jaxdehaze.metrics.dhqi import dhqi_features
from jaxdehaze.metrics.niqe import niqe
from jaxdehaze.metrics.regressor import read_regressor
from tests.helpers import FIXTURES, hazy_photo


# I08 and I19 have flat areas, where MATLAB's own score rests on its rounding noise.
@pytest.mark.parametrize(
    ("name", "matlab", "within"), [("I04", 3.6549, 1e-4), ("I08", 3.1840, 0.02), ("I19", 8.6352, 0.035)]
)
def test_niqe_matches_matlab(research_data, name, matlab, within):
    assert niqe(read_rgb(research_data / f"iqa/niqe/{name}.png").astype(float)) == pytest.approx(matlab, abs=within)


@pytest.mark.parametrize("image", [hazy_photo(size=(191, 191)), np.zeros((200, 200, 3))])
def test_niqe_has_no_value_for_small_or_flat_images(image):
    assert np.isnan(niqe(image))


def test_the_dhqi_regressor_gives_the_listed_score(research_data):
    features = [0.246160, 7.181980, 15.516507, 0.239628, 5.202913, 0.997006]
    features += [0.990791, 0.999956, 0.989328, 0.980599, 0.999915, 1.000090]
    assert read_regressor(research_data / "iqa/dhqi")(np.array(features)) == pytest.approx(68.9926, abs=1e-3)


def test_a_regressor_saved_on_windows_gives_the_value_worked_out_by_hand(tmp_path):
    for name in ("model", "range"):
        (tmp_path / name).write_text((FIXTURES / "dhqi" / name).read_text(), "utf-8-sig", newline="\r\n")
    # Features of 1 scale to 0, which is at squared distances 1 and 0.5 from the two support vectors.
    assert read_regressor(tmp_path)(np.ones(12)) == pytest.approx(3 * np.exp(-0.5) - 2 * np.exp(-0.25) + 50)
    (tmp_path / "range").unlink()
    with pytest.raises(InputError, match="range: there is no such file"):
        read_regressor(tmp_path)


def test_dhqi_features_of_an_image_against_itself():
    halves = np.repeat([[[40.0] * 3] * 16 + [[200.0] * 3] * 16], 32, axis=0)
    features = dhqi_features(halves, halves)
    np.testing.assert_allclose(features[[0, 1, *range(5, 11)]], [120 / 255, *[1] * 7])
    assert np.isfinite(dhqi_features(np.zeros((1, 1, 3)), np.zeros((1, 1, 3)))).all()


def test_dhqi_sees_jpeg_blocks():
    photo, encoded = hazy_photo(size=(320, 240)), io.BytesIO()
    Image.fromarray(photo).save(encoded, "JPEG", quality=5)
    assert dhqi_features(photo * 1.0, photo * 1.0)[11] == pytest.approx(1, abs=0.15)
    assert dhqi_features(photo * 1.0, np.asarray(Image.open(encoded), float))[11] > 1.5
