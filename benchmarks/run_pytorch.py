"""One PyTorch contender on one case, in a process of its own."""

from pathlib import Path

import numpy as np
import torch
from PIL import Image
from torch import nn
from torchvision.ops import deform_conv2d

from benchmarks.cases import CASES, IMAGES, INPUTS, WEIGHTS, Case
from benchmarks.pytorch.c2pnet import Block, C2PNet
from benchmarks.pytorch.cmtnet import CMTNet, TransformerLayer
from benchmarks.pytorch.losses import VGG16, curricular_loss, three_stage_loss
from benchmarks.pytorch.weights import load_weights
from benchmarks.timing import Work, time_and_report, worker_arguments

DEVICE = "cuda" if torch.cuda.is_available() else "cpu"
NETWORKS = {"c2pnet": C2PNet, "cmtnet": CMTNet}
# The loss, the learning rate and the gradient's greatest norm.
RECIPES = {"c2pnet": (curricular_loss, 1e-4, 0.2), "cmtnet": (three_stage_loss, 1e-3 / 2000, 1.0)}


def tuned(module: nn.Module, contender: str) -> nn.Module:
    module = module.to(DEVICE, memory_format=layout(contender))
    if contender == "compiled":
        # Block by block, as PyTorch advises for repeated layers: the whole network would compile for far longer.
        torch._dynamo.config.recompile_limit = 64
        for part in module.modules():
            if isinstance(part, Block | TransformerLayer | VGG16):
                part.compile(dynamic=False)
    return module


def layout(contender: str) -> torch.memory_format:
    return torch.contiguous_format if contender == "eager" else torch.channels_last


def to_tensor(images: np.ndarray, contender: str) -> torch.Tensor:
    tensor = torch.tensor(images, device=DEVICE)
    if tensor.ndim < 4:
        return tensor
    tensor = (tensor / 255 if tensor.dtype == torch.uint8 else tensor).movedim(-1, -3)
    return tensor.contiguous(memory_format=layout(contender)) if tensor.ndim == 4 else tensor


def to_array(tensor: torch.Tensor) -> np.ndarray:
    return tensor.detach().movedim(1, -1).cpu().numpy()


def network_for(case: Case, contender: str, folder: Path) -> nn.Module:
    return tuned(load_weights(NETWORKS[case.network](), folder / WEIGHTS), contender)


def forward(case: Case, contender: str, folder: Path) -> Work:
    network, hazy = network_for(case, contender, folder).eval(), np.load(folder / INPUTS)["hazy"]
    return torch.no_grad()(lambda: [to_array(network(to_tensor(hazy, contender)).clamp(0, 1))])


def train(case: Case, contender: str, folder: Path) -> Work:
    network, vgg, inputs = (
        network_for(case, contender, folder),
        tuned(VGG16(), contender),
        dict(np.load(folder / INPUTS)),
    )
    loss_of, rate, clip = RECIPES[case.network]
    optimiser = torch.optim.Adam(network.parameters(), rate, fused=contender != "eager" or None)

    def step() -> list[np.ndarray]:
        batch = {name: to_tensor(array, contender) for name, array in inputs.items()}
        optimiser.zero_grad()
        loss = loss_of(vgg, network(batch["hazy"]), batch)
        loss.backward()
        norm = nn.utils.clip_grad_norm_(network.parameters(), clip)
        optimiser.step()
        return [np.array(loss.item()), np.array(norm.item())]

    return step


def deformable(case: Case, contender: str, folder: Path) -> Work:
    inputs = np.load(folder / INPUTS)
    x, offsets = (to_tensor(inputs[name], contender).requires_grad_() for name in ("x", "offsets"))
    kernel = torch.tensor(inputs["kernel"], device=DEVICE).permute(3, 2, 0, 1).contiguous().requires_grad_()

    def both_ways() -> list[np.ndarray]:
        y = deform_conv2d(x, offsets, kernel, padding=1)
        by_x, by_offsets, by_kernel = torch.autograd.grad(y.square().sum(), (x, offsets, kernel))
        return [to_array(y), to_array(by_x), to_array(by_offsets), by_kernel.permute(2, 3, 1, 0).cpu().numpy()]

    return both_ways


@torch.no_grad()
def dehaze_folder(case: Case, contender: str, folder: Path) -> None:
    network = network_for(case, contender, folder).eval()
    (folder / contender).mkdir()
    for path in sorted((folder / IMAGES).iterdir()):
        restored = to_array(network(to_tensor(np.array(Image.open(path))[None], contender)).clamp(0, 1))[0]
        Image.fromarray(np.rint(restored * 255).astype(np.uint8)).save(folder / contender / path.name)


def main() -> None:
    name, contender, folder, repeats = worker_arguments()
    case = CASES[name]
    # On a GPU jaxdehaze trains in TF32 and infers in full float32, so PyTorch does the same.
    torch.backends.cudnn.allow_tf32 = torch.backends.cuda.matmul.allow_tf32 = case.work in ("train", "deformable")
    torch.backends.cudnn.benchmark = case.work != "folder"
    if case.work == "folder":
        dehaze_folder(case, contender, folder)
        return
    work = {"forward": forward, "train": train, "deformable": deformable}[case.work](case, contender, folder)
    time_and_report(
        work, repeats, folder / f"{contender}.json", lambda: {"device_peak": torch.cuda.max_memory_allocated()}
    )


if __name__ == "__main__":
    main()
