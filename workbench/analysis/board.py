"""The board: a table for each task, with a row for each arm, across runs.

Each column marks the entries that may be the best.
"""

import math
import re
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field, replace
from functools import cache
from typing import NamedTuple

from workbench.analysis.audited_figures import AuditedFigure, finished_audits
from workbench.analysis.caveats import unsent_parameters
from workbench.analysis.differences import LoadSampleKeys, SamplesByValue, paired_differences
from workbench.analysis.fairness import shared_scoring
from workbench.analysis.judge_trust import weak_judge_warning
from workbench.analysis.metrics import Figure, cluster_total, figure, figures, judges_in, mean_metrics, tag_groups
from workbench.analysis.overridden import Overridden, knew_but_misled
from workbench.analysis.pools import Pool, disambiguate_datasets, load_pools, of_latest_systems
from workbench.analysis.statistics import ALPHA, LEAST_PAIRED_SHARE, scaled_sign_flip_p
from workbench.analysis.versions import data_versions
from workbench.axes import Settings
from workbench.records import Arm, Condition, ScorerInfo, captions
from workbench.store import runs
from workbench.store.database import Store
from workbench.store.selection import Selection, cells_of
from workbench.store.tallies import sample_keys
from workbench.suites import TASKS, condition_title, is_own_retrieval, metrics_by_name, task_of
from workbench.suites.rgb.published import Published, published_figures
from workbench.suites.task import Column, MeanMetric, Metric, Task
from workbench.text import listed, metric_title, percent

_LANGUAGE_NAMES = {"en": "English", "zh": "Chinese", "": "several languages"}


@dataclass(slots=True)
class Entry:
    """The figure in one row and column of a table."""

    pool: Pool
    metric: Metric | MeanMetric
    figure: Figure
    best: bool = False
    level: bool = False
    """Whether the entry does not have the best figure, but may still be the best model."""
    beaten: bool = False
    """Whether a paired test shows that this figure, or a better one, is worse than the best."""


@dataclass(frozen=True, slots=True)
class Gap:
    """A blank cell of a table, and the run or judging that would fill it."""

    beside: Pool
    """A pool in the same row. If `condition` is None, this is the pool that lacks a judge."""
    condition: Condition | None

    @property
    def needs_judge(self) -> bool:
        return self.condition is None


@dataclass(slots=True)
class Line:
    """One row of a table, with the mean latency and cost of its responses."""

    caption: str
    entries: list[Entry | None]
    latency: float | None
    cost: float | None
    gaps: list[Gap | None]
    """One item for each column, like `entries`."""


@dataclass(frozen=True, slots=True)
class Contrast:
    """A paired test of a row (`b`) against the best of its column (`a`), on the `n` questions that both have."""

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
    """`p` after Bonferroni's correction for every pair of the column's rows."""


@dataclass(slots=True)
class BoardTable:
    """One table of the board: one task in one language, and in one group if the board is broken down by a tag."""

    title: str
    columns: list[str]
    lines: list[Line]
    warnings: list[str] = field(default_factory=list)
    """The warnings about how the table was scored. `board_warnings` combines them with all the others."""
    legend: dict[str, str] = field(default_factory=dict)
    """The full meaning of each abbreviated column title."""
    pools: Sequence[Pool] = ()
    scoring: str = "final"
    """The scoring of the columns that do not have one of their own."""
    published: dict[str, list[Published | None]] = field(default_factory=dict)
    """The paper's own rows, by model."""
    paper_columns: int = 0
    """The number of columns, from the first, that follow the paper's definitions."""
    partial_overlaps: list[int] = field(default_factory=list)
    """The number of shared questions, for each column whose entries do not all have the same ones."""

    @property
    def name(self) -> str:
        """The title without its explanation."""
        if any(pool.cell.condition.perturbation for pool in self.pools):
            return self.title  # here the words after the colon name the test
        return re.sub(r":[^·]*(?= ·|$)", "", self.title)


