import resource
import shutil
import signal
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

import jaxdehaze
from jaxdehaze import InputError
from jaxdehaze.training import bucket
from jaxdehaze.training.journal import Journal
from jaxdehaze.training.loop import train_and_evaluate
from jaxdehaze.training.workdir import claimed
from jaxdehaze.weights import files
from jaxdehaze.weights.files import read_origin
from tests.helpers import FIXTURES, lines, noise_image, save_image, tiny_config


@pytest.fixture(scope="module")
def finished(tmp_path_factory):
    workdir = tmp_path_factory.mktemp("finished")
    train_and_evaluate(tiny_config(), workdir)
    return workdir


def test_a_run_leaves_logs_pictures_and_a_model(finished):
    assert [line["step"] for line in lines(finished)] == [1, 2, 3, 4, 5, 6, 6]
    assert lines(finished)[-1].keys() == {"step", "psnr", "ssim", "hazy_psnr"}
    assert (finished / "samples" / "0000006.png").is_file()
    assert any((finished / "tensorboard").iterdir())
    assert jaxdehaze.load(finished)(noise_image(5, 7)).shape == (5, 7, 3)


def crash():
    raise RuntimeError("power cut")


@pytest.mark.parametrize("mishap", [crash, lambda: signal.raise_signal(signal.SIGTERM)])
def test_a_resumed_run_ends_bit_for_bit_as_an_undisturbed_one(finished, tmp_path, monkeypatch, mishap):
    write = Journal.write
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "write", lambda self, step, row: (write(self, step, row), step == 3 and mishap()))
        with pytest.raises((RuntimeError, KeyboardInterrupt)):
            train_and_evaluate(tiny_config(), tmp_path)
    assert max(int(path.name) for path in (tmp_path / "checkpoints").iterdir()) == (2 if mishap is crash else 4)
    train_and_evaluate(tiny_config(), tmp_path)
    np.testing.assert_equal(load_file(tmp_path / "model.safetensors"), load_file(finished / "model.safetensors"))
    assert lines(tmp_path) == lines(finished)


def test_a_changed_config_is_refused_with_the_difference(finished):
    before = (finished / "config.json").read_bytes()
    with pytest.raises(InputError, match=r"train\.learning_rate was 0\.001 and is now 0\.5"):
        train_and_evaluate(tiny_config({"train.learning_rate": 0.5}), finished)
    assert (finished / "config.json").read_bytes() == before


def test_a_second_process_is_refused(finished):
    with claimed(finished), pytest.raises(InputError, match="another process"):
        train_and_evaluate(tiny_config(), finished)


