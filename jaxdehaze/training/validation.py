"""Scores and pictures of the scenes that were set aside. Each device takes a share of the images."""

from concurrent.futures import ThreadPoolExecutor

import jax
import numpy as np
from PIL import Image

from jaxdehaze.data.training_data import TrainingData
from jaxdehaze.evaluation.scores import Scores
from jaxdehaze.inference.dehazer import Dehazer
from jaxdehaze.media.levels import from_unit, to_unit
from jaxdehaze.metrics.fidelity import fidelity, psnr
from jaxdehaze.models import Network
from jaxdehaze.training.cluster import from_everyone
from jaxdehaze.training.devices import Devices

_SCORES = ("psnr", "ssim", "hazy_psnr")
_SHEET_ROWS, _SHEET_WIDTH = 4, 1152


def _sheet_row(*images: np.ndarray) -> np.ndarray:
    row = Image.fromarray(from_unit(np.hstack(images), np.uint8))
    return np.asarray(row.resize((_SHEET_WIDTH, max(1, row.height * _SHEET_WIDTH // row.width))))


class Validator:
    def __init__(self, network: Network, data: TrainingData, devices: Devices) -> None:
        self._data, self._devices = data, devices
        self._dehazers = [Dehazer(network) for _ in devices.local]  # kept, for their compiled programs
        self._pool = ThreadPoolExecutor(len(devices.local))  # kept, since each new thread would cost memory for good

    def __call__(self, network: Network) -> tuple[Scores, np.ndarray]:
        """The mean scores over all processes, and a sheet whose rows show hazy, restored and clear."""
        shares = list(self._pool.map(lambda place: self._score_share(network, place), range(len(self._dehazers))))
        sums = from_everyone(np.sum([sums for sums, _ in shares], axis=0, dtype=np.float32)).sum(axis=0, dtype=float)
        scores = dict(zip(_SCORES, (sums.sum(axis=0)[1:] / sums[:, 0].sum()).tolist(), strict=True))
        if len(sums) > 1:
            scores |= {f"psnr/{part.name}": row[1] / row[0] for part, row in zip(self._data.parts, sums, strict=True)}
        rows = [row for _, rows in shares for row in rows][:_SHEET_ROWS]
        return scores, np.vstack(rows) if rows else np.empty(0)

    def _score_share(self, network: Network, place: int) -> tuple[np.ndarray, list[np.ndarray]]:
        """For each part of the data, the count of images and the sum of each score; and rows for the sheet."""
        devices, dehazer = self._devices, self._dehazers[place]
        dehazer.network = jax.device_put(network, devices.local[place])
        share = slice(jax.process_index() * len(devices.local) + place, None, devices.count)
        sums, rows = np.zeros((len(self._data.parts), 1 + len(_SCORES))), list[np.ndarray]()
        for part, example in self._data.validation(share):
            hazy, clear = to_unit(example["hazy"]), to_unit(example["clear"])
            restored = dehazer.restore(hazy)
            scores = fidelity(restored, clear) | {"hazy_psnr": float(psnr(hazy, clear))}
            sums[part] += [1, *(scores[name] for name in _SCORES)]
            if len(rows) < _SHEET_ROWS:
                rows.append(_sheet_row(hazy, restored, clear))
        return sums, rows
