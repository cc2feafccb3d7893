"""Which runs used the same version of a dataset. Figures are never pooled across versions."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property

from workbench.store import runs
from workbench.store.cells import StoredCell, questions_of_cell
from workbench.store.database import Store


class _RunData:
    """What one run shows of its dataset."""

    def __init__(self, store: Store, cells: Sequence[StoredCell], origin: runs.Origin) -> None:
        self._store = store
        self._cells = cells
        self._origin = origin
        self._keys = {one.cell: one.key for one in cells}

    @cached_property
    def _questions(self) -> set[tuple[str, str, str, str]]:
        """Task, id, question and expected answer. A task's cells share their samples, so one of each is read."""
        by_task = {one.cell.condition.task: one.id for one in self._cells}
        return {(task, *row) for task, cell_id in by_task.items() for row in questions_of_cell(self._store, cell_id)}

    def differs_from(self, other: "_RunData") -> bool:
        if self._origin.fingerprint is not None and other._origin.fingerprint is not None:
            return self._origin.fingerprint != other._origin.fingerprint
        # Imports, and the runs of earlier releases, have no fingerprint. The keys of those runs' cells include it.
        planned_here = not (self._origin.imported or other._origin.imported)
        if planned_here and any(other._keys.get(cell, key) != key for cell, key in self._keys.items()):
            return True
        only_ours = self._questions - other._questions
        only_theirs = other._questions - self._questions
        ids = {(task, sample_id) for task, sample_id, _, _ in only_ours}
        questions = {(task, question) for task, _, question, _ in only_ours}
        return any((task, own) in ids or (task, question) in questions for task, own, question, _ in only_theirs)


def data_versions(store: Store, cells: Sequence[StoredCell]) -> dict[int, int]:
    """By cell id, its dataset's version, counted from 1. A dataset with only one version is left out."""
    origins = runs.origins(store)
    by_dataset: dict[tuple[str, str], dict[int, list[StoredCell]]] = defaultdict(lambda: defaultdict(list))
    for one in cells:
        file = origins[one.run_id].source if one.dataset == "imported" else ""
        by_dataset[one.dataset, file][one.run_id].append(one)
    found: dict[int, int] = {}
    for by_run in by_dataset.values():
        versions: list[list[_RunData]] = []
        numbers: dict[int, int] = {}
        for run_id, own in by_run.items():
            data = _RunData(store, own, origins[run_id])
            fitting = [index for index, version in enumerate(versions) if not any(map(data.differs_from, version))]
            if not fitting:
                fitting = [len(versions)]
                versions.append([])
            versions[fitting[-1]].append(data)
            numbers |= {one.id: fitting[-1] + 1 for one in own}
        if len(versions) > 1:
            found |= numbers
    return found
