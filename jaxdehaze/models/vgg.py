"""VGG-16 and VGG-19 (Simonyan and Zisserman 2015) as frozen feature extractors."""

from collections.abc import Sequence

import jax
import jax.numpy as jnp
from flax import nnx, struct

from jaxdehaze.ops.convolution import convolve
from jaxdehaze.ops.folding import Affine

CONVOLUTIONS_PER_STAGE = {"vgg16": (2, 2, 3, 3, 3), "vgg19": (2, 2, 4, 4, 4)}


def smallest_side(layer: str) -> int:
    """The least input size that leaves one pixel at a layer such as 'relu4_2'."""
    return 2 ** (int(layer[4]) - 1)


def _max_pool(x: jax.Array) -> jax.Array:
    """2×2 maxima. Among equals the first takes the gradient, as in PyTorch; an odd last row or column is dropped."""
    batch, height, width, channels = x.shape
    x = x[:, : height // 2 * 2, : width // 2 * 2].reshape(batch, height // 2, 2, width // 2, 2, channels)
    x = jnp.where(x[..., 0, :] >= x[..., 1, :], x[..., 0, :], x[..., 1, :])
    return jnp.where(x[:, :, 0] >= x[:, :, 1], x[:, :, 0], x[:, :, 1])


@struct.dataclass
class VGG:
    """A pytree, so that the weights are an argument of the train step and not a constant inside it."""

    stages: tuple[tuple[Affine, ...], ...]

    def __call__(self, images: jax.Array, layers: Sequence[str]) -> list[jax.Array]:
        """The features at the named layers ('relu1_1' …). The caller normalises the images, if its loss does."""
        features: dict[str, jax.Array] = {}
        x = images.astype(self.stages[0][0][0].dtype)
        for stage, convolutions in enumerate(self.stages, 1):
            x = _max_pool(x) if stage > 1 else x
            for position, (kernel, bias) in enumerate(convolutions, 1):
                x = features[f"relu{stage}_{position}"] = nnx.relu(convolve(x, kernel) + bias)
                if features.keys() >= set(layers):
                    return [features[layer].astype(images.dtype) for layer in layers]
        raise ValueError(f"this VGG lacks one of the layers {layers}")
