"""Scoring a long run's responses in a process of its own, on a core that the requests leave idle."""

import os
import threading
from collections.abc import Callable, Sequence
from contextlib import suppress

from workbench import suites
from workbench.config import PhraseSettings
from workbench.engine.grading.worker_process import WorkerDied, WorkerProcess
from workbench.records import Assessment, Attempt, Response, Sample

WORTH_A_PROCESS = 500  # responses; scoring fewer takes about as long as starting one
_WARM_UP = Attempt("noise", Sample("", "When?", (("1 May",),)), Response("The text has no date."), ())


def assess_all(batch: Sequence[Attempt], settings: PhraseSettings) -> list[Assessment]:
    return [suites.assess(attempt, settings) for attempt in batch]


class Assessor:
    """Gives what `suites.assess` does. If the process fails in any way, the scoring goes on in this one."""

    def __init__(self, settings: PhraseSettings, give_way: Callable[[], None]) -> None:
        """`give_way` is called before each response that is scored in this process."""
        self._settings = settings
        self._give_way = give_way
        self._worker = WorkerProcess()
        self._starting: threading.Thread | None = None

    def expect(self, responses: int) -> None:
        """Starts the process if it is worth it, and has it compile its patterns while the first requests are out."""
        if responses >= WORTH_A_PROCESS and (os.cpu_count() or 1) > 1:
            self._starting = threading.Thread(target=self._in_process, args=([_WARM_UP],), daemon=True)
            self._starting.start()

    def _in_process(self, batch: Sequence[Attempt]) -> list[Assessment] | None:
        with suppress(WorkerDied):
            return self._worker.call(assess_all, batch, self._settings)
        return None

    def assess(self, batch: Sequence[Attempt]) -> list[Assessment]:
        if self._starting:
            self._starting.join()
        if batch and self._worker.is_running and (assessments := self._in_process(batch)):
            return assessments
        assessments = []
        for attempt in batch:
            self._give_way()
            assessments.append(suites.assess(attempt, self._settings))
        return assessments

    def close(self) -> None:
        self._worker.close()
