import subprocess
import sys
from pathlib import Path

import pytest

from jaxdehaze.cli.config_flags import config_from_flags
from jaxdehaze.configs import c2p, cmt
from jaxdehaze.configs.settings import settings_from
from jaxdehaze.losses import build_objective

CONFIGS = Path(__file__).parents[2] / "configs"


def test_the_readme_command_trains_the_demo_with_its_vgg_loss(tmp_path):
    flags = ["--config", CONFIGS / "c2p.py", "--config.train.steps=2", "--config.data.validation_images", "1"]
    done = subprocess.run(
        [sys.executable, "-m", "jaxdehaze.main", *flags], cwd=tmp_path, capture_output=True, text=True
    )
    assert done.returncode == 0, done.stderr
    assert "this is a demo" in done.stderr
    assert "% hard" in done.stderr
    assert "regulariser" in (tmp_path / "runs/c2p-demo/metrics.jsonl").read_text()


def test_a_data_root_selects_the_papers_recipe():
    config, name = config_from_flags("c2p", ["--config.data.root=1e3", "--config.data.negatives=a b,c"])
    settings = settings_from(config)
    assert (name, settings.data.root, settings.data.negatives) == ("c2p-paper", "1e3", ("a b", "c"))
    assert (settings.model["blocks"], settings.data.crop, settings.train.batch_size) == (19, 240, 2)
    assert build_objective(settings).paper_vgg == "vgg19"


def test_another_network_brings_its_own_fields():
    config, _ = config_from_flags("c2p:paper", ["--config.model.name=cmtnet", "--config.model.mixed_blocks=false"])
    assert (config.model.width, config.model.mixed_blocks, config.loss.name) == (32, False, "curricular")


@pytest.mark.parametrize(
    "choice", [f"{file}.py:{preset}" for file, paper in (("c2p", c2p), ("cmt", cmt)) for preset in paper.PRESETS]
)
def test_every_preset_is_valid(choice):
    config, _ = config_from_flags(str(CONFIGS / choice), [])
    assert build_objective(settings_from(config)).paper_vgg in (None, "vgg16", "vgg19")


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ("c2p --config.data.root=nowhere", "there is no folder nowhere"),
        ("c2p:small", "--config.data.root=DIR"),
        ("c2p:tiny", "choose from paper, demo"),
        ("mine.py", "there is no config file mine.py"),
        ("c2p --config.train.step=5", "did you mean train.steps?"),
        ("c2p --config.train.steps=many", "must be of type int"),
        ("c2p --config.train.steps", "needs a value"),
        ("c2p --config.train.steps=0", "must be at least 1"),
        ("c2p --config.train.accumulate=3", "must divide"),
        ("c2p --config.model.unit=pud", "choose from pdu"),
        ("c2p --config.loss.vgg=vgg11", "neither vgg16, vgg19 nor a file"),
        ("c2p --config.data.crop=8", "data.crop is 8, but must be at least 16"),
        ("cmt --config.data.crop=15", "its quarters"),
        ("cmt --config.train.batch_size=1", "stage 3"),
        ("cmt --config.train.accumulate=4", "stage 3"),
    ],
)
def test_bad_settings_are_refused_before_anything_is_written(command, tmp_path, arguments, message):
    command("train", "--config", *arguments.split(), fails=message)
    assert not any(tmp_path.iterdir())
