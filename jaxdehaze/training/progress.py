"""The steps between two log lines: keeping pace with them, and summing them up."""

import logging
import time
from collections import deque
from collections.abc import Callable
from pathlib import Path
from typing import Any

import jax
import numpy as np
from tqdm import tqdm

from jaxdehaze.losses.objective import Metrics
from jaxdehaze.training.cluster import is_leader

_MOST_QUEUED_SECONDS = 5.0

logger = logging.getLogger(__name__)


class Progress:
    def __init__(self, first_step: int, steps: int, files_of_step: Callable[[int], list[Path]]) -> None:
        self.bar = tqdm(initial=first_step, total=steps, unit="step", smoothing=0.05, disable=not is_leader() or None)
        self.failures_in_a_row = 0
        self._steps, self._files_of_step = steps, files_of_step
        self._recent: dict[int, Metrics] = {}
        self._queued = deque[Any]()
        self._started, self._finished = time.monotonic(), 0

    def add(self, step: int, metrics: Metrics) -> None:
        """Notes a step that has been queued. It waits only if slow steps have piled up, which would delay Ctrl-C."""
        self._recent[step] = metrics
        self._queued.append(metrics["loss"])
        while self._queued and (self._queued[0].is_ready() or self._backlog_seconds() > _MOST_QUEUED_SECONDS):
            self._queued.popleft().block_until_ready()
            self._finished += 1
            self.bar.update()

    def _backlog_seconds(self) -> float:
        """The work that is queued behind the running step."""
        seconds_a_step = (time.monotonic() - self._started) / self._finished if self._finished else np.inf
        return seconds_a_step * (len(self._queued) - 1) if len(self._queued) > 1 else 0

    def summarise(self) -> list[tuple[int, dict[str, Any]]]:
        """The lines for the journal: one for each step that was not finite, then the means of the others."""
        recent, self._recent = jax.device_get(self._recent), {}
        lines, finite = list[tuple[int, dict[str, Any]]](), []
        for step, metrics in recent.items():
            if np.isfinite(metrics["loss"] + metrics["gradient_norm"]):
                finite.append(metrics)
                self.failures_in_a_row = 0
                continue
            files = list(map(str, self._files_of_step(step)))
            logger.warning("Step %d was not finite and changed nothing. Its files: %s", step, ", ".join(files))
            lines.append((step, {"not_finite": files}))
            self.failures_in_a_row += 1
        if finite:
            means = {name: float(np.mean([one[name] for one in finite])) for name in finite[0]}
            lines.append((max(recent), means))
            self._show(max(recent), means)
        return lines

    def _show(self, step: int, means: dict[str, float]) -> None:
        summary = f"loss {means['loss']:.4f}, {means['train_psnr']:.1f} dB"
        if "hard_share" in means:
            summary += f", negatives {means['negative_psnr']:.1f} dB ({means['hard_share']:.0%} hard)"
        if self.bar.disable:  # not a terminal
            logger.info("Step %d of %d: %s", step, self._steps, summary)
        self.bar.set_postfix_str(summary)
