import jax
import numpy as np
import pytest
from hypothesis import example, given, settings
from hypothesis import strategies as st

from jaxdehaze.configs import cmt
from jaxdehaze.layers.parameters import count_parameters, parameters_of
from jaxdehaze.models import build_network
from tests.helpers import TINY_CMTNET, uniform


@settings(max_examples=4, derandomize=True, deadline=None)
@given(st.integers(1, 150), st.integers(1, 150))
@example(1, 1)
@example(37, 131)
def test_any_size_keeps_its_shape(height, width):
    image = jax.ShapeDtypeStruct((2, height, width, 3), "float32")
    assert jax.eval_shape(lambda x: build_network(TINY_CMTNET)(x), image).shape == image.shape


@pytest.mark.parametrize(
    ("preset", "millions"), [("base", 6.59), ("haze_aware", 8.48), ("transformer", 28.02), ("contrastive", 28.02)]
)
def test_table_5_presets_have_the_documented_sizes(preset, millions):
    network = build_network(cmt.get_config(preset).model.to_dict())
    assert round(count_parameters(network) / 1e6, 2) == millions
    assert jax.eval_shape(lambda x: network(x), np.zeros((1, 9, 5, 3), "f")).shape == (1, 9, 5, 3)


def test_every_tensor_gets_a_gradient_once_the_zero_layers_have_moved():
    # Wide enough that no gate's ReLU is dead, and large enough that the deepest window holds several pixels.
    network, hazy = build_network(TINY_CMTNET | {"width": 8, "head_width": 8}), uniform(1, 64, 64, 3).astype("f")
    gradient_of = jax.jit(jax.grad(lambda network: ((network(hazy) - hazy**2) ** 2).mean()))
    for _ in range(2):  # the last layer moves first, then the offsets
        network = jax.tree.map(lambda p, g: p - 1e-3 * np.sign(g), network, gradient_of(network))
    gradients = parameters_of(gradient_of(network))
    assert [name for name, g in gradients.items() if not (np.isfinite(g).all() and np.any(g))] == []
    for name in (name for name in gradients if name.endswith("query_key_value.kernel")):
        assert all(part.any() for part in np.split(np.asarray(gradients[name]), 3, axis=-1)), name
