"""DHQI's support-vector regressor, from the two LIBSVM text files that its authors released."""

from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxdehaze.errors import InputError, require
from jaxdehaze.metrics.dhqi import FEATURES

_MOST_BYTES = 20 * 10**6


@dataclass(frozen=True)
class Regressor:
    ranges: np.ndarray
    """[1 + features, 2]: the interval to scale to, then each feature's own."""
    vectors: np.ndarray
    """[count, 1 + features]: each support vector after its weight."""
    gamma: float
    rho: float

    def __call__(self, features: np.ndarray) -> float:
        (low, high), (least, most) = self.ranges[0], self.ranges[1:].T
        scaled = low + (high - low) * (features - least) / (most - least)
        distances = np.square(self.vectors[:, 1:] - scaled).sum(axis=1)
        return float(self.vectors[:, 0] @ np.exp(-self.gamma * distances) - self.rho)


def read_regressor(folder: Path) -> Regressor:
    require(folder.is_dir(), f"there is no folder {folder}")
    path = folder / "range"
    try:
        ranges = _parse_ranges(_lines(path))
        path = folder / "model"
        return Regressor(ranges, *_parse_model(_lines(path)))
    except (ValueError, KeyError, IndexError) as error:
        reason = error if isinstance(error, InputError) else "it is damaged, or not DHQI's LIBSVM file"
        raise InputError(f"cannot read {path}: {reason}") from None


def _lines(path: Path) -> list[list[str]]:
    require(path.is_file(), "there is no such file")
    require(path.stat().st_size <= _MOST_BYTES, "it is larger than 20 MB")
    return [line.split() for line in path.read_text("utf-8-sig").splitlines() if line.strip()]


def _require_sane(*numbers: np.ndarray | float) -> None:
    require(all(np.all(np.abs(some) < 1e30) for some in numbers), "it holds numbers that are huge or not finite")


def _parse_ranges(lines: list[list[str]]) -> np.ndarray:
    _, target, *rows = lines
    require([int(row[0]) for row in rows] == [*range(1, FEATURES + 1)], f"it does not list {FEATURES} features")
    ranges = np.array([target, *(row[1:] for row in rows)], float).reshape(1 + FEATURES, 2)
    _require_sane(ranges)
    require((np.diff(ranges) > 1e-30).all(), "one of its ranges is empty")
    return ranges


def _parse_model(lines: list[list[str]]) -> tuple[np.ndarray, float, float]:
    start = lines.index(["SV"]) + 1
    header = {line[0]: line[1] for line in lines[: start - 1]}
    require(header["svm_type"].endswith("_svr") and header["kernel_type"] == "rbf", "it is not an RBF regressor")
    require(len(lines) - start == int(header["total_sv"]), "it has not as many support vectors as it says")
    vectors = np.zeros((len(lines) - start, 1 + FEATURES))
    for vector, (weight, *entries) in zip(vectors, lines[start:], strict=True):
        vector[0] = float(weight)
        for number, value in (entry.split(":") for entry in entries):  # zeros are left out
            require(1 <= int(number) <= FEATURES, f"it has other features than DHQI's {FEATURES}")
            vector[int(number)] = float(value)
    gamma, rho = float(header["gamma"]), float(header["rho"])
    _require_sane(vectors, gamma, rho)
    require(gamma > 0, "its gamma is not above 0")
    return vectors, gamma, rho
