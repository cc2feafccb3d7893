"""The grid of questions: a row for each question, a column for each model and condition, and a verdict in each cell."""

from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from enum import IntEnum
from functools import cached_property
from itertools import chain

from workbench.analysis.metrics import sort_cells
from workbench.analysis.pools import Pool, disambiguate_datasets, load_pools, of_latest_systems
from workbench.analysis.versions import data_versions
from workbench.records import Cause, Cell, Opinions
from workbench.store.annotations import Annotation, annotations_in_cells
from workbench.store.causes import causes_in_cells
from workbench.store.database import Store
from workbench.store.questions import StoredQuestion, latest_results, questions_with_ids, samples_that_failed
from workbench.store.selection import Selection, cells_of, scope_sql
from workbench.suites import task_of
from workbench.suites.perturbations import PLAIN_REPEAT
from workbench.suites.task import Task

Cluster = tuple[Opinions, ...]
"""The opinions on a question's repeats in one column. It is empty if the request failed."""


class State(IntEnum):
    NO_VERDICT = 0
    PASSED = 1
    FAILED = 2
    MIXED = 3


def _passes(task: Task, opinions: Opinions) -> bool | None:
    if task.check and task.check.metric.of(opinions)[0]:
        return False
    metric = task.metrics[0]
    hits, n = metric.of(opinions)
    return (hits == n) != metric.lower_is_better if n else None


def state_of(task: Task, cluster: Cluster) -> State:
    passes = {_passes(task, opinions) for opinions in cluster} - {None}
    if len(passes) == 2:
        return State.MIXED
    return State.NO_VERDICT if not passes else State.PASSED if True in passes else State.FAILED


@dataclass(slots=True)
class GridRow:
    question: StoredQuestion
    data: str
    row_ids: list[int]
    """The stored copies of the sample."""
    annotations: list[Annotation] = field(default_factory=list)
    causes: list[tuple[Cause, bool]] = field(default_factory=list)
    """The cause of each examined failure, and whether it names a document."""


@dataclass(slots=True)
class GridColumn:
    cell: Cell
    cell_ids: list[int]
    clusters: list[Cluster | None]
    """The opinions in each row, or None where the question was not asked."""
    states: bytearray


@dataclass
class Grid:
    rows: list[GridRow]
    columns: list[GridColumn]
    notes: list[str]

    def _states(self, columns: Sequence[GridColumn]) -> list[bytes]:
        return list(map(bytes, zip(*(column.states for column in columns), strict=True)))

    def _grouped(self, key: Callable[[Cell], object]) -> list[list[GridColumn]]:
        groups = defaultdict(list)
        for column in self.columns:
            groups[key(column.cell)].append(column)
        return [group for group in groups.values() if len(group) > 1]

    @cached_property
    def difficulty(self) -> list[float]:
        """The share of each row's verdicts that are failures. Repeats that differ count as half."""
        shares = []
        for states in self._states(self.columns):
            failures = states.count(State.FAILED) + states.count(State.MIXED) / 2
            shares.append(failures / (len(states) - states.count(State.NO_VERDICT) or 1))
        return shares

    @cached_property
    def disagreement(self) -> list[int]:
        """The number of pairs of models in each row of which one passes and the other fails, under one condition."""
        totals = [0] * len(self.rows)
        for rivals in self._grouped(lambda cell: cell.condition):
            for index, states in enumerate(self._states(rivals)):
                totals[index] += states.count(State.PASSED) * states.count(State.FAILED)
        return totals

    @cached_property
    def all_wrong(self) -> list[bool]:
        """Whether each row fails wherever it was asked.

        The tasks that withhold or falsify the answer count only for a question that no other task asked.
        """
        plain = [
            one for one in self.columns if not (task_of(one.cell.condition).plants or one.cell.condition.perturbation)
        ]
        everywhere = self._states(self.columns)
        rows = zip(self._states(plain) or everywhere, everywhere, strict=True)
        return [
            set(states if any(states) else others) - {State.NO_VERDICT} == {State.FAILED} for states, others in rows
        ]

    @cached_property
    def lost_with_noise(self) -> list[bool]:
        """Whether some model passes each row at its lowest noise rate, and fails it at a higher one."""
        lost = [False] * len(self.rows)
        for by_noise in self._grouped(lambda cell: (cell.arm, cell.condition.task, cell.condition.factors)):
            rising = sorted(by_noise, key=lambda column: column.cell.condition.noise or 0)
            for index, states in enumerate(self._states(rising)):
                lost[index] |= states.lstrip(b"\0")[:1] == bytes([State.PASSED]) and State.FAILED in states
        return lost

    def result_ids(self, store: Store, index: int, columns: Iterable[GridColumn] = ()) -> list[int]:
        """Return the ids of a row's results, in these columns or in all."""
        row_ids = self.rows[index].row_ids
        asked = (column for column in columns or self.columns if column.clusters[index] is not None)
        return [one for column in asked for one in latest_results(store, column.cell_ids, row_ids)]


