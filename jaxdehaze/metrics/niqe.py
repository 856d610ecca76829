"""NIQE (Mittal, Soundararajan and Bovik 2013): how far an image's statistics lie from those of pristine photos."""

import functools
import math
from pathlib import Path

import numpy as np

from jaxdehaze.metrics.local_statistics import mean_and_deviation

_BLOCK = 96
_MATLAB_GREY = np.array([0.298936021293775, 0.587043074451121, 0.114020904255103])
# MATLAB's antialiased bicubic kernel, when halving.
_HALVING = np.array([-3, -9, 29, 111, 111, 29, -9, -3]) / 256
_SHAPES = np.arange(200, 10_001) / 1000


def niqe(image: np.ndarray) -> float:
    """Of an [H, W, 3] image on the 0–255 scale; lower is better. NaN without two 96×96 blocks that have texture."""
    height, width = (length - length % _BLOCK for length in image.shape[:2])
    if height * width < 2 * _BLOCK**2:
        return math.nan
    grey = np.floor(image[:height, :width] @ _MATLAB_GREY + 0.5)
    with np.errstate(divide="ignore", invalid="ignore"):  # a flat block has no fit
        features = np.hstack([_block_features(grey, _BLOCK), _block_features(_halve(_halve(grey).T).T, _BLOCK // 2)])
    whole = features[~np.isnan(features).any(axis=1)]
    if len(whole) < 2:
        return math.nan
    mean, covariance = _pristine()
    difference = mean - np.nanmean(features, axis=0)
    return math.sqrt(difference @ np.linalg.pinv((covariance + np.cov(whole.T)) / 2, hermitian=True) @ difference)


@functools.cache
def _pristine() -> tuple[np.ndarray, np.ndarray]:
    with np.load(Path(__file__).with_name("niqe_pristine.npz")) as stored:
        return stored["mean"], stored["covariance"]


def _halve(grey: np.ndarray) -> np.ndarray:
    padded = np.pad(grey, ((3, 3), (0, 0)), mode="symmetric")
    parts = [weight * padded[start : start + len(grey) : 2] for start, weight in enumerate(_HALVING)]
    return sum(parts[1:], parts[0])


def _block_features(grey: np.ndarray, side: int) -> np.ndarray:
    """[blocks, 18]."""
    mean, deviation = mean_and_deviation(grey)
    # In flat areas this is rounding noise, whose sign the fit would count: the score would depend on the processor.
    centred = np.where(np.abs(grey - mean) < 1e-9, 0, grey - mean)
    normalised = (centred / (deviation + 1)).astype(np.float32)
    blocks = normalised.reshape(-1, side, grey.shape[1] // side, side).swapaxes(1, 2).reshape(-1, side, side)
    shape, _, left, right = _fit(blocks)
    features = [shape, (left + right) / 2]
    for shift in ((0, 1), (1, 0), (1, 1), (1, -1)):
        features += _fit(blocks * np.roll(blocks, shift, axis=(1, 2)))
    return np.stack(features, axis=1)


@functools.cache
def _gammas() -> np.ndarray:
    return np.array([[math.gamma(order / shape) for shape in _SHAPES] for order in (1, 2, 3)])


def _fit(blocks: np.ndarray) -> list[np.ndarray]:
    """Each block's asymmetric generalised Gaussian, by its moments: shape, mean, left scale and right scale."""
    values = blocks.reshape(len(blocks), -1)
    sides = np.minimum(values, 0), np.maximum(values, 0)
    squares = [np.vecdot(side, side).astype(float) for side in sides]
    left, right = (np.sqrt(square / (side != 0).sum(axis=1)) for square, side in zip(squares, sides, strict=True))
    skew = left / right
    ratio = np.abs(values).sum(axis=1) ** 2 / (values.shape[1] * sum(squares))
    ratio *= (skew**3 + 1) * (skew + 1) / (skew**2 + 1) ** 2
    first, second, third = _gammas()
    ratios = second**2 / (first * third)  # they rise with the shape
    nearest = np.searchsorted((ratios[:-1] + ratios[1:]) / 2, np.nan_to_num(ratio))  # MATLAB takes the first for NaN
    left, right = (side * np.sqrt(first / third)[nearest] for side in (left, right))
    return [_SHAPES[nearest], (right - left) * (second / first)[nearest], left, right]