@dataclass(slots=True)
class Board:
    scoring: str
    runs: tuple[int, ...]
    by: str | None = None
    """The tag that the board is broken down by."""
    pools: list[Pool] = field(default_factory=list)
    tables: list[BoardTable] = field(default_factory=list)
    contrasts: list[Contrast] = field(default_factory=list)
    notes: list[str] = field(default_factory=list)
    audits: list[AuditedFigure] = field(default_factory=list)
    overridden: list[Overridden] = field(default_factory=list)
    paper: bool = False
    """Whether the tables have the paper's columns and its published rows."""

    @property
    def headline(self) -> list[tuple[Pool, Figure]]:
        """The figure of each pool's main metric, as the first columns of its table score it."""
        scorings = {id(pool): table.scoring for table in reversed(self.tables) for pool in table.pools}
        found = []
        for pool in self.pools:
            task = task_of(pool.cell.condition)
            scoring = "exact" if self.paper and task.paper_columns else scorings[id(pool)]
            group = pool.selection.tag[1] if pool.selection.tag else None
            found.append((pool, replace(figure(pool.cell, pool.tally, task.metrics[0], scoring), group=group)))
        return [(pool, main) for pool, main in found if main.n]

    def figures(self) -> Iterator[tuple[Pool, Figure]]:
        """Yield every figure of every pool, whether or not a table shows it."""
        for pool in self.pools:
            tag = pool.selection.tag
            group = tag[1] if tag else None
            for pool_figure in figures({pool.cell: pool.tally}, group):
                yield pool, pool_figure


# Laying out a table


class TableColumn(NamedTuple):
    title: str
    definition: Column
    noise: float | None = None

    def covers(self, condition: Condition) -> bool:
        """Return whether the column can show this condition. A closed-book or noise value of None matches any."""
        return self.definition.closed_book in (None, condition.closed_book) and self.noise in (None, condition.noise)


class _RowKey(NamedTuple):
    arm: Arm
    factors: Settings
    data_title: str


def _noise_columns(column: Column, pools: Sequence[Pool]) -> Iterator[TableColumn]:
    """Yield a closed-book column if any pool is closed-book, and then a column for each noise rate."""
    conditions = [pool.cell.condition for pool in pools]
    if any(condition.closed_book for condition in conditions):
        yield TableColumn("closed-book", replace(column, closed_book=True))
    noise_rates = {condition.noise or 0 for condition in conditions if not condition.closed_book}
    for noise in sorted(noise_rates):
        yield TableColumn(percent(noise), replace(column, closed_book=False), noise)


def _columns(definitions: Sequence[Column], pools: Sequence[Pool]) -> Iterator[TableColumn]:
    for column in definitions:
        yield from _noise_columns(column, pools) if column.by_noise else [TableColumn(column.title, column)]


def _with_paper_columns(task: Task, pools: Sequence[Pool]) -> list[TableColumn]:
    """Return the paper's columns, and then the task's other columns under headings that say that they are ours."""
    ours = _columns([column for column in task.columns if column not in task.paper_columns], pools)
    renamed = (TableColumn(f"{title} (ours)", replace(column, about=""), noise) for title, column, noise in ours)
    return [*_columns(task.paper_columns, pools), *renamed]


def _published_rows(task: Task, language: str, columns: Sequence[TableColumn]) -> dict[str, list[Published | None]]:
    rows: dict[str, list[Published | None]] = defaultdict(lambda: [None] * len(columns))
    for published in published_figures(task.name, language):
        for index, column in enumerate(columns):
            if column.title in (published.metric, percent(published.noise)):
                rows[published.model][index] = published
    return dict(rows)


