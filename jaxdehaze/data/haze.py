"""Making haze by the scattering model: I = J·t + A·(1 − t), t = exp(−β·d)."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from jaxdehaze.data.camera_haze import photograph

Hazer = Callable[[np.ndarray, np.ndarray, np.random.Generator], tuple[np.ndarray, np.ndarray]]
"""A float [H, W, 3] scene and its distances → the hazy image, and what a dehazer should make of it."""


@dataclass(frozen=True)
class EvenHaze:
    """β and A are drawn from these ranges. An A above 1 counts as 1; each colour strays from it by up to `tint`."""

    density: tuple[float, float]
    airlight: tuple[float, float]
    tint: float = 0.0

    def __call__(
        self, clear: np.ndarray, distances: np.ndarray, rng: np.random.Generator
    ) -> tuple[np.ndarray, np.ndarray]:
        transmission = np.exp(-rng.uniform(*self.density) * distances)[..., None]
        light = (min(rng.uniform(*self.airlight), 1) + rng.uniform(-self.tint, self.tint, 3)).astype(np.float32)
        return clear * transmission + light * (1 - transmission), clear


@dataclass(frozen=True)
class HazeStyle:
    apply: Hazer
    needs_depth: bool = True
    depth_of_white: float | None = None
    """The distance that a white pixel of a depth map stands for. If None, the map's farthest point is at 1."""

    def distances(self, depth_map: np.ndarray) -> np.ndarray:
        """d, from a depth map of unsigned integers."""
        if self.depth_of_white is None:
            return depth_map / np.float32(max(depth_map.max(), 1))
        return depth_map * np.float32(self.depth_of_white / np.iinfo(depth_map.dtype).max)


HAZE_STYLES = {
    "indoor": HazeStyle(EvenHaze(density=(0.6, 1.8), airlight=(0.7, 1.0))),
    "indoor_bright": HazeStyle(EvenHaze(density=(0.5, 1.7), airlight=(0.7, 1.3))),
    "outdoor": HazeStyle(EvenHaze(density=(0.04, 0.2), airlight=(0.8, 1.0)), depth_of_white=8.0),
    "varied": HazeStyle(EvenHaze(density=(0.6, 1.8), airlight=(0.7, 1.0), tint=0.025), needs_depth=False),
    "camera": HazeStyle(photograph),
}
