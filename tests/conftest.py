import os
from pathlib import Path

import jax
import pytest

from jaxdehaze.ops import convolution
from jaxdehaze.weights.vgg import load_vgg

jax.config.update("jax_platforms", "cpu")
jax.config.update("jax_num_cpu_devices", 2)


@pytest.fixture(scope="session", autouse=True)
def _private_compile_cache(tmp_path_factory):
    """Tests that repeat a program share its compilation, and the user's own cache stays out of it."""
    jax.config.update("jax_compilation_cache_dir", str(tmp_path_factory.mktemp("compiled")))
    jax.config.update("jax_persistent_cache_min_compile_time_secs", 0.3)


@pytest.fixture
def float64():
    with jax.enable_x64():
        yield


@pytest.fixture(params=["plain", "cpu", "cpu_winograd"])
def route(request, monkeypatch):
    """Each way of computing a convolution, whatever this machine would pick."""
    monkeypatch.setattr(convolution, "route", lambda: request.param)
    jax.clear_caches()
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