def _rows(task: Task, pools: Sequence[Pool]) -> dict[_RowKey, list[Pool]]:
    """Group the pools into rows.

    Where closed-book has a column of its own, a closed-book pool joins every row of its arm and dataset.
    """
    has_noise_columns = any(column.by_noise for column in task.columns)
    has_closed_book_column = has_noise_columns or any(column.closed_book for column in task.columns)

    def row_key(pool: Pool) -> _RowKey:
        condition = pool.cell.condition
        noise = None if has_noise_columns else condition.noise
        return _RowKey(pool.cell.arm, Settings(condition.settings, noise=noise), pool.data_title)

    rows: dict[_RowKey, list[Pool]] = defaultdict(list)
    closed_book_pools = []
    for pool in pools:
        if has_closed_book_column and pool.cell.condition.closed_book:
            closed_book_pools.append(pool)
        else:
            rows[row_key(pool)].append(pool)
    for pool in closed_book_pools:
        matching_keys = [key for key in rows if key.arm == pool.cell.arm and key.data_title == pool.data_title]
        for key in matching_keys or [row_key(pool)]:
            rows[key].append(pool)
    return rows


def _row_captions(keys: Sequence[_RowKey]) -> list[str]:
    has_prompt_versions = any(key.arm.prompt_version for key in keys)
    always = ("model", "prompt") if has_prompt_versions else ("model",)
    facts = [key.arm.facts | dict(key.factors) | {"data": key.data_title} for key in keys]
    plain_captions = captions(facts, always)
    row_captions = []
    for key, caption in zip(keys, plain_captions, strict=True):
        # A name from the config file may have stood for several models.
        is_ambiguous = key.arm.alias_of and plain_captions.count(caption) > 1
        row_captions.append(f"{caption} ({key.arm.alias_of})" if is_ambiguous else caption)
    return row_captions


def _mean_per_response(pools: Sequence[Pool], measure: str) -> float | None:
    """Return the mean "latency" or "cost" over the pools' responses, or None if any is unknown."""
    tallies = [pool.tally for pool in pools if pool.tally.samples]
    if not tallies or any(getattr(tally, measure) is None for tally in tallies):
        return None
    total = sum(getattr(tally, measure) * tally.answered for tally in tallies)
    responses = sum(tally.answered for tally in tallies)
    return float(total / responses)


def _entry(pools: Sequence[Pool], column: TableColumn, scoring: str) -> Entry | None:
    """Return a row's entry in one column, from the first of its pools that the column covers."""
    for pool in pools:
        if column.covers(pool.cell.condition):
            metric = (
                column.definition.own_metric or metrics_by_name(task_of(pool.cell.condition))[column.definition.metric]
            )
            column_scoring = column.definition.scoring or scoring
            return Entry(pool, metric, figure(pool.cell, pool.tally, metric, column_scoring))
    return None


def _gap(pools: Sequence[Pool], column: TableColumn, entry: Entry | None) -> Gap | None:
    if entry is not None:
        reads = getattr(entry.metric, "reads", "")
        judged = sum(
            count
            for opinions, count in entry.pool.tally.each()
            if getattr(opinions.by(entry.figure.scoring), reads, None) is not None
        )
        is_partial = 10 * judged < 9 * entry.pool.tally.answered or (entry.figure.unscored and not entry.figure.n)
        lacks_judge = entry.figure.scoring.startswith("judge") and is_partial
        return Gap(entry.pool, None) if lacks_judge else None
    beside = next((pool for pool in pools if not pool.cell.condition.closed_book), pools[0])
    condition = beside.cell.condition
    if column.definition.closed_book:
        return Gap(beside, Condition.of(condition.task, task_of(condition).noise_rates[0], passages=0))
    factors = {} if condition.closed_book else condition.factors
    noise = condition.noise if column.noise is None else column.noise
    return Gap(beside, Condition.of(condition.task, noise, **factors))


def _line(caption: str, pools: Sequence[Pool], columns: Sequence[TableColumn], scoring: str) -> Line:
    entries = [_entry(pools, column, scoring) for column in columns]
    return Line(
        caption=caption,
        entries=entries,
        latency=_mean_per_response(pools, "latency"),
        cost=_mean_per_response(pools, "cost"),
        gaps=[_gap(pools, column, entry) for column, entry in zip(columns, entries, strict=True)],
    )


