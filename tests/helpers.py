import json
import zlib
from pathlib import Path

import jax
import numpy as np
from PIL import Image

from jaxdehaze.configs.settings import config_with
from jaxdehaze.data.roots import resolve_root
from jaxdehaze.layers.parameters import parameters_of, with_parameters
from jaxdehaze.models.vgg import CONVOLUTIONS_PER_STAGE, VGG

REFERENCE = Path(__file__).with_name("reference")
FIXTURES = Path(__file__).with_name("fixtures")
PHOTOS = sorted((resolve_root("builtin:demo") / "clear").iterdir())

TINY_C2PNET = {"name": "c2pnet", "width": 16, "groups": 1, "blocks": 1}
TINY_CMTNET = {
    "name": "cmtnet",
    "width": 4,
    "head_width": 4,
    "window": 4,
    "ffn_ratio": 1,
    "feature_blocks": 1,
    "haze_aware_modules": 1,
}


def tiny_config(*changes, model=TINY_C2PNET):
    """A run of a few seconds, on the demo's photos and without VGG."""
    tiny = {
        "data.root": "builtin:demo",
        "data.haze": "varied",
        "data.crop": 16,
        "data.validation_scenes": 1,
        "data.validation_images": 1,
        "loss.curricular.variant": "none",
        "train.steps": 6,
        "train.learning_rate": 1e-3,
        "train.log_every": 1,
        "train.checkpoint_every": 2,
    }
    return config_with(tiny, *changes, model=model)


def normal(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).standard_normal(shape)


def uniform(*shape, seed=0):
    return np.random.default_rng([seed, *shape]).random(shape)


def noise_image(height, width, seed=0):
    return (uniform(height, width, 3, seed=seed) * 256).astype(np.uint8)


def save_image(path, pixels=None, **options):
    path.parent.mkdir(parents=True, exist_ok=True)
    Image.fromarray(noise_image(20, 24) if pixels is None else pixels).save(path, **options)
    return path


def formula_tensors(reference):
    """The weights behind a reference file, under the authors' names and in PyTorch's layout."""
    tensors = {}
    for name, padded_shape in zip(map(str, reference["names"]), reference["shapes"], strict=True):
        shape = tuple(padded_shape[padded_shape > 0])
        scale = 0.1 if name.endswith("bias") else 0.6 / np.sqrt(np.prod(shape[1:]))
        tensors[name] = (np.random.RandomState(zlib.crc32(name.encode())).standard_normal(shape) * scale).astype("f")
    return tensors


def narrow_vgg(dtype=np.float64, width=6):
    """VGG-16's structure with few random channels: enough for tests of a loss's arithmetic."""
    rng = np.random.default_rng(0)

    def layer(inputs):
        kernel = rng.standard_normal((3, 3, inputs, width)) * (2 / 9 / inputs) ** 0.5
        return kernel.astype(dtype), np.full(width, 0.2, dtype)

    counts = enumerate(CONVOLUTIONS_PER_STAGE["vgg16"])
    return VGG(tuple(tuple(layer(width if stage or i else 3) for i in range(count)) for stage, count in counts))


def jittered(module, dtype=np.float64):
    """Moves every parameter off its start, so that zero offsets and unit scales hide nothing."""
    parameters = parameters_of(module)
    moved = {name: (p + 0.03 * normal(*p.shape, seed=1)).astype(dtype) for name, p in parameters.items()}
    return with_parameters(module, moved)


def check_gradient(function, *arguments, step=1e-6):
    """Reverse mode against central differences, along a random direction in each array in turn."""
    leaves, structure = jax.tree.flatten(arguments)
    assert all(leaf.dtype == np.float64 for leaf in leaves)

    def scalar(leaves):
        result = function(*jax.tree.unflatten(structure, leaves))
        return (result * normal(*result.shape, seed=2)).sum()

    value_and_gradient = jax.jit(jax.value_and_grad(scalar))
    for place, gradient in enumerate(value_and_gradient(leaves)[1]):
        direction = normal(*gradient.shape, seed=3)
        ahead, behind = (
            value_and_gradient([*leaves[:place], leaves[place] + sign * step * direction, *leaves[place + 1 :]])[0]
            for sign in (1, -1)
        )
        np.testing.assert_allclose(np.sum(gradient * direction), (ahead - behind) / (2 * step), rtol=1e-5, atol=1e-7)


def contents(folder):
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in folder.rglob("*") if path.is_file()}


def hazy_photo(number=4, size=(160, 120)):
    """A demo photo under an even veil, as uint8."""
    return (np.asarray(Image.open(PHOTOS[number]).resize(size)) * 0.55 + 100).astype(np.uint8)


def lines(workdir):
    return [json.loads(line) for line in (workdir / "metrics.jsonl").read_text().splitlines()]
