import pickle
from pathlib import Path

import numpy as np
import pytest

from jaxdehaze import InputError
from jaxdehaze.weights.pytorch_file import read_pytorch_file
from tests.helpers import FIXTURES

BOTH_FORMATS = pytest.mark.parametrize("name", ["zip.pkl", "legacy.pk"])


@BOTH_FORMATS
def test_reads_what_pytorch_wrote(name):
    values = np.arange(24.0).reshape(2, 3, 4)
    np.testing.assert_equal(read_pytorch_file(FIXTURES / name), {"whole": values, "view": values[1].T, "half": values})


def test_reads_a_released_checkpoint(research_data):
    tensors = read_pytorch_file(research_data / "weights" / "aodnet.pth")
    assert tensors["e_conv4.weight"].shape == (3, 6, 7, 7)


def test_a_file_that_asks_to_call_a_function_is_refused(tmp_path):
    class Call:
        def __reduce__(self):
            return Path.touch, (tmp_path / "called",)

    (tmp_path / "a.pth").write_bytes(pickle.dumps({"model": Call()}))
    with pytest.raises(InputError, match="not plain data"):
        read_pytorch_file(tmp_path / "a.pth")
    assert not (tmp_path / "called").exists()
