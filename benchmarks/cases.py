"""What is measured."""

from dataclasses import dataclass


@dataclass(frozen=True)
class Case:
    work: str
    """'forward', 'train', 'deformable' or 'folder'."""
    network: str
    shape: tuple[int, int, int]
    """Batch, height and width. For a folder: the number of images and the least and greatest side."""
    rivals: tuple[str, ...] = ("eager", "channels_last", "compiled")


CASES = {
    "c2p-forward-256": Case("forward", "c2pnet", (1, 256, 256)),
    "c2p-forward-sots": Case("forward", "c2pnet", (1, 460, 620)),
    "c2p-forward-odd": Case("forward", "c2pnet", (1, 293, 371)),
    # One image and not the recipe's two, so that PyTorch fits into 24 GB with room to spare.
    "c2p-train": Case("train", "c2pnet", (1, 240, 240)),
    "cmt-forward-256": Case("forward", "cmtnet", (1, 256, 256)),
    "cmt-forward-sots": Case("forward", "cmtnet", (1, 460, 620)),
    "cmt-train": Case("train", "cmtnet", (4, 256, 256)),
    "deformable": Case("deformable", "", (4, 32, 32), rivals=("eager",)),
    "c2p-folder": Case("folder", "c2pnet", (50, 100, 200), rivals=("eager",)),
}

# The files through which the processes share one case.
WEIGHTS, INPUTS, IMAGES = "weights.safetensors", "inputs.npz", "images"
