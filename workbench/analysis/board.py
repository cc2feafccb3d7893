"""The board: arms as rows, across runs, with the best of each column and those that are level with it."""

import operator
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import Any

from workbench.analysis.caveats import unsent_parameters
from workbench.analysis.metrics import Figure, figure, figures, groups_of, judges_in
from workbench.analysis.statistics import ALPHA, holm, scaled_p
from workbench.analysis.tallies import load_tally
from workbench.analysis.versions import data_versions
from workbench.axes import Settings
from workbench.records import Arm, Cell, captions
from workbench.store import runs
from workbench.store.cells import StoredCell
from workbench.store.database import Store
from workbench.store.selection import Selection, cells_of
from workbench.store.tallies import Tally, sample_keys
from workbench.suites import TASKS, metrics_for
from workbench.suites.task import Column, MeanMetric, Metric, Task
from workbench.text import percent, plural

_LANGUAGES = {"en": "English", "zh": "Chinese", "": "several languages"}


@dataclass(frozen=True, slots=True)
class Pool:
    """One cell on one dataset, in however many runs."""

    cell: Cell
    dataset: str
    language: str
    runs: tuple[int, ...]
    selection: Selection
    tally: Tally
    real_noise: float | None
    """Where the documents could not give the cell's noise rate."""
    version: int | None
    """Where the dataset has several."""

    @property
    def data_title(self) -> str:
        return f"{self.dataset} (version {self.version})" if self.version else self.dataset


@dataclass(slots=True)
class Entry:
    pool: Pool
    metric: Metric | MeanMetric
    figure: Figure
    best: bool = False
    level: bool = False
    """Whether it cannot be told from the best."""


@dataclass(slots=True)
class Line:
    caption: str
    entries: list[Entry | None]
    latency: float | None
    cost: float | None


@dataclass(frozen=True, slots=True)
class Contrast:
    """A row against the best of its column, on the questions that both have."""

    table: str
    column: str
    a: str
    b: str
    best: Entry
    other: Entry
    n: int
    difference: float
    p: float
    p_adjusted: float = 1.0


@dataclass(slots=True)
class Standings:
    title: str
    columns: list[str]
    lines: list[Line]
    warnings: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Board:
    scoring: str
    runs: tuple[int, ...]
    by: str | None = None
    pools: list[Pool] = field(default_factory=list)
    tables: list[Standings] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)

    def figures(self) -> Iterator[tuple[Pool, Figure]]:
        for pool in self.pools:
            group = pool.selection.tag and pool.selection.tag[1]
            yield from ((pool, one) for one in figures({pool.cell: pool.tally}, group))


def _with_files_apart(store: Store, cells: Sequence[StoredCell]) -> list[StoredCell]:
    """Where an arm met one condition on different files of one name, each file is a dataset, named by its path."""
    origins, by_key = runs.origins(store), dict[str, str]()
    source = {one.id: by_key.setdefault(one.key, origins[one.run_id].source) for one in cells}
    files: dict[tuple[Cell, str], set[str]] = defaultdict(set)
    for one in cells:
        files[one.cell, one.dataset].add(source[one.id])
    mixed = {(cell.arm, dataset) for (cell, dataset), own in files.items() if len(own) > 1}
    names = {dataset for _, dataset in mixed} - {"imported"}  # other arms' files of that name are told apart too
    apart = (one.dataset in names or (one.cell.arm, one.dataset) in mixed for one in cells)
    return [one._replace(dataset=source[one.id]) if own else one for one, own in zip(cells, apart, strict=True)]


def _pools(
    store: Store, cells: Sequence[StoredCell], versions: dict[int, int], tag: tuple[str, str] | None
) -> Iterator[Pool]:
    alike: dict[tuple[Cell, str, str, int | None], list[StoredCell]] = defaultdict(list)
    for one in cells:
        alike[one.cell, one.dataset, one.language, versions.get(one.id)].append(one)
    for (cell, dataset, language, version), stored in alike.items():
        selection = Selection(cell_ids=tuple(one.id for one in stored), tag=tag)
        tally = load_tally(store, selection, stored)
        if tally.samples or tally.failed:
            yield Pool(
                cell,
                dataset,
                language,
                tuple(dict.fromkeys(one.run_id for one in stored)),
                selection,
                tally,
                stored[-1].real_noise if stored[-1].misses_noise_rate else None,
                version,
            )