def _rows_of(
    store: Store, pools: Sequence[Pool], failed: Sequence[list[int]]
) -> tuple[list[GridRow], dict[str, dict[int, int]]]:
    """Return the rows, and for each dataset the row of every stored sample."""
    sample_ids: dict[str, set[int]] = defaultdict(set)
    for pool, failed_ids in zip(pools, failed, strict=True):
        sample_ids[pool.data_title].update(failed_ids, *pool.tally.samples.values())
    rows: list[GridRow] = []
    row_of_sample: dict[str, dict[int, int]] = defaultdict(dict)
    for data, ids in sample_ids.items():
        row_of_question: dict[tuple[str, str], int] = {}
        for question in questions_with_ids(store, ids):
            index = row_of_question.setdefault((question.key, question.sample_id), len(rows))
            if index == len(rows):
                rows.append(GridRow(question, data, []))
            rows[index].row_ids.append(question.row_id)
            row_of_sample[data][question.row_id] = index
    return rows, row_of_sample


def _fill(column: GridColumn, pool: Pool, failed_ids: Sequence[int], row_of_sample: dict[int, int]) -> None:
    task = task_of(pool.cell.condition)
    clusters, states = column.clusters, column.states
    for cluster, sample_ids in chain([((), failed_ids)], pool.tally.samples.items()):
        state = state_of(task, cluster)
        for index in map(row_of_sample.__getitem__, sample_ids):
            clusters[index] = cluster
            states[index] = state
    column.cell_ids += pool.selection.cell_ids


def build_grid(store: Store, run_ids: Sequence[int] = (), wanted: Callable[[Cell], bool] = lambda _: True) -> Grid:
    """Build the grid of these runs, or of every run. As on the board, a question's latest response counts."""
    stored = [
        one
        for one in cells_of(store, Selection(runs=tuple(run_ids)))
        if one.cell.condition.perturbation != PLAIN_REPEAT.name
    ]
    stored, notes = of_latest_systems(store, disambiguate_datasets(store, stored))
    pools = load_pools(store, [one for one in stored if wanted(one.cell)], data_versions(store, stored), None)
    failed = [
        samples_that_failed(store, scope_sql(pool.selection, cells_of(store, pool.selection)))
        if pool.tally.failed
        else []
        for pool in pools
    ]
    rows, row_of_sample = _rows_of(store, pools, failed)
    cells = sort_cells(list(dict.fromkeys(pool.cell for pool in pools)))
    columns = {cell: GridColumn(cell, [], [None] * len(rows), bytearray(len(rows))) for cell in cells}
    for pool, failed_ids in zip(pools, failed, strict=True):
        _fill(columns[pool.cell], pool, failed_ids, row_of_sample[pool.data_title])

    pool_of_cell = {cell_id: pool for pool in pools for cell_id in pool.selection.cell_ids}
    for annotation in annotations_in_cells(store, pool_of_cell).values():
        if (index := row_of_sample[pool_of_cell[annotation.cell_id].data_title].get(annotation.sample)) is not None:
            rows[index].annotations.append(annotation)
    for _, cell_id, sample, cause, document in causes_in_cells(store, pool_of_cell):
        pool = pool_of_cell[cell_id]
        index = row_of_sample[pool.data_title].get(sample)
        if index is not None and columns[pool.cell].states[index] in (State.FAILED, State.MIXED):
            rows[index].causes.append((cause, document is not None))
    return Grid(rows, list(columns.values()), notes)
