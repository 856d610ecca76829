"""The launchers, against stand-ins for the commands that they call."""

import json
import os
import subprocess
import sys
from pathlib import Path

import pytest

from jaxdehaze.cli.arguments import parse_arguments
from jaxdehaze.cli.config_flags import config_from_flags
from jaxdehaze.configs.settings import settings_from
from jaxdehaze.losses import build_objective

LAUNCH = Path(__file__).parents[2] / "launch"
AWKWARD = "my data; $(touch ran) 'x'"
RECORDER = """#!{python} -S
import json, os, sys
name = os.path.basename(sys.argv[0])
print(json.dumps([name, *sys.argv[1:]]), file=open("calls", "a"))
sys.exit(int(os.environ.get("STATUS_" + name, 0)))
"""


@pytest.fixture
def launch(tmp_path):
    for name in ("jaxdehaze", "srun", "scontrol", "gcloud", "git"):
        (tmp_path / name).write_text(RECORDER.format(python=sys.executable))
        (tmp_path / name).chmod(0o755)

    def run(*command, status=0, **variables):
        environment = os.environ | variables | {"PATH": f"{tmp_path}:{os.environ['PATH']}"}
        (tmp_path / "calls").write_text("")
        assert subprocess.run(command, cwd=tmp_path, env=environment).returncode == status
        return [json.loads(line) for line in (tmp_path / "calls").read_text().splitlines()]

    return run


def settings_of(call):
    arguments = parse_arguments(call[call.index("train") :])
    return settings_from(config_from_flags(arguments.config, arguments.overrides)[0])


def test_one_machine_trains_without_the_test_scenes_and_then_scores(launch):
    train, score = launch(LAUNCH / "local.sh", "c2p:paper", AWKWARD, "sots", "runs/a", "--config.train.steps=5")
    assert (settings_of(train).data.root, settings_of(train).data.test) == (AWKWARD, ("sots",))
    assert parse_arguments(score[1:]).model == ["runs/a", "none"]


@pytest.mark.parametrize(
    ("ending", "status", "after"), [(0, 0, []), (1, 1, []), (130, 0, [["scontrol", "requeue", "7"]])]
)
def test_slurm_queues_again_only_after_a_requested_stop(launch, ending, status, after):
    variables = {"SLURM_JOB_ID": "7", "STATUS_srun": str(ending)}
    srun, *others = launch(LAUNCH / "slurm.sh", "--config", "cmt", "--workdir", AWKWARD, status=status, **variables)
    arguments = parse_arguments(srun[srun.index("train") :])
    assert (arguments.coordinator, arguments.workdir, others) == ("auto", AWKWARD, after)


def test_flags_reach_every_tpu_host_as_they_were_typed(launch, tmp_path):
    _, *calls = launch(LAUNCH / "tpu.sh", "pod", "zone", "--config", "c2p", f"--config.data.root={AWKWARD}")
    assert all({"--worker=all", "--zone=zone"} <= set(call) for call in calls)
    (tmp_path / "jaxdehaze-env").mkdir()
    (tmp_path / "jaxdehaze-env/bin").symlink_to(tmp_path)
    (remote,) = launch("bash", "-c", calls[-1][-1].removeprefix("--command=") + " wait")
    assert settings_of(remote).data.root == AWKWARD
    assert not (tmp_path / "ran").exists()


@pytest.mark.parametrize(
    ("study", "variants"), [("c2p-ablation", 7), ("cmt-ablation", 4), ("c2p-plugins", 15), ("cmt-plugins", 8)]
)
def test_a_study_trains_distinct_valid_variants_and_scores_them_all(launch, study, variants):
    *trainings, score = launch(LAUNCH / "study.sh", study, AWKWARD, "sots", "out", SIZE="brief")
    runs = [settings_of(call) for call in trainings]
    assert len({repr(run) for run in runs}) == len(set(parse_arguments(score[1:]).model)) == 2 * variants
    assert all(build_objective(run) and run.train.steps == 300 for run in runs)
