import json

import huggingface_hub
import numpy as np
import pytest
from safetensors.numpy import save_file

from jaxdehaze import InputError
from jaxdehaze.layers.parameters import parameters_of
from jaxdehaze.models import build_network
from jaxdehaze.weights.files import load_weights, save_weights
from jaxdehaze.weights.vgg import load_vgg
from tests.helpers import TINY_C2PNET, TINY_CMTNET


@pytest.mark.parametrize("description", [TINY_C2PNET | {"unit": "fdu", "normalise_input": True}, TINY_CMTNET])
def test_a_weights_file_carries_its_architecture(tmp_path, description):
    network = build_network(description, seed=3)
    save_weights(tmp_path / "a.safetensors", network, {})
    loaded = load_weights(tmp_path / "a.safetensors")
    assert loaded.config == network.config
    np.testing.assert_equal(parameters_of(loaded), parameters_of(network))


@pytest.mark.parametrize(
    ("header", "message"),
    [
        (None, "not a jaxdehaze weights file"),
        ([], "metadata is damaged"),
        ({"format_version": 2}, "format version is 2"),
        ({"format_version": 1, "network": {"name": "other"}}, "model.name is 'other'"),
        ({"format_version": 1, "network": TINY_C2PNET | {"groups": 2}}, "lacks groups.1"),
        ({"format_version": 1, "network": TINY_C2PNET | {"width": 32}}, "has shape"),
        ({"format_version": 1, "network": TINY_C2PNET | {"width": "wide"}}, "must be of type int"),
    ],
)
def test_files_that_do_not_fit_are_refused(tmp_path, header, message):
    metadata = None if header is None else {"jaxdehaze": json.dumps(header)}
    save_file(parameters_of(build_network(TINY_C2PNET)), tmp_path / "a.safetensors", metadata)
    with pytest.raises(InputError, match=message):
        load_weights(tmp_path / "a.safetensors")


def test_vgg19_from_a_file_in_torchvisions_numbering(tmp_path):
    numbers = [0, 2, 5, 7, 10, 12, 14, 16, 19, 21, 23, 25, 28, 30, 32, 34]
    widths = [3] + [64] * 2 + [128] * 2 + [256] * 4 + [512] * 8
    tensors = {"classifier.0.bias": np.zeros(1, "f")}
    for number, inputs, outputs in zip(numbers, widths, widths[1:], strict=False):
        tensors[f"features.{number}.weight"] = np.zeros((outputs, inputs, 3, 3), np.float16)
        tensors[f"features.{number}.bias"] = np.full(outputs, number, np.float16)
    save_file(tensors, tmp_path / "vgg.safetensors")
    vgg = load_vgg(str(tmp_path / "vgg.safetensors"))
    assert [int(stage[0][1][0]) for stage in vgg.stages] == [0, 5, 10, 19, 28]

    del tensors["features.7.bias"]
    save_file(tensors, tmp_path / "vgg.safetensors")
    with pytest.raises(InputError, match=r"lacks features\.7\.bias"):
        load_vgg(str(tmp_path / "vgg.safetensors"))


def test_unreachable_vgg_is_an_error_and_never_random_weights(monkeypatch):
    def offline(*_):
        raise ConnectionError

    monkeypatch.setattr(huggingface_hub, "hf_hub_download", offline)
    with pytest.raises(InputError, match=r"timm/vgg19\.tv_in1k.*--config\.loss\.vgg=FILE"):
        load_vgg("vgg19")
