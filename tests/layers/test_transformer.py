import jax
import numpy as np
import pytest
from scipy import special

from jaxdehaze.layers.parameters import parameters_of
from jaxdehaze.layers.transformer import TransformerLayer
from jaxdehaze.ops import windows
from tests.helpers import jittered, normal


def literal_layer(x, p, heads, window, shift):
    """One pixel at a time, with no rolling, padding or masks."""

    def norm(x, name):
        unit = (x - x.mean(-1, keepdims=True)) / np.sqrt(x.var(-1, keepdims=True) + 1e-5)
        return unit * p[f"{name}.scale"] + p[f"{name}.bias"]

    def linear(x, name):
        return x @ p[f"{name}.kernel"][0, 0] + p[f"{name}.bias"]

    height, width, channels = x.shape
    projected = linear(norm(x, "attention.norm"), "attention.query_key_value").reshape(height, width, 3, heads, -1)
    attended = np.zeros((height, width, heads, channels // heads))
    for i, j, head in np.ndindex(height, width, heads):
        mates = [
            (k, m)
            for k, m in np.ndindex(height, width)
            if (k - shift) // window == (i - shift) // window and (m - shift) // window == (j - shift) // window
        ]
        scores = [
            projected[i, j, 0, head] @ projected[k, m, 1, head] / np.sqrt(channels // heads)
            + p["attention.position_bias"][head, i - k + window - 1, j - m + window - 1]
            for k, m in mates
        ]
        attended[i, j, head] = special.softmax(scores) @ [projected[k, m, 2, head] for k, m in mates]
    x = x + linear(attended.reshape(x.shape), "attention.project")
    hidden = linear(norm(x, "ffn_norm"), "expand")
    return x + linear(hidden * special.ndtr(hidden), "reduce")


@pytest.mark.parametrize("shift", [0, 4])
@pytest.mark.parametrize("size", [(1, 1), (3, 7), (16, 8), (13, 18)])
def test_shifted_windows_match_a_literal_version(float64, size, shift):
    layer = jittered(TransformerLayer(8, 2, 8, shift, 4, np.random.default_rng(0)))
    x = normal(2, *size, 8)
    expected = literal_layer(x[1], parameters_of(layer), heads=2, window=8, shift=shift)
    np.testing.assert_allclose(jax.jit(lambda x: layer(x))(x)[1], expected, atol=1e-10)


def test_windows_in_groups_give_the_same_values_and_gradients(float64, monkeypatch):
    layer, x = jittered(TransformerLayer(8, 2, 4, 2, 2, np.random.default_rng(0))), normal(2, 13, 18, 8)

    def both_ways():
        return jax.jit(jax.value_and_grad(lambda layer, x: (layer(x) * normal(*x.shape, seed=1)).sum(), (0, 1)))(
            layer, x
        )

    at_once = both_ways()
    monkeypatch.setattr(windows, "_LEAST_VALUES_TO_GROUP", 0)
    monkeypatch.setattr(windows, "_PIXELS_PER_GROUP", 250)  # three groups, for twenty windows
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, atol=1e-9), both_ways(), at_once)


def test_work_and_memory_grow_linearly_with_the_pixels():
    layer = TransformerLayer(32, 1, 8, 4, 4, np.random.default_rng(0))
    small, large = (
        jax.jit(lambda x: layer(x)).lower(jax.ShapeDtypeStruct((1, side, side, 32), "float32")).compile()
        for side in (256, 1024)
    )
    assert large.memory_analysis().temp_size_in_bytes < 17 * small.memory_analysis().temp_size_in_bytes
    assert large.cost_analysis()["flops"] < 17 * small.cost_analysis()["flops"]
