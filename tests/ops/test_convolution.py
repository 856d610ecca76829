import jax
import numpy as np
import pytest
from scipy import signal

from jaxdehaze.ops.convolution import convolve, convolve_doubling, convolve_transposed, convolve_twice
from jaxdehaze.ops.extent import picture_on_canvas
from jaxdehaze.ops.plain_convolution import plain_convolution, plain_doubling
from tests.helpers import check_gradient, normal

pytestmark = pytest.mark.usefixtures("float64")


def assert_same_values_and_gradients(fast, plain, *operands):
    def both_ways(function):
        result, pull_back = jax.vjp(function, *operands)
        return result, pull_back(normal(*result.shape, seed=5))

    ours, expected = jax.jit(lambda: (both_ways(fast), both_ways(plain)))()
    jax.tree.map(lambda a, b: np.testing.assert_allclose(a, b, rtol=1e-8, atol=1e-8), ours, expected)


def test_plain_convolution_is_scipys_correlation():
    x, kernel = normal(1, 6, 7, 2), normal(3, 3, 2, 1)
    expected = sum(signal.correlate2d(x[0, ..., c], kernel[..., c, 0], mode="same") for c in range(2))
    np.testing.assert_allclose(plain_convolution(x, kernel)[0, ..., 0], expected)


@pytest.mark.parametrize("route", ["cpu"], indirect=True)
@pytest.mark.parametrize(
    ("shape", "size", "outputs", "stride"),
    [
        ((2, 9, 14, 32), 3, 33, 1),  # Winograd, whose last tiles are cut short
        ((1, 12, 3, 33), 3, 32, 1),
        ((1, 3, 4, 32), 3, 32, 1),
        ((2, 53, 47, 4), 3, 5, 1),  # several strips that do not divide the pixels
        ((1, 7, 6, 2), 3, 16, 1),
        ((1, 7, 6, 16), 5, 2, 1),
        ((2, 1, 2, 3), 3, 4, 1),
        ((2, 7, 10, 3), 3, 4, 2),
        ((2, 4, 5, 3), 1, 4, 1),
    ],
)
def test_fast_routes_match_the_plain_one_and_finite_differences(route, shape, size, outputs, stride):
    operands = normal(*shape), normal(size, size, shape[-1], outputs)
    assert_same_values_and_gradients(
        lambda x, k: convolve(x, k, stride), lambda x, k: plain_convolution(x, k, stride), *operands
    )
    check_gradient(lambda x, k: convolve(x, k, stride), *operands, step=1e-3)


def two_plain(x, first, second):
    return plain_convolution(plain_convolution(x, first[0]) + first[1], second[0]) + second[1]


PAIR = (normal(3, 3, 48, 5), normal(5)), (normal(3, 3, 5, 2), normal(2))


@pytest.mark.parametrize("size", [(1, 1), (2, 5), (8, 7)])
def test_folded_pair_is_exact_up_to_the_border(size):
    assert_same_values_and_gradients(convolve_twice, two_plain, normal(2, *size, 48), *PAIR)


def test_folded_pair_against_finite_differences():
    check_gradient(convolve_twice, normal(1, 6, 5, 48), *PAIR, step=1e-3)


def test_folded_pair_finds_the_border_on_a_canvas():
    canvas = normal(1, 8, 9, 48)

    @jax.jit
    def on_canvas(size):
        with picture_on_canvas((8, 9), size):
            return convolve_twice(canvas, *PAIR)

    for height, width in [(1, 1), (3, 9), (8, 2), (7, 8), (8, 9)]:
        expected = two_plain(canvas[:, :height, :width], *PAIR)
        np.testing.assert_allclose(on_canvas(np.array([height, width]))[:, :height, :width], expected, atol=1e-9)


def test_transposed_convolution_spreads_each_pixel_over_a_block():
    x, kernel = normal(1, 3, 4, 5), normal(2, 2, 5, 3)
    result = convolve_transposed(x, kernel)
    for i, j in np.ndindex(2, 2):
        np.testing.assert_allclose(result[:, i::2, j::2], x @ kernel[i, j])


@pytest.mark.parametrize("dilation", [2, 4])
def test_dilation_is_a_kernel_with_holes(dilation):
    def with_holes(x, kernel):
        side = 2 * dilation + 1
        return plain_convolution(x, jax.numpy.zeros((side, side, 3, 4)).at[::dilation, ::dilation].set(kernel))

    operands = normal(2, 13, 10, 3), normal(3, 3, 3, 4)
    assert_same_values_and_gradients(lambda x, k: convolve(x, k, dilation=dilation), with_holes, *operands)
    np.testing.assert_allclose(plain_convolution(*operands, dilation=dilation), with_holes(*operands))


@pytest.mark.parametrize("size", [3, 4])
def test_doubling_stamps_the_kernel_at_every_other_pixel(size):
    x, kernel, stamped = normal(1, 3, 4, 2), normal(size, size, 2, 5), np.zeros((8, 10, 5))
    for i, j in np.ndindex(3, 4):
        stamped[2 * i : 2 * i + size, 2 * j : 2 * j + size] += x[0, i, j] @ kernel
    np.testing.assert_allclose(plain_doubling(x, kernel)[0], stamped[1:7, 1:9])
    assert_same_values_and_gradients(convolve_doubling, plain_doubling, x, kernel)