def _table(title: str, task: Task, pools: Sequence[Pool], scoring: str, paper: bool) -> BoardTable:
    paper = paper and bool(task.paper_columns)
    columns = _with_paper_columns(task, pools) if paper else list(_columns(task.columns, pools))
    pools_by_row = _rows(task, pools)
    rows = list(zip(_row_captions(list(pools_by_row)), pools_by_row.values(), strict=True))
    sides = ([each for pool in row_pools for each in pool.tally.each()] for _, row_pools in rows)
    scoring, unevenness = shared_scoring(sides, scoring)
    if unevenness and paper:
        unevenness += " This applies to the (ours) columns."
    return BoardTable(
        title=title,
        columns=[column.title for column in columns],
        lines=[_line(caption, row_pools, columns, scoring) for caption, row_pools in rows],
        warnings=[unevenness] if unevenness else [],
        legend={column.title: column.definition.about for column in columns if column.definition.about},
        pools=pools,
        scoring=scoring,
        published=_published_rows(task, pools[0].language, columns) if paper else {},
        paper_columns=len(list(_columns(task.paper_columns, pools))) if paper else 0,
    )


def _score_entry(pool: Pool, scorer: ScorerInfo) -> Entry | None:
    scores = pool.tally.scores.get(scorer.name)
    if scores is None or not scores.scorer.measures_like(scorer):
        return None
    metric = MeanMetric.of_scorer(scorer)
    return Entry(pool, metric, figure(pool.cell, pool.tally, metric))


def _score_columns(pools: Sequence[Pool]) -> dict[str, ScorerInfo]:
    """Return the scorer of each column, by the column's title. Each version of a scorer has its own column."""
    scorers = [scores.scorer for pool in pools for scores in pool.tally.scores.values()]
    columns = {}
    for metric in mean_metrics(scorers):
        versions: list[ScorerInfo] = []
        for scorer in scorers:
            if scorer.name == metric.name and not any(map(scorer.measures_like, versions)):
                versions.append(scorer)
        for number, scorer in enumerate(versions, 1):
            suffix = f" (version {number})" if len(versions) > 1 else ""
            columns[metric_title(metric.name) + suffix] = scorer
    return columns


def _scores_table(title: str, pools: Sequence[Pool]) -> BoardTable:
    """Build the table of the retrieval metrics and the user's scorers, with a row for each pool that has any."""
    pools = [pool for pool in pools if pool.tally.scores]
    columns = _score_columns(pools)
    keys = [_RowKey(pool.cell.arm, Settings(pool.cell.condition.settings), pool.data_title) for pool in pools]
    lines = []
    for caption, pool in zip(_row_captions(keys), pools, strict=True):
        entries = [_score_entry(pool, scorer) for scorer in columns.values()]
        lines.append(Line(caption, entries, pool.tally.latency, pool.tally.cost, gaps=[None] * len(columns)))
    return BoardTable(title, list(columns), lines, pools=pools)


def _by_table(pools: Sequence[Pool]) -> Iterator[tuple[Task, list[Pool]]]:
    """Yield each table's task and pools.

    Systems that do their own retrieval have no noise rates, so they get a separate table. So does each stress test.
    """
    stress_tests = dict.fromkeys(task_of(pool.cell.condition) for pool in pools if pool.cell.condition.perturbation)
    for task in (*TASKS.values(), *stress_tests):
        of_task = [pool for pool in pools if task_of(pool.cell.condition) is task]
        has_noise_columns = any(column.by_noise for column in task.columns)
        own = [pool for pool in of_task if has_noise_columns and is_own_retrieval(pool.cell.condition)]
        if given_documents := [pool for pool in of_task if not any(pool is other for other in own)]:
            yield task, given_documents
        if own:
            title = condition_title(own[0].cell.condition).capitalize()
            yield replace(task, title=title, columns=(Column("Accuracy", "accuracy"),), paper_columns=()), own


