import subprocess
import sys

import jax
import numpy as np
import pytest
from PIL import Image

import jaxdehaze
from jaxdehaze.inference.canvas import Canvases
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.media.levels import to_unit
from jaxdehaze.models import build_network
from jaxdehaze.models.dark_channel import DarkChannelPrior
from tests.helpers import TINY_C2PNET, TINY_CMTNET, hazy_photo, jittered, noise_image, uniform

NETWORKS = {
    "c2pnet": lambda: build_network(TINY_C2PNET | {"width": 48}),
    "cmtnet": lambda: jittered(build_network(TINY_CMTNET), np.float32),
    "gcanet": lambda: jittered(build_network({"name": "gcanet", "width": 4}), np.float32),
    "griddehazenet": lambda: build_network({"name": "griddehazenet", "width": 2, "columns": 2}),
    "dcp": DarkChannelPrior,
}


@pytest.mark.parametrize("name", NETWORKS)
def test_padding_to_a_shared_canvas_does_not_change_the_result(name):
    dehazer, image = Dehazer(NETWORKS[name]()), uniform(37, 59, 3).astype("f")
    dehazer(image[:1, :1])  # the first size runs as it is, later ones on a canvas
    for picture in (image, image[:1, :1] / 2):
        padded = dehazer(picture)
        for _ in range(3):  # a size that keeps coming earns a program of its own
            exact = dehazer(picture)
        np.testing.assert_allclose(padded, exact, atol=1e-5)
    assert len(dehazer._engine._programs) == 3


@pytest.mark.parametrize("sides", [(100, 200), (300, 700)])
def test_fifty_sizes_share_a_few_canvases_without_much_waste(sides):
    canvases, sizes = Canvases(), np.random.default_rng(0).integers(*sides, (50, 2))
    padded = np.array([canvases.padded_size(tuple(size)) or size for size in sizes])
    assert (padded >= sizes).all()
    assert len(np.unique(padded, axis=0)) <= 16
    assert padded.prod(axis=1).sum() < 1.35 * sizes.prod(axis=1).sum()


@pytest.mark.parametrize(
    "convert",
    [
        lambda x: x * np.uint16(257),
        lambda x: x.astype(np.int64),
        lambda x: x / 255,
        lambda x: jax.numpy.asarray(x) / 255,
        lambda x: np.stack([x, x]),
    ],
)
def test_the_result_has_the_inputs_shape_and_type(convert):
    image = convert(noise_image(12, 14))
    result = jaxdehaze.dehaze(image)
    assert (type(result), result.dtype, result.shape) == (type(image), image.dtype, image.shape)
    assert np.abs(to_unit(np.asarray(result)) - to_unit(jaxdehaze.dehaze(noise_image(12, 14)))).max() < 1 / 255


def test_strength_blends_input_and_result():
    image = 0.5 + uniform(12, 14, 3).astype("f") / 2
    np.testing.assert_array_equal(jaxdehaze.dehaze(image, strength=0), image)
    np.testing.assert_allclose(jaxdehaze.dehaze(image, 0.5), (image + jaxdehaze.dehaze(image)) / 2, atol=1e-6)


@pytest.mark.parametrize("level", [0, 255])
def test_flat_pictures_stay_as_they_are(level):
    np.testing.assert_allclose(jaxdehaze.dehaze(np.full((12, 14, 3), level, np.uint8)), level, atol=3)


@pytest.mark.parametrize(
    ("image", "message"),
    [
        (np.zeros((3, 8, 8)), "move the channels last"),
        (np.zeros((8, 8)), "must be H×W×3"),
        (np.zeros((0, 8, 3)), "empty"),
        (np.full((8, 8, 3), 200.0), "divide 0–255 values by 255"),
        (np.full((8, 8, 3), np.nan), "not finite"),
        (np.full((8, 8, 3), 300), "within 0–255"),
    ],
)
def test_arrays_that_are_not_images_are_explained(image, message):
    with pytest.raises(jaxdehaze.InputError, match=message):
        jaxdehaze.dehaze(image)


def test_dehazing_imports_no_training_library():
    script = "import sys, jaxdehaze; jaxdehaze.load(); assert not {'grain', 'orbax', 'tensorboardX'} & set(sys.modules)"
    assert subprocess.run([sys.executable, "-c", script], check=False).returncode == 0


@pytest.mark.parametrize("mode", ["RGB", "RGBA", "L", "LA"])
def test_a_pillow_image_keeps_its_mode(mode):
    image = Image.fromarray(np.dstack([hazy_photo(), noise_image(120, 160)[..., 0]])).convert(mode)
    result = jaxdehaze.dehaze(image)
    assert (result.mode, result.size) == (mode, image.size)
    assert np.std(result.getchannel(0)) > 1.15 * np.std(image.getchannel(0))
    assert "A" not in mode or result.getchannel("A") == image.getchannel("A")


def test_a_loaded_model_works_inside_jit_vmap_and_grad():
    # Larger than one of the pieces in which a concrete array is done.
    model, image = jaxdehaze.load(), to_unit(hazy_photo(size=(400, 230)))
    np.testing.assert_allclose(jax.jit(jax.vmap(model))(image[None])[0], model(image), atol=1e-4)
    gradient = jax.jit(jax.grad(lambda x: model(x).mean()))(image)
    change = (model(image + 1e-3).mean(dtype=float) - model(image - 1e-3).mean(dtype=float)) / 2e-3
    assert gradient.sum() == pytest.approx(change, rel=0.05, abs=0.02)
