"""A training run, from a config to a model."""

import dataclasses
import logging
import os
from contextlib import closing
from pathlib import Path

import jax
import numpy as np
from ml_collections import ConfigDict
from tqdm import tqdm
from tqdm.contrib.logging import logging_redirect_tqdm

from jaxdehaze.configs.settings import Settings, settings_from
from jaxdehaze.data.training_data import TrainingData
from jaxdehaze.errors import InputError, require
from jaxdehaze.inference.dehazer import Dehazer, require_memory
from jaxdehaze.layers.parameters import count_parameters
from jaxdehaze.losses import build_objective
from jaxdehaze.losses.objective import Metrics
from jaxdehaze.models import Network, build_network, describe_network, set_execution
from jaxdehaze.training.checkpoints import Checkpoints
from jaxdehaze.training.devices import shardings_for
from jaxdehaze.training.interruption import stop_requests
from jaxdehaze.training.journal import Journal
from jaxdehaze.training.state import TrainState, from_vector
from jaxdehaze.training.step import jit_train_step
from jaxdehaze.training.validation import validate
from jaxdehaze.training.workdir import CHECKPOINTS, claimed, record_run, require_same_run
from jaxdehaze.weights.files import WORKDIR_WEIGHTS, save_weights
from jaxdehaze.weights.vgg import load_vgg

_MEMORY_ADVICE = "set train.rematerialise=True, raise train.accumulate or lower data.crop"

logger = logging.getLogger(__name__)


def train_and_evaluate(config: ConfigDict, workdir: str | os.PathLike[str]) -> None:
    """Train until `train.steps`, resuming what `workdir` holds. A stop signal saves, then raises KeyboardInterrupt."""
    run = _Run(settings_from(config), Path(workdir))
    with claimed(run.workdir), logging_redirect_tqdm([logging.getLogger("jaxdehaze")]):
        run.resume_and_finish()


