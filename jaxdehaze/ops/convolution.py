"""Convolution, and the one place that picks how to compute it on the device at hand."""

import functools
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from typing import Literal

import jax
import jax.numpy as jnp
from jax.ad_checkpoint import checkpoint_name

from jaxdehaze.ops.extent import fill_padding
from jaxdehaze.ops.folding import Affine, convolve_folded
from jaxdehaze.ops.kernel_gradient import kernel_gradient
from jaxdehaze.ops.matrix_product import matrix_product
from jaxdehaze.ops.plain_convolution import adjoint, plain_convolution, plain_doubling
from jaxdehaze.ops.winograd import winograd_convolution

Route = Literal["plain", "cpu"]

KEEP_CONVOLUTIONS = jax.checkpoint_policies.save_only_these_names("convolution")
"""A policy for `jax.checkpoint`: store these functions' results, and compute the cheap steps between them again."""

# Below this, Winograd's transforms cost more than the multiplications that they save.
_LEAST_CHANNELS_FOR_WINOGRAD = 32
# Pixels × inputs × outputs. Below this, they are not worth the time to trace and compile them.
_LEAST_WORK_FOR_WINOGRAD = 2**25
# Below this, correcting the border costs what folding saves.
_LEAST_CHANNELS_TO_FOLD = 48


_chosen_route: ContextVar[Route | None] = ContextVar("route", default=None)


def route() -> Route:
    return _chosen_route.get() or ("cpu" if jax.default_backend() == "cpu" else "plain")


@contextmanager
def taking_route(chosen: Route) -> Iterator[None]:
    """Trace code with this route, whatever the device."""
    token = _chosen_route.set(chosen)
    try:
        yield
    finally:
        _chosen_route.reset(token)


def _worth_keeping[**Arguments](operation: Callable[Arguments, jax.Array]) -> Callable[Arguments, jax.Array]:
    """Marks the result for `KEEP_CONVOLUTIONS`."""

    @functools.wraps(operation)
    def marked(*arguments: Arguments.args, **keywords: Arguments.kwargs) -> jax.Array:
        return checkpoint_name(operation(*arguments, **keywords), "convolution")

    return marked


@_worth_keeping
def convolve(x: jax.Array, kernel: jax.Array, stride: int = 1, dilation: int = 1) -> jax.Array:
    """Convolve with an odd, square kernel and zero padding: [N, H, W, in] → [N, ⌈H/stride⌉, ⌈W/stride⌉, out]."""
    if kernel.shape[0] == 1:
        return project(x[:, ::stride, ::stride], kernel[0, 0])
    x = fill_padding(x)
    if route() == "plain":
        return plain_convolution(x, kernel, stride, dilation)
    if dilation > 1:
        return _interleaved(x, kernel, dilation)[:, ::stride, ::stride]
    return _dense(x, kernel, stride)


def _dense(x: jax.Array, kernel: jax.Array, stride: int = 1) -> jax.Array:
    # XLA's fast CPU kernels refuse a map that is smaller than the kernel.
    if min(x.shape[1:3]) < kernel.shape[0]:
        return _patch_product(x, kernel, stride)
    return _strided(x, kernel, stride) if stride > 1 else _cpu_convolution(x, kernel)


