import jax
import numpy as np
import pytest

from jaxdehaze.layers.parameters import count_parameters
from jaxdehaze.models import build_network, default_description


@pytest.mark.parametrize(
    ("name", "millions"), [("aodnet", 0.002), ("gcanet", 0.70), ("griddehazenet", 0.96), ("ffanet", 4.46)]
)
def test_published_parameter_counts(name, millions):
    assert count_parameters(build_network(default_description(name))) / 1e6 == pytest.approx(millions, abs=0.005)


@pytest.mark.parametrize(
    "description", [{"name": "gcanet", "multiscale_transformer": True}, {"name": "griddehazenet"}, {"name": "veilnet"}]
)
@pytest.mark.parametrize("size", [(1, 1), (37, 22)])
def test_the_result_has_the_inputs_size(description, size):
    assert jax.eval_shape(build_network(description), np.zeros((1, *size, 3), "f")).shape == (1, *size, 3)