class _Run:
    def __init__(self, settings: Settings, workdir: Path) -> None:
        """Checks all that can be checked, cheapest first, and writes nothing."""
        self.workdir = workdir
        self.network = build_network(settings.model, settings.train.seed)
        self.settings = dataclasses.replace(settings, model=describe_network(self.network))
        set_execution(self.network, settings.train.precision, settings.train.rematerialise)
        self.objective = build_objective(settings)
        self.data = TrainingData(settings.data)
        require(
            self.data.training_scene_count >= self.objective.least_scenes,
            "this loss needs two training scenes, and one is left after setting the validation scene aside",
        )
        for _ in self.data.validation():  # a bad file among these should not wait for hours to be found
            pass
        paper_vgg = self.objective.paper_vgg
        vgg = load_vgg(settings.loss.vgg or paper_vgg, settings.train.precision) if paper_vgg else None

        self._describe()
        self.replicated, self.split = shardings_for(settings.train.micro_batch_size)
        self.vgg = jax.device_put(vgg, self.replicated)
        self.state = TrainState.start(self.network, settings.train.seed, self.replicated)
        self.dehazer = Dehazer(self.network)

    def _describe(self) -> None:
        settings, data = self.settings, self.data
        name, loss = settings.model["name"], settings.loss.name
        logger.info("Network: %s, %s parameters, %s loss", name, f"{count_parameters(self.network):,}", loss)
        kind = "pairs" if data.catalogue.hazy else f"clear images under {settings.data.haze} haze"
        logger.info(
            "Data: %s %s; scenes set aside for validation: %d",
            *(f"{len(data.training_examples):,}", kind, len(data.validation_scenes)),
        )

    def resume_and_finish(self) -> None:
        fingerprint = self.data.catalogue.fingerprint()
        if any((self.workdir / CHECKPOINTS).glob("[0-9]*")) or (self.workdir / WORKDIR_WEIGHTS).exists():
            require_same_run(self.workdir, self.settings, fingerprint)
        record_run(self.workdir, self.settings, fingerprint)
        self.checkpoints = Checkpoints(self.workdir / CHECKPOINTS)
        if self.checkpoints.latest_step() is not None:
            self.state = self.checkpoints.restore(self.state)
            logger.info("Resuming from step %d of %d", self.state.step, self.settings.train.steps)
        else:
            require(
                not (self.workdir / WORKDIR_WEIGHTS).exists(),
                f"{self.workdir} holds a model but no checkpoint to resume from; choose another --workdir",
            )
        if self.state.step < self.settings.train.steps:
            with closing(Journal(self.workdir, int(self.state.step))) as self.journal:
                self._train()
        else:
            self._export()
        logger.info("Done. The model is %s", self.workdir / WORKDIR_WEIGHTS)

    def _train(self) -> None:
        train, first_step = self.settings.train, int(self.state.step)
        batches = self.data.batches(train.batch_size, train.seed, first_step, self.objective.strangers)
        batch = jax.device_put(next(batches), self.split)
        logger.info("Compiling the train step")
        take_step = jit_train_step(self.network, self.objective, train).lower(self.state, batch, self.vgg).compile()
        require_memory(take_step, "a train step", _MEMORY_ADVICE)

        recent: list[Metrics] = []
        bar = tqdm(initial=first_step, total=train.steps, unit="step", smoothing=0.05, disable=None)
        with bar, stop_requests() as stop:
            for step in range(first_step + 1, train.steps + 1):
                self.state, metrics = take_step(self.state, batch, self.vgg)
                # One step stays queued: the device never idles, and the bar and Ctrl-C are never far behind.
                jax.block_until_ready(recent[-1:])
                recent.append(metrics)
                bar.update()
                last, stopping = step == train.steps, stop.is_set()
                if last or stopping or step % train.log_every == 0:
                    self._log(step, recent, bar)
                    recent = []
                if last or step % train.evaluate_every == 0:
                    self._evaluate(step)
                if last or stopping or step % train.checkpoint_every == 0:
                    self._save()
                if last:
                    return
                if stopping:
                    logger.info("Saved step %d. The same command resumes", step)
                    raise KeyboardInterrupt
                try:
                    batch = jax.device_put(next(batches), self.split)
                except InputError:
                    self._save()
                    raise

    def _log(self, step: int, recent: list[Metrics], bar: tqdm) -> None:
        """Writes the means since the last line."""
        finite = [one for one in jax.device_get(recent) if np.isfinite(one["loss"] + one["gradient_norm"])]
        require(finite, f"the loss or its gradient is not finite at step {step}; try a lower train.learning_rate")
        if skipped := len(recent) - len(finite):
            logger.warning("Skipped %d steps before step %d, whose loss or gradient was not finite", skipped, step)
        means = {name: float(np.mean([one[name] for one in finite])) for name in finite[0]}
        self.journal.write(step, means)
        summary = f"loss {means['loss']:.4f}, {means['train_psnr']:.1f} dB"
        if "hard_share" in means:
            summary += f", negatives {means['negative_psnr']:.1f} dB ({means['hard_share']:.0%} hard)"
        if bar.disable:  # not a terminal
            logger.info("Step %d of %d: %s", step, self.settings.train.steps, summary)
        bar.set_postfix_str(summary)

    def _model(self) -> Network:
        return from_vector(self.network, np.array(self.state.average))

    def _evaluate(self, step: int) -> None:
        self.dehazer.network = jax.device_put(self._model())
        scores, sheet = validate(self.dehazer, self.data.validation())
        self.journal.write(step, scores)
        logger.info(
            "Step %d, validation: %.2f dB (hazy input %.2f dB), SSIM %.4f. Before and after: %s",
            *(step, scores["psnr"], scores["hazy_psnr"], scores["ssim"], self.journal.show(step, sheet)),
        )

    def _save(self) -> None:
        self.checkpoints.save(self.state)
        self._export()

    def _export(self) -> None:
        settings = self.settings
        origin = {"data": Path(settings.data.root).name, "loss": settings.loss.name, "steps": int(self.state.step)}
        save_weights(self.workdir / WORKDIR_WEIGHTS, self._model(), origin)
