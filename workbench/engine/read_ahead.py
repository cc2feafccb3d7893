"""Reading a large data file in a worker process, while this one imports the engine and the models' SDKs.

The two take about as long as each other. This module imports little, so that the reading starts early.
"""

import os
import threading
from contextlib import suppress
from pathlib import Path
from typing import TYPE_CHECKING, Self

from workbench import steps
from workbench.engine.grading.worker_process import WorkerDied, WorkerProcess
from workbench.records import RunSpec

if TYPE_CHECKING:
    from workbench.config import Config
    from workbench.datasets.loading import Dataset

# A smaller file is read faster than a process starts. A larger one's samples stay on disk, out of our reach.
SIZES = range(12 << 20, 48 << 20)


def _is_worth_a_process(spec: RunSpec) -> bool:
    if (os.cpu_count() or 1) == 1:
        return False
    with suppress(OSError, ValueError):
        return Path(spec.data).stat().st_size in SIZES
    return False


def _give_up(what: str, done: int, total: int) -> None:
    raise SystemExit


def _load_in_worker(spec: RunSpec) -> "Dataset":
    from workbench.datasets.loading import load_dataset
    from workbench.datasets.reading.columns import ReadOptions

    steps.watchers.append(_give_up)  # slow work belongs where its progress can be shown
    dataset = load_dataset(spec.data, ReadOptions(**spec.reading))
    if spec.limit and not spec.unseen:
        return dataset.cut_for(spec.limit)
    return dataset


class ReadAhead:
    """Starts to read the spec's data, if that is worth it. The run can then use `worker` for its scoring."""

    def __init__(self, spec: RunSpec) -> None:
        self.worker = WorkerProcess()
        self._spec = spec
        self._dataset: Dataset | None = None
        self._thread = threading.Thread(target=self._load, daemon=True)
        self._has_started = _is_worth_a_process(spec)
        if self._has_started:
            self.worker.start()
            self._thread.start()

    def _load(self) -> None:
        with suppress(WorkerDied):
            self._dataset = self.worker.call(_load_in_worker, self._spec)

    def import_sdks(self, config: "Config") -> None:
        """Use the wait for the file, if there is one."""
        from workbench.providers import provider_for

        for model in self._spec.models if self._has_started else ():
            provider_for(model, config).preload()

    def dataset(self) -> "Dataset | None":
        """None if the caller must load it, which is also how any error in the file gets its message."""
        from workbench.engine.grading.scoring_process import warm_up

        if self._has_started:
            self._thread.join()
        if self.worker.is_running:
            warm_up(self.worker)
        return self._dataset

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.worker.close()