def _columns(task: Task, pools: Sequence[Pool], scoring: str) -> Iterator[tuple[str, Column, float | None]]:
    """Title, column and noise rate. One in the chosen scoring is left out beside its twin in the same."""
    for column in task.columns:
        twins = [one for one in task.columns if one.title == column.title and one.scoring]
        if column.by_noise:
            rates = sorted({pool.cell.condition.noise or 0 for pool in pools if not pool.cell.condition.closed_book})
            if any(pool.cell.condition.closed_book for pool in pools):
                yield "closed-book", replace(column, closed_book=True), None
            yield from ((percent(rate), replace(column, closed_book=False), rate) for rate in rates)
        elif column.scoring or not twins:
            yield column.title, column, None
        elif twins[0].scoring != scoring:
            yield f"{column.title} ({scoring})", column, None


def _rows(task: Task, pools: Sequence[Pool]) -> dict[tuple[Arm, Settings, str], list[Pool]]:
    """Where closed-book has a column of its own, its figure stands in every row of that arm and dataset."""
    by_noise = any(column.by_noise for column in task.columns)
    apart = by_noise or any(column.closed_book for column in task.columns)
    rows: dict[tuple[Arm, Settings, str], list[Pool]] = defaultdict(list)
    for pool in sorted(pools, key=lambda pool: apart and pool.cell.condition.closed_book):
        condition, own = pool.cell.condition, (pool.cell.arm, pool.data_title)
        joined = [key for key in rows if (key[0], key[2]) == own] if apart and condition.closed_book else []
        factors = Settings(condition.settings, noise=None if by_noise else condition.noise)
        for key in joined or [(pool.cell.arm, factors, pool.data_title)]:
            rows[key].append(pool)
    return rows


def _mean(pools: Sequence[Pool], name: str) -> float | None:
    weighted = [(getattr(pool.tally, name), pool.tally.answered) for pool in pools if pool.tally.samples]
    if not weighted or any(value is None for value, _ in weighted):
        return None
    return float(sum(value * count for value, count in weighted) / sum(count for _, count in weighted))


def _metric(task: str, name: str) -> Metric:
    return next(metric for metric in metrics_for(task) if metric.name == name)


def _entry(pools: Sequence[Pool], column: Column, noise: float | None, scoring: str) -> Entry | None:
    for pool in pools:
        condition = pool.cell.condition
        if column.closed_book in (None, condition.closed_book) and noise in (None, condition.noise):
            metric = _metric(condition.task, column.metric)
            return Entry(pool, metric, figure(pool.cell, pool.tally, metric, column.scoring or scoring))
    return None


def _values_by_sample(entry: Entry) -> dict[int, float]:
    """Each sample's mean over its repeats."""
    tally, metric = entry.pool.tally, entry.metric
    values: dict[int, float] = {}
    if isinstance(metric, MeanMetric):
        for scores, ids in tally.scores[metric.name].samples.items():
            values |= dict.fromkeys(ids, sum(scores) / len(scores))
        return values
    for cluster, ids in tally.samples.items():
        counts = [metric.of(opinions, entry.figure.scoring) for opinions in cluster]
        if n := sum(size for _, size in counts):
            values |= dict.fromkeys(ids, sum(hits for hits, _ in counts) / n)
    return values


def _differences(
    best: Mapping[Any, float], other: Mapping[Any, float], keys: Callable[[], dict[int, str]]
) -> tuple[Counter[float], bool]:
    """How many shared questions had each difference, and whether the two have the same questions."""
    if best.keys() == other.keys():
        return Counter(map(operator.sub, map(other.__getitem__, best), best.values())), True
    # The same question is another sample in another file.
    best, other = ({keys()[sample]: value for sample, value in side.items()} for side in (best, other))
    return Counter(other[key] - value for key, value in best.items() if key in other), best.keys() == other.keys()


def _samples_of(entry: Entry) -> set[int]:
    """All that were answered, whether or not they count towards its metric."""
    return {sample for ids in entry.pool.tally.samples.values() for sample in ids}


