import numpy as np
import pytest
from skimage import color, metrics

from jaxdehaze import InputError
from jaxdehaze.metrics.fidelity import fidelity
from tests.helpers import hazy_photo, normal, uniform

GAUSSIAN = {"gaussian_weights": True, "use_sample_covariance": False}


def pooled(image):
    """Adaptive average pooling by 2, as PyTorch's documentation defines it."""
    for _ in range(2):
        n, m = len(image), len(image) // 2
        image = np.stack([image[i * n // m : -(-(i + 1) * n // m)].mean(axis=0) for i in range(m)], axis=1)
    return image


@pytest.mark.parametrize(
    ("protocol", "prepare", "options"),
    [
        # scikit-image leaves out the outer five pixels, so five of zeros make it score the whole zero-padded map.
        ("ffa", lambda image: np.pad(image, ((5, 5), (5, 5), (0, 0))), GAUSSIAN),
        ("dehazeformer", pooled, GAUSSIAN),
        ("skimage", np.asarray, {}),
        ("y", lambda image: color.rgb2ycbcr(image)[..., :1] / 255, GAUSSIAN),
    ],
)
def test_protocols_match_scikit_image_on_the_clipped_output(protocol, prepare, options):
    clear = hazy_photo(size=(427, 391)) / 255
    restored = 1.3 * clear - 0.2 + 0.02 * normal(*clear.shape)
    pair, scores = (clear, restored.clip(0, 1)), fidelity(restored, clear, protocol)
    expected = metrics.peak_signal_noise_ratio(*(map(prepare, pair) if protocol == "y" else pair), data_range=1)
    assert scores["psnr"] == pytest.approx(expected, abs=1e-4)
    expected = metrics.structural_similarity(*map(prepare, pair), data_range=1, channel_axis=-1, **options)
    assert scores["ssim"] == pytest.approx(expected, abs=1e-5)


def test_identical_images_have_finite_scores():
    assert fidelity(uniform(4, 4, 3), uniform(4, 4, 3)) == pytest.approx({"psnr": 100, "ssim": 1})


def test_an_image_smaller_than_the_window_is_refused_where_there_is_no_padding():
    with pytest.raises(InputError, match="at least 11×11"):
        fidelity(uniform(10, 40, 3), uniform(10, 40, 3), "y")