@pytest.mark.parametrize("name", ["model.safetensors", "config.json"])
def test_another_programs_files_are_left_alone(tmp_path, name):
    (tmp_path / name).write_text("{}")
    with pytest.raises(InputError, match=name):
        train_and_evaluate(tiny_config(), tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["{}"]


def test_a_damaged_checkpoint_is_named(finished, tmp_path):
    shutil.copytree(finished, tmp_path, dirs_exist_ok=True)
    for path in (tmp_path / "checkpoints" / "6").rglob("manifest*"):
        path.write_bytes(b"")
    with pytest.raises(InputError, match="checkpoints/6 is damaged"):
        train_and_evaluate(tiny_config(), tmp_path)


def test_a_corrupt_image_stops_the_run_at_that_file(tmp_path):
    for folder, scene in [(folder, scene) for folder in ("hazy", "clear") for scene in range(4)]:
        save_image(tmp_path / folder / f"{scene}.png")
    (tmp_path / "hazy" / "0.png").write_bytes(b"not a picture")
    with pytest.raises(InputError, match=r"cannot read .*0\.png"):
        train_and_evaluate(tiny_config({"data.root": str(tmp_path)}), tmp_path / "run")


@pytest.mark.parametrize("name", ["c2pnet", "cmtnet"])
def test_format_1_weights_still_give_their_results(name):
    expected = np.load(FIXTURES / "format1" / "results.npz")
    result = jaxdehaze.load(FIXTURES / "format1" / f"{name}.safetensors")(expected["hazy"])
    np.testing.assert_allclose(result, expected[name], atol=1e-5)


def test_a_format_1_work_directory_still_resumes(tmp_path):
    shutil.copytree(FIXTURES / "format1" / "workdir", tmp_path, dirs_exist_ok=True)
    before = lines(tmp_path)
    train_and_evaluate(tiny_config(), tmp_path)
    assert lines(tmp_path)[:2] == before
    expected = load_file(FIXTURES / "format1" / "c2pnet.safetensors")
    for name, tensor in load_file(tmp_path / "model.safetensors").items():
        np.testing.assert_allclose(tensor, expected[name], atol=2e-4)


def test_old_checkpoints_are_pruned_and_the_best_model_is_kept(tmp_path):
    train_and_evaluate(tiny_config({"train.checkpoint_every": 1, "train.evaluate_every": 2}), tmp_path)
    assert sorted(path.name for path in (tmp_path / "checkpoints").iterdir()) == ["4", "5", "6"]
    best = max((line for line in lines(tmp_path) if "psnr" in line), key=lambda line: line["psnr"])
    assert read_origin(tmp_path / "best.safetensors")["steps"] == best["step"]


def test_steps_that_are_not_finite_name_their_files_and_stop_the_run(tmp_path):
    config = tiny_config({"train.learning_rate": 1e30, "train.steps": 100, "train.checkpoint_every": 50})
    with pytest.raises(InputError, match="20 steps up to step 21 were not finite"):
        train_and_evaluate(config, tmp_path)
    assert [name[-4:] for name in lines(tmp_path)[1]["not_finite"]] == [".jpg"] * 2


def test_a_full_disk_leaves_the_earlier_checkpoint(finished, tmp_path, monkeypatch):
    write, limit = Journal.write, resource.getrlimit(resource.RLIMIT_FSIZE)

    def fill_the_disk(self, step, row):
        write(self, step, row)
        if step == 4:
            resource.setrlimit(resource.RLIMIT_FSIZE, (20_000, limit[1]))

    with monkeypatch.context() as patch:
        patch.setattr(Journal, "write", fill_the_disk)
        try:
            with pytest.raises(OSError, match=r"cannot save .*4: .*Earlier checkpoints are intact"):
                train_and_evaluate(tiny_config(), tmp_path)
        finally:
            resource.setrlimit(resource.RLIMIT_FSIZE, limit)
    train_and_evaluate(tiny_config(), tmp_path)
    np.testing.assert_equal(load_file(tmp_path / "model.safetensors"), load_file(finished / "model.safetensors"))


def test_a_run_in_a_bucket_resumes_and_admits_one_writer(finished, tmp_path, monkeypatch):
    class StandIn(type(Path())):
        """A bucket has no folders to make, and cannot rename."""

        rename = replace = None

        def write_bytes(self, content):
            self.parent.mkdir(parents=True, exist_ok=True)
            return super().write_bytes(content)

    for module in (bucket, files):
        monkeypatch.setattr(module, "bucket_path", lambda url: StandIn(tmp_path))
    write = Journal.write
    with monkeypatch.context() as patch:
        patch.setattr(Journal, "write", lambda self, step, row: (write(self, step, row), step == 3 and crash()))
        with pytest.raises(RuntimeError):
            train_and_evaluate(tiny_config(), "gs://stand-in/run")
    assert (tmp_path / "checkpoints/2").is_dir()
    with bucket.mirrored("gs://stand-in/run"), pytest.raises(InputError, match="another process"):
        train_and_evaluate(tiny_config(), "gs://stand-in/run")
    train_and_evaluate(tiny_config(), "gs://stand-in/run")
    fetched = files.locate_weights("gs://stand-in/run")
    np.testing.assert_equal(load_file(fetched), load_file(finished / "model.safetensors"))
