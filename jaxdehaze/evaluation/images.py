"""The images that methods are scored on."""

import logging
from dataclasses import dataclass
from pathlib import Path

import numpy as np

from jaxdehaze.data.catalogue import Files, catalogue_pairs
from jaxdehaze.data.layouts import ROLES, has_clear_images, role_folder
from jaxdehaze.data.pairs import align_clear, read_rgb
from jaxdehaze.data.roots import resolve_root
from jaxdehaze.media.folders import find_images

logger = logging.getLogger(__name__)


@dataclass(frozen=True)
class EvaluationSet:
    hazy: Files
    clear: Files | None

    def __len__(self) -> int:
        return len(self.hazy.names)

    def read(self, index: int) -> tuple[np.ndarray, np.ndarray | None]:
        hazy = read_rgb(self.hazy[index])
        if self.clear is None:
            return hazy, None
        return hazy, align_clear(read_rgb(self.clear[index]), self.clear[index], hazy, self.hazy[index])


def evaluation_set(source: str | Path, split: str = "test") -> EvaluationSet:
    """Pairs where there are clear images; otherwise all the images, for the scores that need no reference."""
    root = resolve_root(str(source))
    if has_clear_images(root):
        pairs = catalogue_pairs(root, split=split)
        assert pairs.hazy is not None
        return EvaluationSet(pairs.hazy, pairs.clear)
    folder = role_folder(root, "hazy") or root
    images = Files(folder, find_images(folder))
    logger.info(
        "%s has no folder of clear images (named %s), so there is no PSNR or SSIM", root, ", ".join(ROLES["clear"])
    )
    return EvaluationSet(images, None)
