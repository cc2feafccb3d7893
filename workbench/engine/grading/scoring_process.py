"""Scoring a long run's responses in a process of its own, on a core that the requests leave idle."""

import os
from collections.abc import Sequence
from contextlib import suppress

from workbench import suites
from workbench.config import PhraseSettings
from workbench.engine.grading.worker_process import WorkerDied, WorkerProcess
from workbench.records import Assessment, Attempt, Condition, Response, Sample

WORTH_A_PROCESS = 500  # responses; scoring fewer takes about as long as starting one
_WARM_UP = Attempt(Condition("noise"), Sample("", "When?", (("1 May",),)), Response("The text has no date."), ())


def assess_all(batch: Sequence[Attempt], settings: PhraseSettings) -> list[Assessment]:
    return [suites.assess(attempt, settings) for attempt in batch]


class Assessor:
    """A runner of `suites.assess`. It uses a worker process for a long run, and this process if the worker fails."""

    def __init__(self, settings: PhraseSettings) -> None:
        self._settings = settings
        self._worker = WorkerProcess()

    def prepare_for(self, responses: int) -> None:
        """Start the worker, if it is not running yet and there are enough responses to justify it."""
        is_worth_starting = responses >= WORTH_A_PROCESS and (os.cpu_count() or 1) > 1
        if is_worth_starting and not self._worker.is_running:
            self._worker.call_without_waiting(assess_all, [_WARM_UP], self._settings)  # this compiles its patterns

    def assess(self, batch: Sequence[Attempt]) -> list[Assessment]:
        if batch and self._worker.is_running:
            with suppress(WorkerDied):
                return self._worker.call(assess_all, batch, self._settings)
        return assess_all(batch, self._settings)

    def close(self) -> None:
        self._worker.close()
