"""Writes the checkpoints in tests/fixtures with PyTorch itself, which the tests then do without."""

import numpy as np
import torch

from tests.helpers import FIXTURES

if __name__ == "__main__":
    values = torch.arange(24.0).reshape(2, 3, 4)
    state = torch.nn.Linear(1, 1).state_dict()  # for its _metadata attribute
    state.clear()
    state |= {"module.whole": values, "module.view": values[1].T, "module.half": torch.nn.Parameter(values.half())}
    checkpoint = {"step": 5, "max_psnr": np.float64(36.4), "ssims": [np.float32(0.9)], "x": np.ones(3), "model": state}
    torch.save(checkpoint, FIXTURES / "zip.pkl")
    torch.save(checkpoint, FIXTURES / "legacy.pk", _use_new_zipfile_serialization=False)