def _tables(
    pools: Sequence[Pool], scoring: str, tag: tuple[str, str] | None, name_language: bool, paper: bool
) -> Iterator[BoardTable]:
    """Yield a table for each language and task that the pools have."""
    for language in dict.fromkeys(pool.language for pool in pools):
        in_language = [pool for pool in pools if pool.language == language]
        suffixes = [_LANGUAGE_NAMES.get(language, language)] if name_language else []
        if tag:
            name, value = tag
            suffixes.append(f"{name} {value}" if value else f"no {name}")
        for task, task_pools in _by_table(in_language):
            yield _table(" · ".join([task.title or task.name, *suffixes]), task, task_pools, scoring, paper)
            if any(pool.tally.scores for pool in task_pools):
                yield _scores_table(
                    " · ".join([f"Scores on {(task.title or task.name).lower()}", *suffixes]), task_pools
                )


# Ranking a column


def _samples_by_value(entry: Entry) -> SamplesByValue:
    """Return the entry's samples, grouped by their mean over their repeats."""
    tally = entry.pool.tally
    samples: SamplesByValue = defaultdict(set)
    if isinstance(entry.metric, MeanMetric):
        for scores, sample_ids in tally.scores[entry.metric.name].samples.items():
            samples[sum(scores) / len(scores)].update(sample_ids)
        return samples
    for cluster, sample_ids in tally.samples.items():
        k, n = cluster_total(entry.metric, cluster, entry.figure.scoring)
        if n:
            samples[k / n].update(sample_ids)
    return samples


def _answered_samples(entry: Entry) -> set[int]:
    """Return the samples that were answered, whether or not they count towards the entry's metric."""
    return {sample_id for sample_ids in entry.pool.tally.samples.values() for sample_id in sample_ids}


def _questions_in_common(entries: Iterable[Entry], load_sample_keys: LoadSampleKeys) -> int:
    """Count the questions that every entry answered. They are matched by key, since each file has its own ids."""
    key_of_sample = load_sample_keys()
    answered = [{key_of_sample[sample_id] for sample_id in _answered_samples(entry)} for entry in entries]
    return len(set.intersection(*answered))


class _Candidate(NamedTuple):
    """An entry that has a figure, with its row's caption."""

    caption: str
    entry: Entry


def _is_trusted(figure: Figure) -> bool:
    """Return False if a weak judge decides the figure, or if over a tenth of its responses have no verdict."""
    return not figure.weak_judge and figure.unscored * 9 <= figure.n


def _candidates(table: BoardTable, column_index: int) -> Iterator[_Candidate]:
    for line in table.lines:
        entry = line.entries[column_index]
        if entry is not None and entry.figure.n and not line.gaps[column_index] and _is_trusted(entry.figure):
            yield _Candidate(line.caption, entry)


def _merit(candidate: _Candidate) -> tuple[float, int]:
    """Return a sort key that is greatest for the best figure. The larger n breaks a tie."""
    entry = candidate.entry
    value = entry.figure.value or 0
    if entry.metric.lower_is_better:
        value = -value
    return value, entry.figure.n


