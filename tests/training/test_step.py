import jax
import numpy as np
import pytest

from jaxdehaze.configs.settings import TrainSettings, settings_from
from jaxdehaze.curriculum import Curriculum
from jaxdehaze.losses import build_objective
from jaxdehaze.models import build_network, set_execution
from jaxdehaze.training.devices import Devices
from jaxdehaze.training.state import TrainState, split_vector, to_vector
from jaxdehaze.training.step import jit_train_step, learning_rate
from tests.helpers import TINY_C2PNET, narrow_vgg, noise_image, tiny_config

CLEAR = np.stack([noise_image(16, 16, seed) // 2 for seed in range(4)])
BATCH = {"clear": CLEAR, "hazy": CLEAR + 100, "negatives": CLEAR[:, None] + 40, "scene": np.arange(4)}


def take_steps(count, *changes, batch=BATCH, model=TINY_C2PNET, devices=1):
    settings = settings_from(tiny_config({"train.batch_size": 4}, *changes, model=model))
    network, objective = build_network(settings.model), build_objective(settings)
    set_execution(network, settings.train.precision, settings.train.rematerialise)
    mesh, step = Devices(devices), jit_train_step(network, objective, settings.train)
    state = mesh.replicate(TrainState.start(network, 0))
    history, vgg = [], narrow_vgg(np.float32) if objective.paper_vgg else None
    for _ in range(count):
        state, metrics = step(state, mesh.split(batch), vgg)
        history.append(jax.device_get(metrics))
    return jax.device_get(state), {name: np.array([metrics[name] for metrics in history]) for name in history[0]}


def test_a_negative_turns_from_ultra_hard_to_hard_as_the_network_overtakes_it():
    changes = {"loss.curricular.variant": "curricular", "loss.curricular.negatives": 1, "train.steps": 400}
    _, history = take_steps(30, changes, {"train.learning_rate": 3e-3})
    negative = 20 * np.log10(255 / 40)
    np.testing.assert_allclose(history["negative_psnr"], negative, rtol=1e-5)
    # An epoch is two steps here, and each one is judged by the mean of the one before.
    by_epoch = np.repeat([0, *history["train_psnr"].reshape(-1, 2).mean(axis=1)[:-1]], 2)
    np.testing.assert_allclose(history["curriculum_psnr"], by_epoch, rtol=1e-5)
    np.testing.assert_array_equal(history["hard_share"], by_epoch >= negative)
    assert history["hard_share"][[0, 2, -1]].tolist() == [0, 0, 1]


def test_an_epoch_is_at_least_one_step():
    assert Curriculum.start().after_step(12.0, total_steps=5).psnr == 12


def test_the_rate_warms_up_then_follows_a_cosine_to_zero():
    settings = TrainSettings(steps=10_000, warmup_steps=10, learning_rate=1.0)
    rates = learning_rate(np.array([0, 9, 5000, 10_000]), settings)
    np.testing.assert_allclose(rates, [0.1, 1, 0.5, 0], atol=1e-5)


def test_the_first_update_is_adams_on_the_clipped_gradient():
    start = TrainState.start(build_network(TINY_C2PNET), 0).parameters
    state, history = take_steps(1)
    assert history["gradient_norm"] > 0.2
    gradient = state.optimiser.mu / 0.1
    assert np.linalg.norm(gradient) == pytest.approx(0.2, rel=1e-4)
    np.testing.assert_allclose(state.parameters, start - 1e-3 * gradient / (np.abs(gradient) + 1e-8), atol=1e-7)
    np.testing.assert_allclose(state.average, 0.1 * start + 0.9 * state.parameters, atol=1e-7)


@pytest.mark.parametrize(
    ("change", "devices", "tolerance"),
    [
        ({"train.accumulate": 2}, 1, 1e-4),
        ({"train.rematerialise": True}, 1, 1e-4),
        ({"train.precision": "bfloat16"}, 1, 1e-1),
        ({}, 2, 1e-4),
    ],
)
def test_ways_of_computing_a_step_agree(change, devices, tolerance):
    _, expected = take_steps(3)
    state, history = take_steps(3, change, devices=devices)
    assert state.parameters.dtype == history["loss"].dtype == np.float32
    for name in ("loss", "gradient_norm"):
        np.testing.assert_allclose(history[name], expected[name], rtol=tolerance)
    assert "train.precision" not in change or not np.array_equal(history["loss"], expected["loss"])


def test_a_step_that_is_not_finite_changes_nothing_but_the_count():
    state, _ = take_steps(1, batch=BATCH | {"hazy": np.full(CLEAR.shape, np.nan, "f")})
    start = jax.device_get(TrainState.start(build_network(TINY_C2PNET), 0))
    jax.tree.map(np.testing.assert_array_equal, state, start.replace(step=1))


def test_c2pnet_trains_with_cmtnets_transformer_and_loss():
    model = TINY_C2PNET | {"multiscale_transformer": True, "head_width": 16, "window": 4}
    _, history = take_steps(6, {"loss.name": "three_stage", "train.rematerialise": True}, model=model)
    assert {"perceptual", "contrastive"} < history.keys()
    assert history["loss"][-1] < history["loss"][0]


@pytest.mark.parametrize(
    ("model", "loss"),
    [
        ({"name": "aodnet"}, "curricular"),
        ({"name": "gcanet", "width": 4}, "curricular"),
        ({"name": "griddehazenet", "width": 2, "columns": 2}, "three_stage"),
    ],
)
def test_rivals_train_with_the_papers_losses(model, loss):
    changes = {"loss.name": loss, "loss.curricular.variant": "curricular", "loss.curricular.negatives": 1}
    _, history = take_steps(12, changes, {"train.steps": 100}, model=model)
    assert history["loss"][-1] < history["loss"][0]


def test_muon_moves_a_hidden_kernel_about_equally_in_every_direction():
    network = build_network(TINY_C2PNET)
    state, _ = take_steps(1, {"train.optimiser": "muon"})
    change = split_vector(network, state.parameters - to_vector(network))["groups.0.tail.kernel"]
    gradient = split_vector(network, state.optimiser.mu)["groups.0.tail.kernel"]
    moved, wanted = (np.linalg.svd(x.reshape(-1, 16), compute_uv=False) for x in (change, gradient))
    assert moved[0] / moved[3] < 2 < wanted[0] / wanted[3]
    assert np.vdot(change, gradient) < 0
