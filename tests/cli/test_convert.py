import numpy as np
from safetensors.numpy import save_file

import jaxdehaze
from tests.helpers import FIXTURES, REFERENCE, formula_tensors


def test_converted_weights_give_the_authors_output(command):
    reference = np.load(REFERENCE / "c2pnet_3x2.npz")
    save_file(formula_tensors(reference), "theirs.safetensors")
    command("convert", "theirs.safetensors", "--arch", "c2pnet", "-o", "ours.safetensors")
    result = jaxdehaze.load("ours.safetensors")(reference["hazy"] / 255)
    np.testing.assert_allclose(result, reference["output"].clip(0, 1), atol=1e-4)
    command("convert", "theirs.safetensors", "--arch", "c2pnet", "-o", "ours.safetensors", fails="--overwrite")


def test_only_ffanets_known_unused_tensors_are_left_out(command):
    tensors = formula_tensors(np.load(REFERENCE / "ffanet_3x2.npz")) | {"g1.la.gamma": np.zeros(1, "f")}
    save_file(tensors, "ffa.safetensors")
    assert "g1.la.gamma" in command("convert", "ffa.safetensors", "--arch", "ffanet", "-o", "a.safetensors").err
    assert jaxdehaze.load("a.safetensors").network.config.normalise_input
    save_file(tensors | {"extra.weight": np.zeros(1, "f")}, "ffa.safetensors")
    command("convert", "ffa.safetensors", "--arch", "ffanet", "-o", "b.safetensors", fails="also has extra.weight")


def test_a_checkpoint_of_another_network_is_refused(command, tmp_path):
    save_file(formula_tensors(np.load(REFERENCE / "ffanet_3x2.npz")), "ffa.safetensors")
    for checkpoint in ("ffa.safetensors", FIXTURES / "zip.pkl"):
        command("convert", checkpoint, "--arch", "c2pnet", "-o", "a.safetensors", fails="is not a c2pnet checkpoint")
    assert not (tmp_path / "a.safetensors").exists()