def _rank_column(table: BoardTable, column_index: int, load_sample_keys: LoadSampleKeys) -> list[Contrast]:
    """Mark the entries that may be the best: those that are not significantly worse than the highest.

    The highest is chosen after seeing the data, so the paired tests are corrected for every pair of rows.

    Return the tests. A column that different judges decided is not ranked, and gets a warning.
    """
    column = table.columns[column_index]
    candidates = list(_candidates(table, column_index))
    distinct_pools = {id(candidate.entry.pool) for candidate in candidates}  # rows may share a closed-book pool
    if len(distinct_pools) < 2:
        return []
    judges = {
        caption: listed(judges_in([entry.pool.tally]))
        for caption, entry in candidates
        if entry.figure.scoring == "judge"
    }
    if len(set(judges.values())) > 1:
        who = listed([f"{judge} judged {caption}" for caption, judge in judges.items()])
        table.warnings.append(f"The figures under {column} cannot be compared, because {who}.")
        return []
    best_caption, best = max(candidates, key=_merit)
    best_samples = _samples_by_value(best)

    contrasts = []
    uneven = []
    for caption, entry in candidates:
        entry.best = entry.figure.value == best.figure.value
        if entry.pool is best.pool:
            continue
        differences, all_shared = paired_differences(best_samples, _samples_by_value(entry), load_sample_keys)
        n = differences.total()
        if n:
            mean = sum(difference * count for difference, count in differences.items()) / n
            p = scaled_sign_flip_p(differences)
            contrasts.append(Contrast(table.title, column, best_caption, caption, best, entry, n, mean, p))
        stopped_early = entry.figure.stopped_early or best.figure.stopped_early
        if not all_shared and not stopped_early and _answered_samples(entry) != _answered_samples(best):
            uneven.append(entry)
    if uneven:
        table.partial_overlaps.append(_questions_in_common([best, *uneven], load_sample_keys))

    pair_count = math.comb(len(distinct_pools), 2)
    contrasts = [replace(contrast, p_adjusted=min(1.0, contrast.p * pair_count)) for contrast in contrasts]
    merits = [_merit(_Candidate("", contrast.other))[0] for contrast in contrasts]
    highest_beaten = max(
        (merit for merit, one in zip(merits, contrasts, strict=True) if one.p_adjusted < ALPHA), default=-math.inf
    )
    fewest_pairs = LEAST_PAIRED_SHARE * sum(map(len, best_samples.values())) if uneven else 0
    for merit, contrast in zip(merits, contrasts, strict=True):
        entry = contrast.other
        entry.beaten = merit <= highest_beaten
        entry.level = not entry.best and not entry.beaten and contrast.n >= fewest_pairs
    return contrasts


# The whole board


def _notes(store: Store, board: Board) -> Iterator[str]:
    judges = judges_in(pool.tally for pool in board.pools)
    weak = {judge for pool in board.pools for judge in pool.tally.weak_judges}
    yield from (weak_judge_warning(judge) for judge in judges if judge in weak)
    yield from unsent_parameters(store, board.runs)
    if board.scoring == "final" and any(opinions.label for pool in board.pools for opinions, _ in pool.tally.each()):
        yield "A label applies to the same text from any model."
    changed_datasets = dict.fromkeys(pool.dataset for pool in board.pools if pool.version)
    if changed_datasets:
        yield f"{', '.join(changed_datasets)} changed between runs, so each version has rows of its own."
    if any(len(pool.runs) > 1 for pool in board.pools):
        yield "If a sample was run more than once with the same settings, its latest response counts."


def build_board(
    store: Store, run_ids: Sequence[int] = (), scoring: str = "final", by: str | None = None, paper: bool | None = None
) -> Board:
    """Build the board of these runs, or of every run. With `by`, each value of that tag gets its own tables.

    With `paper`, the tables follow the RGB paper. By default they do so if all the chosen runs were made for them.
    """
    chosen = [runs.get_run(store, run_id) for run_id in run_ids]
    if paper is None:
        paper = bool(chosen) and all(run.spec.paper for run in chosen)
    selection = Selection(runs=tuple(run.id for run in chosen))
    cells, system_notes = of_latest_systems(store, disambiguate_datasets(store, cells_of(store, selection)))
    board = Board(scoring, runs=tuple(sorted({stored.run_id for stored in cells})), paper=paper)
    tags: list[tuple[str, str] | None] = [None]
    if by:
        board.by, tag_values = tag_groups(store, selection, by)
        tags = [(board.by, value) for value in tag_values]

    versions = data_versions(store, cells)
    name_language = any(stored.language != "en" for stored in cells)
    for tag in tags:
        pools = load_pools(store, cells, versions, tag)
        board.pools += pools
        board.tables += _tables(pools, scoring, tag, name_language, paper)

    load_sample_keys = cache(lambda: sample_keys(store))
    for table in board.tables:
        for column_index in range(len(table.columns)):
            board.contrasts += _rank_column(table, column_index, load_sample_keys)
    board.notes += [*system_notes, *_notes(store, board)]
    if not by:
        board.audits = finished_audits(store, board.pools)
        board.overridden = knew_but_misled(store, cells, scoring)
    return board