def _rank(table: Standings, index: int, keys: Callable[[], dict[int, str]]) -> list[Contrast]:
    """Mark the column's best, and those that a paired test with Holm's correction cannot tell from it."""
    rivals = [(line.caption, entry) for line in table.lines if (entry := line.entries[index]) and entry.figure.n]
    if len({id(entry.pool) for _, entry in rivals}) < 2:
        return []
    sign = -1 if rivals[0][1].metric.lower_is_better else 1
    name, best = max(rivals, key=lambda rival: (sign * (rival[1].figure.value or 0), rival[1].figure.n))
    contrasts, uneven = [], []
    best_values = _values_by_sample(best)
    for caption, entry in rivals:
        entry.best = entry.figure.value == best.figure.value
        if entry.pool is not best.pool:
            found, same = _differences(best_values, _values_by_sample(entry), keys)
            if n := found.total():
                mean = sum(size * count for size, count in found.items()) / n
                contrasts.append(
                    Contrast(table.title, table.columns[index], name, caption, best, entry, n, mean, scaled_p(found))
                )
            if not same and _samples_of(entry) != _samples_of(best):
                uneven.append(n)
    if uneven:
        shared = "no question" if not min(uneven) else f"as few as {plural(min(uneven), 'question')}"
        table.warnings.append(
            f"{table.columns[index]}: the rows rest on different samples, and share {shared} with the best."
        )
    contrasts = [
        replace(one, p_adjusted=p) for one, p in zip(contrasts, holm([one.p for one in contrasts]), strict=True)
    ]
    for one in contrasts:
        one.other.level = not one.other.best and one.p_adjusted >= ALPHA
    return contrasts


def _table(title: str, task: Task, pools: Sequence[Pool], scoring: str) -> Standings:
    columns, rows = list(_columns(task, pools, scoring)), _rows(task, pools)
    always = ("model", "prompt") if any(arm.prompt_version for arm, _, _ in rows) else ("model",)
    names = captions([arm.facts | dict(factors) | {"data": dataset} for arm, factors, dataset in rows], always)
    names = [  # a name from the config file may have stood for several models
        f"{name} ({arm.alias_of})" if arm.alias_of and names.count(name) > 1 else name
        for name, (arm, _, _) in zip(names, rows, strict=True)
    ]
    lines = [
        Line(
            name,
            [_entry(own, column, noise, scoring) for _, column, noise in columns],
            _mean(own, "latency"),
            _mean(own, "cost"),
        )
        for name, own in zip(names, rows.values(), strict=True)
    ]
    real = dict.fromkeys(
        f"{percent(pool.cell.condition.noise)} is {percent(pool.real_noise)} on {pool.dataset}"
        for pool in pools
        if pool.real_noise is not None
    )
    warnings = [f"The real noise differs: {'; '.join(real)}."] if real else []
    judges = [judges_in(pool.tally for pool in own) for own in rows.values()]
    if len(set(map(tuple, judges))) > 1:
        judged = "; ".join(f"{name} by {', '.join(own)}" for name, own in zip(names, judges, strict=True) if own)
        warnings.append(f"The rows were not judged alike: {judged}. --scoring fuzzy treats them the same.")
    return Standings(title, [name for name, _, _ in columns], lines, warnings)


def build_board(store: Store, run_ids: Sequence[int] = (), scoring: str = "final", by: str | None = None) -> Board:
    """Every run by default."""
    selection = Selection(runs=tuple(runs.get_run(store, run_id).id for run_id in run_ids))
    cells, keys = _with_files_apart(store, cells_of(store, selection)), cache(lambda: sample_keys(store))
    by, groups = groups_of(store, selection, by) if by else (None, [""])
    board = Board(scoring, tuple(sorted({one.run_id for one in cells})), by)
    versions = data_versions(store, cells)
    for group in groups:
        pools = list(_pools(store, cells, versions, (by, group) if by else None))
        board.pools += pools
        for language in dict.fromkeys(pool.language for pool in pools):
            for task in TASKS.values():
                if own := [
                    pool for pool in pools if (pool.language, pool.cell.condition.task) == (language, task.name)
                ]:
                    parts = [task.title or task.name]
                    if any(one.language != "en" for one in cells):
                        parts.append(_LANGUAGES.get(language, language))
                    if by:
                        parts.append(f"{by} {group}" if group else f"no {by}")
                    board.tables.append(table := _table(" · ".join(parts), task, own, scoring))
                    board.contrasts += [one for index in range(len(table.columns)) for one in _rank(table, index, keys)]
    if judges := judges_in(pool.tally for pool in board.pools):
        board.notes.append(f"Judged by {', '.join(judges)}.")
    board.notes += unsent_parameters(store, board.runs)
    if changed := dict.fromkeys(pool.dataset for pool in board.pools if pool.version):
        board.notes.append(f"{', '.join(changed)} changed between runs, so each version has rows of its own.")
    if any(len(pool.runs) > 1 for pool in board.pools):
        board.notes.append("Where the same thing was run more than once, each sample's latest response counts.")
    return board
