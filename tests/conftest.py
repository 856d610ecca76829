import logging
import os
from pathlib import Path

import huggingface_hub.constants
import jax
import pytest

from jaxdehaze.ops import convolution
from jaxdehaze.weights.vgg import load_vgg

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 2)


@pytest.fixture(scope="session", autouse=True)
def _private_compile_cache(tmp_path_factory):
    """Tests that repeat a program share its compilation, and the user's own cache stays out of it."""
    os.environ["XDG_CACHE_HOME"] = str(tmp_path_factory.mktemp("cache"))
    os.environ["HF_HUB_CACHE"] = huggingface_hub.constants.HF_HUB_CACHE
    jax.config.update("jax_compilation_cache_dir", str(tmp_path_factory.mktemp("compiled")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.3)


@pytest.fixture
def float64():
    with jax.enable_x64():
        yield


@pytest.fixture(params=["plain", "cpu"])
def route(request, monkeypatch):
    """Each way of computing a convolution, whatever this machine would pick and however small the input."""
    monkeypatch.setattr(convolution, "_LEAST_WORK_FOR_WINOGRAD", 0)
    jax.clear_caches()
    with convolution.taking_route(request.param):
        yield request.param
    jax.clear_caches()


@pytest.fixture(scope="session")
def vgg16():
    return load_vgg("vgg16")


@pytest.fixture
def research_data():
    if "JAXDEHAZE_TEST_DATA" not in os.environ:
        pytest.skip("JAXDEHAZE_TEST_DATA is not set")
    return Path(os.environ["JAXDEHAZE_TEST_DATA"])


@pytest.fixture(autouse=True)
def _logs_reach_caplog():
    """A command takes over the package's logger, and the next test may not be one."""
    logger = logging.getLogger("jaxdehaze")
    logger.handlers, logger.propagate = [], True
