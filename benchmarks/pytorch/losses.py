"""Both papers' losses on VGG-16."""

import torch
import torchvision
from huggingface_hub import hf_hub_download
from safetensors.torch import load_file
from torch import Tensor, nn
from torch.nn import functional

Batch = dict[str, Tensor]


class VGG16(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.features = torchvision.models.vgg.make_layers(torchvision.models.vgg.cfgs["D"]).requires_grad_(False)
        tensors = load_file(hf_hub_download("timm/vgg16.tv_in1k", "model.safetensors"))
        self.load_state_dict({name: tensors[name] for name in self.state_dict()})

    def forward(self, x: Tensor, taps: tuple[int, ...]) -> list[Tensor]:
        """`taps` are places in torchvision's list of layers."""
        found = []
        for place in range(taps[-1] + 1):
            x = self.features[place](x)
            if place in taps:
                found.append(x)
        return found


def curricular_loss(vgg: nn.Module, restored: Tensor, batch: Batch) -> Tensor:
    """In the first epoch, when all six negatives are ultra-hard. They come ready-made, as in the authors' code."""
    taps, weights = (1, 6, 11, 18, 25), [0.75 / 10.5] * 6 + [6 / 10.5]
    with torch.no_grad():
        clear = vgg(batch["clear"], taps)
        negatives = [vgg(images, taps) for images in (*batch["negatives"].unbind(1), batch["hazy"])]
    regulariser = 0
    for i, (xi, anchor) in enumerate(zip((1 / 32, 1 / 16, 1 / 8, 1 / 4, 1), vgg(restored, taps), strict=True)):
        apart = sum(w * functional.l1_loss(anchor, other[i]) for w, other in zip(weights, negatives, strict=True))
        regulariser += xi * functional.l1_loss(anchor, clear[i]) / (apart + 1e-7)
    return functional.l1_loss(restored, batch["clear"]) + 0.2 * regulariser


def three_stage_loss(vgg: nn.Module, restored: Tensor, batch: Batch) -> Tensor:
    def features(images: Tensor, taps: tuple[int, ...]) -> list[Tensor]:
        normalise = torchvision.transforms.functional.normalize
        return vgg(normalise(images, [0.485, 0.456, 0.406], [0.229, 0.224, 0.225]), taps)

    def embed(images: Tensor) -> Tensor:
        return functional.normalize(features(images, (20,))[0].mean((2, 3)))

    def quarter(images: Tensor, which: Tensor) -> Tensor:
        return torch.stack(
            [image.chunk(2, 1)[k // 2].chunk(2, 2)[k % 2] for image, k in zip(images, which.tolist(), strict=True)]
        )

    hazy, clear, own = batch["hazy"], batch["clear"], batch["own"]
    with torch.no_grad():
        targets = features(clear, (11, 15, 25))
        clear_quarter, hazy_quarter = embed(quarter(clear, own)), embed(quarter(hazy, own))
        positives = torch.stack([clear_quarter, embed(quarter(restored, batch["another"])), clear_quarter.roll(-1, 0)])
        negatives = torch.stack([hazy_quarter, embed(functional.avg_pool2d(hazy, 2)), hazy_quarter.roll(-1, 0)])
    pairs = zip(features(restored, (11, 15, 25)), targets, strict=True)
    perceptual = sum(functional.mse_loss(ours, target) / target.square().mean() for ours, target in pairs) / 3
    anchor = embed(quarter(restored, own))
    near, far = (((anchor * others).sum(-1) / 0.1).exp().sum(0) for others in (positives, negatives))
    return functional.smooth_l1_loss(restored, clear) + 0.5 * perceptual - 0.1 * (near / (near + far)).log().mean()
