import jax
import numpy as np

from jaxdehaze.ops.deformable import deformable_convolution
from jaxdehaze.ops.plain_convolution import plain_convolution
from tests.helpers import REFERENCE, check_gradient, normal


def test_values_and_gradients_match_torchvision(route):
    reference = np.load(REFERENCE / "deformable_conv.npz")
    names = ("x", "offsets", "kernel")

    @jax.jit
    def both_ways(*operands):
        output, pull_back = jax.vjp(deformable_convolution, *operands)
        return output, *pull_back(2 * output)

    results = both_ways(*(reference[name].astype(np.float32) for name in names))
    for result, name in zip(results, ["output", *(f"grad_{name}" for name in names)], strict=True):
        np.testing.assert_allclose(result, reference[name], rtol=1e-5, atol=1e-4)


def test_zero_offsets_give_a_convolution_and_distant_ones_give_zero(float64):
    x, kernel, deform = normal(1, 4, 5, 2), normal(3, 3, 2, 3), jax.jit(deformable_convolution)
    np.testing.assert_allclose(deform(x, np.zeros((1, 4, 5, 18)), kernel), plain_convolution(x, kernel))
    for far in (-7.5, 1e12):
        assert not deform(x, np.full((1, 4, 5, 18), far), kernel).any()


def test_gradients_against_finite_differences(float64):
    check_gradient(deformable_convolution, normal(2, 4, 5, 2), 2 * normal(2, 4, 5, 18), normal(3, 3, 2, 3))
