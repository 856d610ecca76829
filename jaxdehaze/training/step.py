"""The train step."""

import functools
from collections.abc import Callable, Sequence

import jax
import jax.numpy as jnp
import optax

from jaxdehaze.configs.settings import TrainSettings
from jaxdehaze.losses.objective import Batch, Context, Metrics, Objective
from jaxdehaze.metrics.fidelity import psnr
from jaxdehaze.models import Network
from jaxdehaze.models.vgg import VGG
from jaxdehaze.training.optimiser import descend
from jaxdehaze.training.state import TrainState, from_vector


def learning_rate(step: jax.Array, settings: TrainSettings) -> jax.Array:
    """A cosine from the full rate to 0 over the run, under a linear warm-up."""
    warm_up = jnp.minimum(1, (step + 1) / max(settings.warmup_steps, 1))
    return warm_up * optax.cosine_decay_schedule(settings.learning_rate, settings.steps)(step)


def train_step(
    state: TrainState,
    batch: Batch,
    vgg: VGG | None,
    makers: Sequence[Network] = (),
    *,
    network: Network,
    objective: Objective,
    settings: TrainSettings,
) -> tuple[TrainState, Metrics]:
    """One update from a batch whose images are uint8. If it would not be finite, only the step number moves."""

    def loss_of(parameters: jax.Array, batch: Batch, key: jax.Array) -> tuple[jax.Array, Metrics]:
        batch = {name: x / 255 if x.dtype == jnp.uint8 else x for name, x in batch.items()}
        restored = from_vector(network, parameters)(batch["hazy"])
        context = Context(vgg, key, state.curriculum.psnr, state.step / settings.steps, makers)
        loss, metrics = objective(restored, batch, context)
        return loss, metrics | {"loss": loss, "train_psnr": psnr(restored, batch["clear"]).mean()}

    key = jax.random.fold_in(jax.random.wrap_key_data(state.key, impl="threefry2x32"), state.step)
    gradients, metrics = _accumulate(jax.grad(loss_of, has_aux=True), state.parameters, batch, key, settings.accumulate)

    norm, rate = jnp.linalg.norm(gradients), learning_rate(state.step, settings)
    gradients *= jnp.minimum(1, settings.clip_norm / (norm + 1e-6))
    directions, optimiser = descend(gradients, state.optimiser, network, settings.optimiser)
    parameters = state.parameters - rate * (directions + settings.weight_decay * state.parameters)
    # A young average forgets faster, or it would stay near the random start.
    decay = jnp.minimum(settings.average_decay, (state.step + 1) / (state.step + 10))
    updated = state.replace(
        parameters=parameters,
        average=decay * state.average + (1 - decay) * parameters,
        optimiser=optimiser,
        curriculum=state.curriculum.after_step(metrics["train_psnr"], settings.steps),
    )

    finite = jnp.isfinite(norm) & jnp.isfinite(metrics["loss"])
    metrics |= {"gradient_norm": norm, "learning_rate": rate, "curriculum_psnr": state.curriculum.psnr}
    return optax.tree.where(finite, updated, state).replace(step=state.step + 1), metrics


def _accumulate(
    gradient_of: Callable[..., tuple[jax.Array, Metrics]],
    parameters: jax.Array,
    batch: Batch,
    key: jax.Array,
    count: int,
) -> tuple[jax.Array, Metrics]:
    """The mean gradient and metrics of `count` micro-batches, taken one after another."""
    if count == 1:
        return gradient_of(parameters, batch, key)
    # Every count-th example, so that each micro-batch stays spread over the devices.
    parts = {name: x.reshape(len(x) // count, count, *x.shape[1:]).swapaxes(0, 1) for name, x in batch.items()}

    def add(total: jax.Array, part: tuple[Batch, jax.Array]) -> tuple[jax.Array, Metrics]:
        gradients, metrics = gradient_of(parameters, *part)
        return total + gradients / count, metrics

    total, metrics = jax.lax.scan(add, jnp.zeros_like(parameters), (parts, jax.random.split(key, count)))
    return total, jax.tree.map(jnp.mean, metrics)


def jit_train_step(network: Network, objective: Objective, settings: TrainSettings) -> jax.stages.Wrapped:
    """(state, batch, vgg, makers) → (state, metrics). The state passed in is used up."""
    step = functools.partial(train_step, network=network, objective=objective, settings=settings)
    return jax.jit(step, donate_argnums=0)
