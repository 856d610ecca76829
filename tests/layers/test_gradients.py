import numpy as np
import pytest

from jaxdehaze.layers.block import AttentionBlock
from jaxdehaze.layers.convolution import Conv, ConvPair, Down, Up
from jaxdehaze.layers.gates import ChannelAttention, FeatureDehazingUnit, PhysicsAwareUnit, PixelAttention
from jaxdehaze.layers.haze_aware import HazeAwareModule
from jaxdehaze.layers.multiscale import MultiscaleConfig, MultiscaleTransformer
from jaxdehaze.layers.repeat import Repeat
from jaxdehaze.layers.transformer import LayerNorm, TransformerLayer
from jaxdehaze.models.cmtnet import MixedBlock
from tests.helpers import check_gradient, jittered, normal, uniform

pytestmark = pytest.mark.usefixtures("float64")

LAYERS = {
    "conv": lambda rng: Conv(32, 32, 3, rng),
    "conv pair": lambda rng: ConvPair(32, 4, rng),
    "down": lambda rng: Down(32, rng),
    "channel attention": lambda rng: ChannelAttention(32, rng),
    "pixel attention": lambda rng: PixelAttention(32, rng),
    "pdu": lambda rng: PhysicsAwareUnit(32, rng),
    "fdu": lambda rng: FeatureDehazingUnit(32, rng),
    "repeated block": lambda rng: Repeat([AttentionBlock(32, "pdu", rng) for _ in range(2)]),
    "layer norm": lambda rng: LayerNorm(32),
    "shifted transformer": lambda rng: TransformerLayer(32, 2, 4, 2, 2, rng),
    "multiscale transformer": lambda rng: MultiscaleTransformer(32, MultiscaleConfig(32, True, 2, 32, 1), rng),
    "haze-aware module": lambda rng: HazeAwareModule(32, rng),
}


@pytest.mark.parametrize("name", LAYERS)
def test_layer(name):
    check_gradient(lambda layer, x: layer(x), jittered(LAYERS[name](np.random.default_rng(0))), normal(2, 5, 6, 32))


def test_up():
    layer = jittered(Up(4, np.random.default_rng(0)))
    check_gradient(lambda layer, x: layer(x, like=np.empty((1, 5, 6, 2))), layer, normal(1, 3, 3, 4))


def test_mixed_block():
    check_gradient(lambda mix, a, b: mix(a, b), jittered(MixedBlock(-1)), normal(1, 2, 2, 3), uniform(1, 2, 2, 3))
