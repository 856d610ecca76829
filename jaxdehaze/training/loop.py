"""A training run, from a config to a model."""

import ctypes
import dataclasses
import functools
import gc
import logging
import os
import platform
import zlib
from contextlib import ExitStack

import jax
import numpy as np
from ml_collections import ConfigDict
from tqdm.contrib.logging import logging_redirect_tqdm

from jaxdehaze.configs.settings import Settings, settings_from
from jaxdehaze.data.signatures import read_signatures
from jaxdehaze.data.training_data import TrainingData
from jaxdehaze.errors import InputError, require
from jaxdehaze.inference.engine import require_memory
from jaxdehaze.layers.parameters import count_parameters
from jaxdehaze.losses import build_objective
from jaxdehaze.models import build_network, describe_network, set_execution
from jaxdehaze.training.archive import Archive, open_archive
from jaxdehaze.training.cluster import from_everyone, from_leader, is_leader, shared_out
from jaxdehaze.training.devices import Devices
from jaxdehaze.training.interruption import stop_requests
from jaxdehaze.training.lineage import admitted_makers, describe_origin
from jaxdehaze.training.progress import Progress
from jaxdehaze.training.state import TrainState, from_vector
from jaxdehaze.training.step import jit_train_step
from jaxdehaze.training.validation import Validator
from jaxdehaze.weights.files import WORKDIR_WEIGHTS, filled_from, load_weights, locate_weights
from jaxdehaze.weights.vgg import load_vgg

_MEMORY_ADVICE = "set train.rematerialise=True, raise train.accumulate or lower data.crop"
_MOST_FAILURES_IN_A_ROW = 20

logger = logging.getLogger(__name__)


def train_and_evaluate(config: ConfigDict, workdir: str | os.PathLike[str]) -> None:
    """Train until `train.steps`, resuming what `workdir` holds. A stop signal saves, then raises KeyboardInterrupt."""
    run = _Run(settings_from(config))
    with logging_redirect_tqdm([logging.getLogger("jaxdehaze")]):
        run.resume_and_finish(os.fspath(workdir))
    logger.info("Done. The model is %s", os.path.join(workdir, WORKDIR_WEIGHTS))


class _Run:
    def __init__(self, settings: Settings) -> None:
        """Checks all that can be checked, cheapest first, and writes nothing."""
        self.network = build_network(settings.model, settings.train.seed)
        if settings.train.start_from:
            self.network = filled_from(settings.train.start_from, self.network)
        self.settings = dataclasses.replace(settings, model=describe_network(self.network))
        set_execution(self.network, settings.train.precision, settings.train.rematerialise)
        logger.info(
            "Network: %s, %s parameters, %s loss",
            *(self.settings.model["name"], f"{count_parameters(self.network):,}", settings.loss.name),
        )
        self.objective = build_objective(settings)
        self.devices = Devices(settings.train.micro_batch_size)
        self.data = TrainingData(settings.data, functools.partial(shared_out, read_signatures))
        require(
            min(part.training_scene_count for part in self.data.parts) >= self.objective.least_scenes,
            "this loss needs two training scenes, and one is left after setting the validation scene aside",
        )
        # A bad file among these should not wait for hours to be found.
        for _ in self.data.validation(slice(jax.process_index(), None, jax.process_count())):
            pass
        paper_vgg = self.objective.paper_vgg
        vgg = load_vgg(settings.loss.vgg or paper_vgg, settings.train.precision) if paper_vgg else None
        makers = admitted_makers(self.objective.makers, self.data.test_signatures)
        self.frozen = self.devices.replicate((vgg, [load_weights(locate_weights(model)) for model in makers]))
        self.origin = describe_origin(settings, self.data, makers)
        left_out = [model for model in self.objective.makers if model not in makers]
        self.fingerprint = self.data.fingerprint() + zlib.crc32("".join(left_out).encode())
        self.validate = Validator(self.network, self.data, self.devices)
        self.archive: Archive | None = None

    def resume_and_finish(self, workdir: str) -> None:
        settings, fingerprint = self.settings, self.fingerprint
        run_id = np.uint32(zlib.crc32(repr((settings.model, settings.train, fingerprint)).encode()))
        require((from_everyone(run_id) == run_id).all(), "the processes differ in their settings or their data")
        state = TrainState.start(self.network, settings.train.seed)
        with ExitStack() as stack:
            if is_leader():
                opened = open_archive(workdir, self.network, self.origin, state, settings, fingerprint)
                self.archive, state = stack.enter_context(opened)
            state = from_leader(state)
            self.state = self.devices.replicate(state)
            if state.step < settings.train.steps:
                self._train(int(state.step))
            else:
                self._save()

    def _train(self, first_step: int) -> None:
        train, devices = self.settings.train, self.devices
        rows = devices.rows(train.batch_size)
        batches = self.data.batches(train.batch_size, train.seed, first_step, self.objective.strangers, rows)
        batch = devices.split(next(batches))
        logger.info("Compiling the train step")
        take_step = jit_train_step(self.network, self.objective, train).lower(self.state, batch, *self.frozen).compile()
        require_memory(take_step, "a train step", _MEMORY_ADVICE)

        progress = Progress(
            first_step, train.steps, lambda step: self.data.files(train.batch_size, train.seed, step - 1)
        )
        with progress.bar, stop_requests() as stop:
            for step in range(first_step + 1, train.steps + 1):
                self.state, metrics = take_step(self.state, batch, *self.frozen)
                progress.add(step, metrics)
                last, logging_now = step == train.steps, step % train.log_every == 0
                # Processes must stop at the same step, and asking each other makes them wait.
                may_stop = logging_now or jax.process_count() == 1
                stopping = may_stop and from_everyone(np.array(stop.is_set())).any()
                saving = last or stopping or step % train.checkpoint_every == 0
                if saving or logging_now:
                    self._log(step, progress)
                if last or step % train.evaluate_every == 0:
                    self._evaluate(step)
                if saving:
                    self._save()
                if last:
                    return
                if stopping:
                    logger.info("Saved step %d. The same command resumes", step)
                    raise KeyboardInterrupt
                try:
                    batch = devices.split(next(batches))
                except InputError:
                    self._save()
                    raise

    def _log(self, step: int, progress: Progress) -> None:
        for line in progress.summarise():
            if self.archive:
                self.archive.journal.write(*line)
        require(
            progress.failures_in_a_row < min(_MOST_FAILURES_IN_A_ROW, self.settings.train.steps),
            f"the {progress.failures_in_a_row} steps up to step {step} were not finite, so the run stops with its "
            "checkpoints as they were; check the files named above, or try a lower train.learning_rate",
        )

    def _evaluate(self, step: int) -> None:
        state = jax.device_get(self.state)
        scores, sheet = self.validate(from_vector(self.network, np.array(state.average)))
        if self.archive:
            self.archive.journal.write(step, scores)
            self.archive.keep_if_best(state, scores["psnr"])
            logger.info(
                "Step %d, validation: %.2f dB (hazy input %.2f dB), SSIM %.4f. Before and after: %s",
                *(step, scores["psnr"], scores["hazy_psnr"], scores["ssim"], self.archive.journal.show(step, sheet)),
            )

    def _save(self) -> None:
        if self.archive:
            self.archive.save(jax.device_get(self.state))
        _release_freed_memory()


def _release_freed_memory() -> None:
    """Saving and validating use passing threads, and glibc would keep what each of them freed."""
    gc.collect()
    if platform.libc_ver()[0] == "glibc":
        ctypes.CDLL(None).malloc_trim(0)
