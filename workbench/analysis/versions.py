"""Finding which runs used the same version of a dataset. Figures are never pooled across versions."""

from collections import defaultdict
from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

from workbench.store import runs
from workbench.store.cells import StoredCell, questions_of_cell
from workbench.store.database import Store


class _Question(NamedTuple):
    task: str
    sample_id: str
    sample_key: str
    expected_answer: str


class _RunData:
    """The evidence in one run's cells about which version of the dataset it used."""

    def __init__(self, store: Store, cells: Sequence[StoredCell], origin: runs.Origin) -> None:
        self.cells = cells
        self._store = store
        self._origin = origin
        self._cell_keys = {stored.cell: stored.key for stored in cells}

    @cached_property
    def _questions(self) -> set[_Question]:
        # A task's cells share their samples, so one cell of each task is read.
        cell_id_by_task = {
            stored.cell.condition.task: stored.id for stored in self.cells if not stored.cell.condition.perturbation
        }
        return {
            _Question(task, *row)
            for task, cell_id in cell_id_by_task.items()
            for row in questions_of_cell(self._store, cell_id)
        }

    def differs_from(self, other: "_RunData") -> bool:
        """Return whether the two runs can be shown to have used different versions."""
        if self._origin.fingerprint is not None and other._origin.fingerprint is not None:
            return self._origin.fingerprint != other._origin.fingerprint
        # Imports and older runs have no stored fingerprint, but an older run's cell keys include it.
        either_imported = self._origin.imported or other._origin.imported
        if not either_imported and self._has_other_cell_keys(other):
            return True
        return self._has_edited_questions(other)

    def _has_other_cell_keys(self, other: "_RunData") -> bool:
        shared_cells = self._cell_keys.keys() & other._cell_keys.keys()
        return any(self._cell_keys[cell] != other._cell_keys[cell] for cell in shared_cells)

    def _has_edited_questions(self, other: "_RunData") -> bool:
        """Return whether the runs have samples with the same id or question that differ in some other way."""
        only_here = self._questions - other._questions
        only_there = other._questions - self._questions
        ids_here = {(question.task, question.sample_id) for question in only_here}
        keys_here = {(question.task, question.sample_key) for question in only_here}
        return any(
            (question.task, question.sample_id) in ids_here or (question.task, question.sample_key) in keys_here
            for question in only_there
        )


def _group_into_versions(runs_data: Sequence[_RunData]) -> list[list[_RunData]]:
    """Put each run into the latest version whose runs all match it, or else into a new version."""
    versions: list[list[_RunData]] = []
    for run_data in runs_data:
        fitting = [version for version in versions if not any(map(run_data.differs_from, version))]
        if fitting:
            fitting[-1].append(run_data)
        else:
            versions.append([run_data])
    return versions


def data_versions(store: Store, cells: Sequence[StoredCell]) -> dict[int, int]:
    """Return the version of each cell's dataset, counted from 1, by cell id.

    A dataset with only one version is left out.
    """
    origins = runs.origins(store)
    by_dataset: dict[tuple[str, str], dict[int, list[StoredCell]]] = defaultdict(lambda: defaultdict(list))
    for stored in cells:
        imported_file = origins[stored.run_id].source if stored.dataset == "imported" else ""
        by_dataset[stored.dataset, imported_file][stored.run_id].append(stored)

    version_of_cell: dict[int, int] = {}
    for cells_by_run in by_dataset.values():
        runs_data = [_RunData(store, run_cells, origins[run_id]) for run_id, run_cells in cells_by_run.items()]
        versions = _group_into_versions(runs_data)
        if len(versions) == 1:
            continue
        for number, version in enumerate(versions, 1):
            version_of_cell |= {stored.id: number for run_data in version for stored in run_data.cells}
    return version_of_cell
