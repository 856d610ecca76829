import numpy as np
import pytest

import jaxdehaze
from jaxdehaze.inference.tiles import restore_in_tiles
from jaxdehaze.metrics.fidelity import psnr
from tests.helpers import FIXTURES, hazy_photo


@pytest.mark.parametrize("name", ["c2pnet", pytest.param("cmtnet", marks=pytest.mark.slow)])
def test_nine_tiles_give_the_whole_images_result(name):
    model, image = jaxdehaze.load(FIXTURES / f"format1/{name}.safetensors"), hazy_photo(size=(530, 490))
    image[:, :200] //= 3  # so that tiles which pooled for themselves would disagree
    tiled = np.empty(image.shape, np.float32)
    restore_in_tiles(model.network, image, 1.0, tiled, core=192)
    assert psnr(tiled, model.restore(image)) > 60
