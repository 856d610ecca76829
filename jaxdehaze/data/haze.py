"""Making haze by the scattering model: I = J·t + A·(1 − t), t = exp(−β·d)."""

from dataclasses import dataclass

import numpy as np
from PIL import Image


@dataclass(frozen=True)
class HazeStyle:
    density: tuple[float, float]
    """The range of β."""
    airlight: tuple[float, float]
    tint: float = 0.0
    """How far each colour of the airlight may stray from grey."""
    needs_depth: bool = True
    depth_of_white: float | None = None
    """The distance that a white pixel of a depth map stands for. If None, the map's farthest point is at 1."""

    def distances(self, depth_map: np.ndarray) -> np.ndarray:
        """d, from a depth map of unsigned integers."""
        if self.depth_of_white is None:
            return depth_map / np.float32(max(depth_map.max(), 1))
        return depth_map * np.float32(self.depth_of_white / np.iinfo(depth_map.dtype).max)

    def apply(self, clear: np.ndarray, distances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
        """Draw β and A, and haze a float [H, W, 3] image."""
        transmission = np.exp(-rng.uniform(*self.density) * distances)[..., None]
        airlight = (rng.uniform(*self.airlight) + rng.uniform(-self.tint, self.tint, 3)).astype(np.float32)
        return clear * transmission + airlight * (1 - transmission)


HAZE_STYLES = {
    "indoor": HazeStyle(density=(0.6, 1.8), airlight=(0.7, 1.0)),
    "outdoor": HazeStyle(density=(0.04, 0.2), airlight=(0.8, 1.0), depth_of_white=8.0),
    "varied": HazeStyle(density=(0.6, 1.8), airlight=(0.7, 1.0), tint=0.025, needs_depth=False),
}


def invent_distances(size: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A smooth random field plus a ramp toward the top of the picture, scaled to 0–1."""
    height, width = size
    coarse = Image.fromarray(rng.random((4, 4), np.float32))
    field = np.asarray(coarse.resize((width, height), Image.Resampling.BICUBIC))
    field = field + np.linspace(1, 0, height, dtype=np.float32)[:, None]
    return (field - field.min()) / max(np.ptp(field), np.float32(1e-6))
