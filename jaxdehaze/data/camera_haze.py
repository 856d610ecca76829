"""Haze as cameras see it: thin to dense, patchy, tinted and dim, with noise and JPEG, and sometimes none at all."""

import io

import numpy as np
from PIL import Image

from jaxdehaze.data.fields import invent_distances, random_field, sensor_noise
from jaxdehaze.media.levels import from_unit, to_unit

_UNTOUCHED = {"clear": 0.10, "night": 0.05, "blank": 0.015}
_KINDS = _UNTOUCHED | {"veil": 0.17, "fog": 0.25, "layers": 0.155, "patchy": 0.14, "dense": 0.12}
_SMOKE = ("patchy", "dense")
_LEAST_RECOVERABLE_TRANSMISSION = 0.12


def photograph(clear: np.ndarray, distances: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, np.ndarray]:
    """A photo of the scene, and what a dehazer should make of it. Both are floats, like `clear`."""
    kind = rng.choice(list(_KINDS), p=list(_KINDS.values()))
    if kind in _UNTOUCHED:
        scene = clear if kind == "clear" else _at_night(clear, rng) if kind == "night" else _blank(clear.shape, rng)
        photo = _through_camera(scene, rng)
        return photo, photo
    if kind == "veil":
        transmission = np.exp(-rng.uniform(0.1, 0.7) * (1 + rng.uniform(0, 0.8) * (_spread(distances) - 0.5)))[
            ..., None
        ]
        return _through_camera(clear * transmission + rng.uniform(0.75, 1) * (1 - transmission), rng), clear

    # Many "clear" outdoor photos are faintly hazy, and would teach the network to leave fog behind.
    black = np.percentile(clear[::4, ::4].min(axis=-1), 1).astype(np.float32)
    # Under fog, scenes lean to the bright side, so that the network does not answer doubt by crushing shadows.
    gamma = rng.uniform(0.85, 1.2) if kind in _SMOKE else rng.uniform(0.72, 1)
    clear = (np.maximum(clear - black, 0) / (1 - black / 2)) ** np.float32(gamma)
    grey = clear @ np.full((3, 1), 1 / 3, np.float32)
    clear = np.clip(grey + np.float32(1 + 1.2 * rng.random() ** 2) * (clear - grey), 0, 1)  # vivid scenes get hazy too
    brightness = rng.uniform(0.3, 0.6) if rng.random() < 0.12 else rng.uniform(0.58, 0.98)
    clear = clear * np.float32(min(1, brightness + rng.uniform(0.15, 0.55)))
    airlight = _airlight(brightness, kind, clear.shape, rng)
    transmission = np.exp(-_optical_thickness(kind, distances, rng))[..., None]
    if kind == "layers":
        near = _foreground(distances.shape, rng)[..., None]
        clear = np.where(near, clear[::-1, ::-1] if rng.random() < 0.3 else np.roll(clear, len(clear) // 2, 1), clear)
        transmission = np.where(near, np.float32(1 - 0.3 * rng.random() ** 3), transmission)
    photo = _through_camera(_scatter(clear, transmission, airlight, rng), rng)
    if kind in _SMOKE:
        return photo, clear
    # Where the distance is lost, the target keeps some haze: guessing at it would blotch skies and amplify noise.
    return photo, airlight + (clear - airlight) * np.minimum(transmission / _LEAST_RECOVERABLE_TRANSMISSION, 1)


def _scatter(clear: np.ndarray, transmission: np.ndarray, airlight: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Light adds up before the camera's tone curve, so haze flattens shadows more than highlights."""
    if rng.random() < 0.5:
        return airlight + (clear - airlight) * transmission
    gamma = np.float32(rng.uniform(1, 1.8))
    veil = (1 - transmission) ** gamma  # so that black is lifted as far as without the curve
    return (clear**gamma * (1 - veil) + airlight**gamma * veil) ** (1 / gamma)


def _foreground(size: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A ragged shape, such as foliage. Without these, one black shadow would pass for proof of a clear day."""
    nearness = random_field(size, 4, rng) - rng.uniform(0, 1.5) * invent_distances(size, rng)
    nearness += rng.uniform(0, 0.4) * random_field(size, 24, rng)
    return nearness > np.quantile(nearness[::4, ::4], rng.uniform(0.55, 0.92))


def _spread(field: np.ndarray) -> np.ndarray:
    near, far = np.percentile(field[::4, ::4], (1, 99)).astype(np.float32)
    return np.clip((field - near) / max(far - near, 1e-6), 0, 1)


def _optical_thickness(kind: str, distances: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    size = distances.shape
    if kind == "patchy":
        clouds = _spread(random_field(size, rng.integers(3, 7), rng) + 0.3 * random_field(size, 12, rng))
        return rng.uniform(0.1, 0.9) + rng.uniform(0.6, 2.4) * clouds
    mix = rng.uniform(0, 0.6)
    depth = (1 - mix) * _spread(distances) + mix * invent_distances(size, rng)
    if kind == "dense":
        return rng.uniform(0.7, 2.7) + rng.uniform(0.2, 1.2) * depth
    if kind == "layers":
        return rng.uniform(0.25, 1.2) + rng.uniform(0, 1.3) * depth
    return 0.8 * rng.random() ** 3 + rng.uniform(0.5, 2.8) * depth ** rng.uniform(1, 2.5)


def _airlight(brightness: float, kind: str, shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """From blue fog to brown dust, and a little uneven across the picture."""
    warmth = rng.normal(-0.07, 0.08) if kind in _SMOKE else rng.normal(-0.02, 0.04) * rng.choice((0.5, 1, 3))
    colour = brightness * (1 + warmth * np.array([0.8, 0.1, -1]) + rng.normal(0, 0.008, 3))
    unevenness = 1 + rng.uniform(0, 0.2) * (random_field(shape[:2], 3, rng) - 0.5)
    return np.minimum(colour.astype(np.float32) * unevenness[..., None], 1)


def _at_night(clear: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """A dark scene under the glow of coloured lamps."""
    lamp = np.array([1, rng.uniform(0.5, 1), rng.uniform(0.2, 1)], np.float32)[:: rng.choice((1, 1, -1))]
    light = (_spread(random_field(clear.shape[:2], rng.integers(3, 7), rng)) ** 3)[..., None] * lamp
    scene = clear ** rng.uniform(1, 2.5) * (rng.uniform(0.1, 0.4) + light)
    return np.minimum(scene + rng.uniform(0, 0.5) * light + rng.uniform(0, 0.15) * lamp, 1)


def _blank(shape: tuple[int, ...], rng: np.random.Generator) -> np.ndarray:
    """A bare sky, wall or page."""
    colour = rng.uniform(-0.1, 1.2) + rng.normal(0, 0.1 * rng.random(), 3)
    return np.clip(
        colour + 0.3 * rng.random() ** 3 * random_field(shape[:2], 2, rng)[..., None], 0, 1, dtype=np.float32
    )


def _through_camera(image: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    if rng.random() < 0.4:
        image = image + rng.uniform(0, 3 / 255) * sensor_noise(image.shape, rng)
    if rng.random() < 0.5:
        encoded = io.BytesIO()
        Image.fromarray(from_unit(image, np.uint8)).save(encoded, "JPEG", quality=int(rng.integers(65, 98)))
        image = to_unit(np.asarray(Image.open(encoded)))
    return image
