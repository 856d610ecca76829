import jax
import numpy as np
import pytest

from jaxdehaze.layers.gates import FeatureDehazingUnit
from jaxdehaze.layers.parameters import count_parameters, parameters_of
from jaxdehaze.models import build_network
from jaxdehaze.weights.authors import import_network, their_names
from tests.helpers import REFERENCE, TINY_C2PNET, formula_tensors, normal, uniform


def assert_matches_the_authors(file, unit):
    reference = np.load(REFERENCE / file)
    network = import_network(formula_tensors(reference), {"name": "c2pnet", "unit": unit})

    def error(network):
        output = network(reference["hazy"] / np.float32(255))
        return ((output - reference["clear"] / np.float32(255)) ** 2).mean(), output

    (mse, output), gradients = jax.jit(jax.value_and_grad(error, has_aux=True))(network)
    np.testing.assert_allclose(output, reference["output"], rtol=0, atol=1e-4)
    np.testing.assert_allclose(mse, reference["mse"], rtol=1e-3)

    norms = {}
    for name, gradient in parameters_of(gradients).items():
        theirs = their_names(name, network.config.blocks)
        norms |= zip(theirs, np.linalg.norm(np.reshape(gradient, (len(theirs), -1)), axis=1), strict=True)
    np.testing.assert_allclose([norms[name] for name in reference["names"]], reference["grad_norms"], rtol=1e-3)


@pytest.mark.parametrize("route", ["cpu", pytest.param("plain", marks=pytest.mark.slow)], indirect=True)
def test_full_network_matches_the_authors(route):
    assert_matches_the_authors("c2pnet_3x19.npz", "pdu")


@pytest.mark.parametrize(("file", "unit"), [("c2pnet_3x2.npz", "pdu"), ("ffanet_3x2.npz", "pixel_attention")])
@pytest.mark.parametrize("route", ["plain"], indirect=True)
def test_shallow_networks_match_the_authors(route, file, unit):
    assert_matches_the_authors(file, unit)


def test_parameter_counts():
    assert count_parameters(build_network({"name": "c2pnet"})) == 7_169_327
    assert round(count_parameters(build_network({"name": "c2pnet", "unit": "pixel_attention"})), -4) == 4_460_000


def test_fdu_follows_its_definition():
    unit, x = FeatureDehazingUnit(64, np.random.default_rng(0)), normal(1, 3, 4, 64).astype("f")
    p = parameters_of(unit)
    terms = 1 / (1 + np.exp(-np.maximum(x.mean((0, 1, 2)) @ p["reduce"], 0) @ p["expand"]))
    np.testing.assert_allclose(unit(x), x * terms[:64] + terms[64:], atol=1e-6)


def test_normalised_input_also_feeds_the_final_skip():
    hazy, run = uniform(1, 4, 4, 3).astype("f"), jax.jit(lambda network, x: network(x))
    normalised = (hazy - np.float32([0.64, 0.60, 0.58])) / np.float32([0.14, 0.15, 0.152])
    expected = run(build_network(TINY_C2PNET), normalised)
    np.testing.assert_allclose(run(build_network(TINY_C2PNET | {"normalise_input": True}), hazy), expected, atol=1e-5)
