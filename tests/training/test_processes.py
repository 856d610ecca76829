"""Runs in processes of their own, which get killed."""

import multiprocessing
import os
import socket
import subprocess
import sys
import time

import jax
import numpy as np
import pytest
from safetensors.numpy import load_file

from jaxdehaze.training.loop import train_and_evaluate
from tests.helpers import lines, tiny_config

SMALL = "--config.data.root=builtin:demo --config.data.haze=varied --config.train.batch_size=4"
SMALL += " --config.train.log_every=1 --config.data.validation_images=3"
TINY = f"--config c2p:demo+pdu --config.model.groups=1 --config.data.crop=16 {SMALL}"


def wait_until(condition, seconds=200):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.001)


def saved_steps(workdir):
    return [int(path.name) for path in workdir.glob("checkpoints/*") if path.name.isdecimal()]


def train_for_killing(workdir, cache):
    jax.config.update("jax_compilation_cache_dir", cache)
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0)
    train_and_evaluate(tiny_config({"train.steps": 150}), workdir)


def test_twenty_kills_change_no_bit_of_the_result(tmp_path):
    context, rng = multiprocessing.get_context("forkserver"), np.random.default_rng(0)
    context.set_forkserver_preload(["jaxdehaze.training.loop"])  # the imports would take most of the time

    def start_run(name):
        process = context.Process(target=train_for_killing, args=(tmp_path / name, str(tmp_path / "cache")))
        process.start()
        return process

    start_run("alone").join()
    workdir, during_a_save = tmp_path / "killed", 0
    for kill in range(20):
        before, process = max(saved_steps(workdir), default=0), start_run("killed")
        if kill % 4:  # the others fall in the start-up
            wait_until(lambda before=before: max(saved_steps(workdir), default=0) > before)
        if kill % 2:
            wait_until(lambda: any(workdir.glob("checkpoints/*tmp*")))
        time.sleep(rng.uniform(0, [1, 0.01, 0.05, 0.01][kill % 4]))
        assert process.is_alive()
        process.kill()
        process.join()
        during_a_save += any(workdir.glob("checkpoints/*tmp*"))
    start_run("killed").join()
    assert during_a_save >= 3
    np.testing.assert_equal(*(load_file(tmp_path / name / "model.safetensors") for name in ("killed", "alone")))
    assert lines(workdir) == lines(tmp_path / "alone")


@pytest.fixture
def start():
    """Starts `jaxdehaze train` in one or more processes, which talk over loopback."""
    started = []

    def launch(flags, workdir, devices=1, processes=1):
        with socket.create_server(("127.0.0.1", 0)) as free:
            joining = f"--coordinator 127.0.0.1:{free.getsockname()[1]} --processes {processes} --process-index"
        environment = os.environ | {"JAX_PLATFORMS": "cpu", "JAX_NUM_CPU_DEVICES": str(devices)}
        for index in range(processes):
            command = [sys.executable, "-m", "jaxdehaze.main", "--workdir", workdir, *flags.split()]
            command += [*joining.split(), str(index)] if processes > 1 else []
            started.append(subprocess.Popen(command, env=environment, stderr=subprocess.PIPE, text=True))
        return started[-processes:]

    yield launch
    for process in started:
        process.kill()


def finish(processes, status=0):
    logs = [process.communicate(timeout=900)[1] for process in processes]
    assert [process.returncode for process in processes] == [status] * len(processes), logs
    return logs[0]


def assert_same_figures(workdir, expected):
    for name in ("loss", "psnr"):
        ours, theirs = ([line[name] for line in lines(path) if name in line] for path in (workdir, expected))
        np.testing.assert_allclose(ours, theirs, rtol=1e-4)


@pytest.mark.slow
@pytest.mark.parametrize("config", ["c2p:small", "cmt:small"])
def test_one_device_four_devices_and_two_processes_agree(start, tmp_path, config):
    flags = f"--config {config} {SMALL} --config.train.steps=10"
    finish(start(flags, tmp_path / "one"))
    assert "Devices: 4 of 8 (cpu); batches of 8, 16" in finish(start(flags, tmp_path / "four", devices=8))
    finish(start(flags, tmp_path / "two", processes=2))
    assert_same_figures(tmp_path / "four", tmp_path / "one")
    assert_same_figures(tmp_path / "two", tmp_path / "one")


@pytest.mark.slow
@pytest.mark.parametrize("victim", [0, 1])
def test_a_pair_of_processes_outlives_a_death_and_ends_on_one(start, tmp_path, victim):
    flags, workdir = f"{TINY} --config.train.steps=60 --config.train.checkpoint_every=2", tmp_path / "pair"
    pair = start(flags, workdir, processes=2)
    wait_until(lambda: saved_steps(workdir))
    pair[victim].kill()
    assert pair[1 - victim].wait(timeout=120) != 0

    before, pair = max(saved_steps(workdir)), start(flags, workdir, processes=2)
    wait_until(lambda: max(saved_steps(workdir)) > before)
    pair[1].terminate()
    assert f"Resuming from step {before}" in finish(pair, status=130)

    assert "Resuming" in finish(start(flags, workdir))
    finish(start(flags, tmp_path / "alone"))
    assert_same_figures(workdir, tmp_path / "alone")
