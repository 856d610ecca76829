"""ImageNet weights for VGG: torchvision's, from the Hugging Face hub or a file."""

from pathlib import Path

import huggingface_hub
import jax.numpy as jnp

from jaxdehaze.errors import InputError, require
from jaxdehaze.models.vgg import CONVOLUTIONS_PER_STAGE, VGG
from jaxdehaze.weights.authors import from_pytorch_layout
from jaxdehaze.weights.files import require_same_tensors
from jaxdehaze.weights.foreign import read_tensors

_WIDTHS = (64, 128, 256, 512, 512)


def load_vgg(source: str, precision: str = "float32") -> VGG:
    """`source` is 'vgg16', 'vgg19' or a file in torchvision's naming."""
    path = _download(source) if source in CONVOLUTIONS_PER_STAGE else Path(source).expanduser()
    require(path.is_file(), f"loss.vgg is {source!r}, which is neither vgg16, vgg19 nor a file")
    tensors = {name: from_pytorch_layout(tensor) for name, tensor in read_tensors(path, "features.").items()}
    counts = CONVOLUTIONS_PER_STAGE["vgg19" if "features.34.weight" in tensors else "vgg16"]

    # torchvision numbers every layer, activations and pooling included.
    stages, shapes, number, inputs = [], dict[str, tuple[int, ...]](), 0, 3
    for count, width in zip(counts, _WIDTHS, strict=True):
        stages.append([(f"features.{n}.weight", f"features.{n}.bias") for n in range(number, number + 2 * count, 2)])
        for kernel, bias in stages[-1]:
            shapes[kernel], shapes[bias], inputs = (3, 3, inputs, width), (width,), width
        number += 2 * count + 1
    try:
        require_same_tensors(shapes, tensors)
    except InputError as error:
        raise InputError(f"{path} is not torchvision's VGG-16 or VGG-19: {error}") from None
    arrays = {name: jnp.asarray(tensor.astype(precision)) for name, tensor in tensors.items()}
    return VGG(tuple(tuple((arrays[kernel], arrays[bias]) for kernel, bias in stage) for stage in stages))


def _download(name: str) -> Path:
    repository = f"timm/{name}.tv_in1k"
    try:
        return Path(huggingface_hub.hf_hub_download(repository, "model.safetensors"))
    except Exception as error:  # the hub raises its HTTP library's errors as well as its own
        alternative = ", or use --config.loss.vgg=vgg16" if name == "vgg19" else ""
        raise InputError(
            f"cannot fetch the VGG weights {repository} from huggingface.co ({type(error).__name__}). "
            f"Download its model.safetensors elsewhere and pass --config.loss.vgg=FILE{alternative}"
        ) from None