def _interleaved(x: jax.Array, kernel: jax.Array, step: int) -> jax.Array:
    """A dilated convolution is a dense one on each of the step² interleaved grids."""
    batch, height, width, channels = x.shape
    down, across = -(-height // step), -(-width // step)
    x = jnp.pad(x, ((0, 0), (0, -height % step), (0, -width % step), (0, 0)))
    grids = x.reshape(batch, down, step, across, step, channels).transpose(0, 2, 4, 1, 3, 5)
    y = _dense(grids.reshape(-1, down, across, channels), kernel).reshape(*grids.shape[:-1], -1)
    return y.transpose(0, 3, 1, 4, 2, 5).reshape(batch, down * step, across * step, -1)[:, :height, :width]


@_worth_keeping
def project(x: jax.Array, matrix: jax.Array) -> jax.Array:
    """A 1×1 convolution: [N, H, W, in] times [in, out]."""
    if route() == "plain":
        return x @ matrix
    return matrix_product(x.reshape(-1, x.shape[-1]), matrix).reshape(*x.shape[:-1], -1)


@_worth_keeping
def convolve_twice(x: jax.Array, first: Affine, second: Affine) -> jax.Array:
    """Two 3×3 convolutions in a row, with their biases. Fast when the second has few outputs."""
    if route() == "plain" or x.shape[-1] < _LEAST_CHANNELS_TO_FOLD:
        return convolve(convolve(x, first[0]) + first[1], second[0]) + second[1]
    return convolve_folded(fill_padding(x), first, second, _cpu_convolution)


def convolve_transposed(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """A transposed convolution whose stride is its kernel's size: each pixel becomes a block of pixels."""
    size, _, inputs, _ = kernel.shape
    return _unfold_blocks(project(x, kernel.transpose(2, 0, 1, 3).reshape(inputs, -1)), size)


def convolve_doubling(x: jax.Array, kernel: jax.Array) -> jax.Array:
    """A transposed 3×3 or 4×4 convolution of stride 2 and padding 1: [N, H, W, in] → [N, 2H, 2W, out]."""
    if route() == "plain":
        return plain_doubling(fill_padding(x), kernel)
    # Each of a 2×2 block's pixels is a 3×3 convolution of the input, with every other tap of the kernel.
    size, _, inputs, _ = kernel.shape
    taps = jnp.pad(kernel, ((1, 5 - size), (1, 5 - size), (0, 0), (0, 0))).reshape(3, 2, 3, 2, inputs, -1)
    return _unfold_blocks(convolve(x, taps[::-1, :, ::-1].transpose(0, 2, 4, 1, 3, 5).reshape(3, 3, inputs, -1)), 2)


def _unfold_blocks(x: jax.Array, side: int) -> jax.Array:
    """[N, H, W, side²·C] → [N, side·H, side·W, C]."""
    batch, height, width, _ = x.shape
    return x.reshape(batch, height, width, side, -1).swapaxes(2, 3).reshape(batch, height * side, width * side, -1)


def _cpu_convolution(x: jax.Array, kernel: jax.Array) -> jax.Array:
    size, _, inputs, outputs = kernel.shape
    suits_winograd = size == 3 and min(inputs, outputs) >= _LEAST_CHANNELS_FOR_WINOGRAD
    suits_winograd &= x.size * outputs >= _LEAST_WORK_FOR_WINOGRAD
    # The transforms amplify rounding errors, which bfloat16 cannot afford.
    if suits_winograd and x.dtype != jnp.bfloat16:
        return winograd_convolution(x, kernel)
    return _direct(x, kernel)


def _direct_backward(operands: tuple[jax.Array, jax.Array], cotangent: jax.Array) -> tuple[jax.Array, jax.Array]:
    x, kernel = operands
    return plain_convolution(cotangent, adjoint(kernel)), kernel_gradient(x, cotangent, kernel.shape[0])


_direct = jax.custom_vjp(lambda x, kernel: plain_convolution(x, kernel))
_direct.defvjp(lambda x, kernel: (plain_convolution(x, kernel), (x, kernel)), _direct_backward)


@functools.partial(jax.checkpoint, static_argnums=2)  # the patches are larger than x and cheap to gather again
def _patch_product(x: jax.Array, kernel: jax.Array, stride: int) -> jax.Array:
    """One matrix product over gathered patches, whose gradients are matrix products too."""
    _, height, width, _ = x.shape
    size = kernel.shape[0]
    x = jnp.pad(x, ((0, 0), (size // 2, size // 2), (size // 2, size // 2), (0, 0)))
    taps = [x[:, i : i + height : stride, j : j + width : stride] for i in range(size) for j in range(size)]
    return project(jnp.concatenate(taps, axis=-1), kernel.reshape(-1, kernel.shape[-1]))


# XLA's strided convolution is fast, and its gradients are not.
_strided = jax.custom_vjp(lambda x, kernel, stride: plain_convolution(x, kernel, stride), nondiff_argnums=(2,))
_strided.defvjp(
    lambda x, kernel, stride: (plain_convolution(x, kernel, stride), (x, kernel)),
    lambda stride, operands, cotangent: jax.vjp(lambda *both: _patch_product(*both, stride), *operands)[1](cotangent),
)
