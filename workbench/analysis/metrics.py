"""The figures of each cell: every metric under every scoring, with its interval."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from workbench.analysis.audit_estimate import FEWEST_AUDITED, audit_of
from workbench.analysis.statistics import clustered_interval, mean_interval
from workbench.datasets.reading.columns import plain_name
from workbench.errors import WorkbenchError
from workbench.records import Cell, Opinions, ScorerInfo
from workbench.scoring import SCORINGS
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store.cells import load_cells
from workbench.store.database import Store
from workbench.store.results import BriefResult
from workbench.store.scores import scorers_in_cells
from workbench.store.selection import Selection, tag_values
from workbench.store.tallies import Tally
from workbench.suites import TASKS, metrics_for, task_of
from workbench.suites.task import SUPPORT, MeanMetric, Metric

_ClusterTotals = Counter[tuple[float, int]]
"""The number of samples with each (sum of values, number of observations) over their repeats."""


@dataclass(frozen=True, slots=True)
class Figure:
    """One metric of one cell under one scoring: `k` of `n`, with a 95% interval from `low` to `high`."""

    cell: Cell
    scoring: str
    metric: str
    k: int
    n: int
    low: float | None
    high: float | None
    failed: int
    """The number of the cell's requests that failed."""
    labels: int
    """The number of labelled responses that the figure uses."""
    group: str | None = None
    """The value of the tag that the figures are broken down by."""
    estimate: float | None = None
    """The value of a mean or a corrected figure, whose `k` is only the nearest count."""
    corrected: "Figure | None" = None
    """The corrected figure that goes with a final one, if an audit supports it."""
    is_rate: bool = True
    unscored: int = 0
    """The number of responses that the scorer failed on, or that the judge gave no verdict on."""
    weak_judge: bool = False
    """Whether any verdict in the figure comes from a judge that the labels show to be worse than `fuzzy`."""
    stopped_early: bool = False
    """Whether the model answered only part of the questions, because the run was decided early."""
    borderline_range: tuple[float, float] | None = None
    """The lowest and highest value that the borderline verdicts allow, if that range exceeds the interval."""

    @property
    def value(self) -> float | None:
        if self.estimate is not None:
            return self.estimate
        return self.k / self.n if self.n else None


def _sum_and_n(clusters: _ClusterTotals) -> tuple[float, int]:
    total = sum(value * count for (value, _), count in clusters.items())
    n = sum(size * count for (_, size), count in clusters.items())
    return total, n


def cluster_total(metric: Metric, cluster: Iterable[Opinions], scoring: str) -> tuple[int, int]:
    """Return what the repeats of one sample add to the metric's k, and to its n."""
    counts = [metric.of(opinions, scoring) for opinions in cluster]
    return sum(k for k, _ in counts), sum(n for _, n in counts)


def contribution(metric: Metric | MeanMetric, result: BriefResult, scoring: str) -> tuple[float, int]:
    """Return what one result adds to the metric's sum, and to its n."""
    if isinstance(metric, MeanMetric):
        value = result.scores.get(metric.name)
        return (0, 0) if value is None else (value, 1)
    if result.opinions is None:
        return 0, 0
    return metric.of(result.opinions, scoring)


def _corrected_figure(final: Figure, tally: Tally, metric: Metric) -> Figure | None:
    """Return the rate as people would have scored it, or None without enough audit labels."""
    if final.labels < FEWEST_AUDITED or metric.ignores_verdict:
        return None
    audit = audit_of(tally.as_audited or tally.clusters, metric)
    if audit is None or audit.labels < FEWEST_AUDITED:
        return None
    rate, low, high = audit.estimate()
    k = round(rate * final.n)
    return replace(
        final,
        borderline_range=None,
        scoring="corrected",
        estimate=rate,
        k=k,
        low=low,
        high=high,
        labels=audit.labels,
        weak_judge=False,
    )


def _weak_judge_decides(tally: Tally, metric: Metric, scoring: str) -> bool:
    if not tally.weak_judges or scoring in ("exact", "fuzzy"):
        return False
    for opinions, _ in tally.each():
        if scoring == "final" and getattr(opinions.label, metric.reads, None) is not None:
            continue
        judges = [judge for judge in opinions.of_kind("judge") if getattr(judge.outcome, metric.reads) is not None]
        if scoring.startswith("judge:"):
            judges = [judge for judge in judges if judge.source == scoring]
        if judges and judges[-1].author in tally.weak_judges:
            return True
    return False


def _unjudged(tally: Tally, metric: Metric, scoring: str) -> int:
    return sum(count for opinions, count in tally.each() if getattr(opinions.by(scoring), metric.reads, None) is None)


def _was_judged_by_choice(tally: Tally, metric: Metric, scoring: str) -> bool:
    """Return whether a judge got mainly the borderline responses, which would bias the judge's own rate."""
    counts: Counter[tuple[bool, bool]] = Counter()
    for opinions, count in tally.each():
        counts[opinions.borderline, getattr(opinions.by(scoring), metric.reads, None) is not None] += count
    clear_judged, clear_left = counts[False, True], counts[False, False]
    got_the_borderline = counts[True, True] > counts[True, False]
    return (
        got_the_borderline
        and clear_left > 0
        and (not clear_judged or (not counts[True, False] and 9 * clear_left > clear_judged))
    )


def _borderline_range(tally: Tally, metric: Metric, scoring: str) -> tuple[float, float] | None:
    """Return the rate if every uncertain verdict were a miss, and the rate if every one were a hit."""
    lowest = Counter[str]()
    highest = Counter[str]()
    for opinions, count in tally.each():
        for total, (k, n) in zip((lowest, highest), metric.extremes(opinions, scoring), strict=True):
            total.update(k=k * count, n=n * count)
    return (lowest["k"] / lowest["n"], highest["k"] / highest["n"]) if lowest["n"] and highest["n"] else None


def _rate_figure(cell: Cell, tally: Tally, metric: Metric, scoring: str) -> Figure:
    clusters: _ClusterTotals = Counter()
    for cluster, count in tally.clusters.items():
        clusters[cluster_total(metric, cluster, scoring)] += count
    k, n = _sum_and_n(clusters)
    was_judged = n > 0
    if scoring.startswith("judge") and metric is not SUPPORT and _was_judged_by_choice(tally, metric, scoring):
        k = n = 0
    low, high = clustered_interval(clusters) if n else (None, None)
    possible = _borderline_range(tally, metric, scoring)
    leaves_interval = (
        possible and low is not None and high is not None and (possible[0] < low - 1e-9 or possible[1] > high + 1e-9)
    )
    labels = 0
    if scoring == "final":
        labels = sum(count for opinions, count in tally.each() if opinions.label is not None)
    uncorrected = Figure(
        cell=cell,
        scoring=scoring,
        metric=metric.name,
        k=round(k),
        n=n,
        low=low,
        high=high,
        failed=tally.failed,
        stopped_early=tally.stopped_early,
        labels=labels,
        unscored=_unjudged(tally, metric, scoring)
        if was_judged and (scoring.startswith("judge") or metric is SUPPORT)
        else 0,
        weak_judge=_weak_judge_decides(tally, metric, scoring),
        borderline_range=possible if leaves_interval else None,
    )
    if not labels:
        return uncorrected
    return replace(uncorrected, corrected=_corrected_figure(uncorrected, tally, metric))


def _mean_figure(cell: Cell, tally: Tally, metric: MeanMetric) -> Figure:
    clusters: _ClusterTotals = Counter()
    unscored = 0
    if scores := tally.scores.get(metric.name):
        unscored = scores.unscored
        for values, sample_ids in scores.samples.items():
            clusters[sum(values), len(values)] += len(sample_ids)
    total, n = _sum_and_n(clusters)
    interval = clustered_interval(clusters) if n and metric.is_rate else mean_interval(clusters)
    low, high = interval or (None, None)
    return Figure(
        cell=cell,
        scoring="final",
        metric=metric.name,
        k=round(total),
        n=n,
        low=low,
        high=high,
        failed=tally.failed,
        stopped_early=tally.stopped_early,
        labels=0,
        estimate=total / n if n else None,
        is_rate=metric.is_rate,
        unscored=unscored,
    )


def figure(cell: Cell, tally: Tally, metric: Metric | MeanMetric, scoring: str = "final") -> Figure:
    """Return the figure for one metric of one cell. A scorer's mean is the same under every scoring."""
    if isinstance(metric, MeanMetric):
        return _mean_figure(cell, tally, metric)
    return _rate_figure(cell, tally, metric, scoring)


def _cell_figures(cell: Cell, tally: Tally) -> Iterator[Figure]:
    task = task_of(cell.condition)
    scorings = [*SCORINGS, *(f"judge:{judge}" for judge in judges_in([tally]))]
    for metric in metrics_for(task):
        for scoring in scorings:
            rate = _rate_figure(cell, tally, metric, scoring)
            always_shown = metric in task.metrics and not scoring.startswith("judge")
            is_same_as_final = metric.ignores_verdict and scoring != "final"
            if is_same_as_final or (metric.hidden_if_zero and not rate.k):
                continue
            if rate.n or always_shown:
                yield rate
            if rate.corrected:
                yield rate.corrected
    for mean_metric in mean_metrics(scores.scorer for scores in tally.scores.values()):
        yield _mean_figure(cell, tally, mean_metric)


def figures(tallies: Mapping[Cell, Tally], group: str | None = None) -> Iterator[Figure]:
    """Yield every figure of these cells.

    Judges' figures appear only where something was judged, and format metrics only where there are instructions.
    """
    for cell in sort_cells(list(tallies)):
        for cell_figure in _cell_figures(cell, tallies[cell]):
            yield replace(cell_figure, group=group)


def sort_cells(cells: Sequence[Cell]) -> list[Cell]:
    """Sort cells by arm, task, factors and rising noise.

    Arms and factors keep their given order, and tasks their registered order.
    """
    models = list(dict.fromkeys(cell.arm.model for cell in cells))
    arms = list(dict.fromkeys(cell.arm for cell in cells))
    tasks = list(TASKS)
    factors = list(dict.fromkeys(cell.condition.factors for cell in cells))

    def sort_key(cell: Cell) -> tuple[float, ...]:
        return (
            models.index(cell.arm.model),
            arms.index(cell.arm),
            tasks.index(cell.condition.task),
            factors.index(cell.condition.factors),
            cell.condition.noise or 0,
        )

    return sorted(cells, key=sort_key)


def judges_among(all_opinions: Iterable[Opinions | None]) -> list[str]:
    """Return the judges' models that gave any of these opinions, in order of first appearance."""
    judges = []
    for opinions in dict.fromkeys(all_opinions):
        if opinions is not None:
            judges += [opinion.author for opinion in opinions.of_kind("judge")]
    return list(dict.fromkeys(judges))


def judges_in(tallies: Iterable[Tally]) -> list[str]:
    """Return the models that judged any response in these tallies."""
    return judges_among(opinions for tally in tallies for opinions, _ in tally.each())


def tag_groups(store: Store, selection: Selection, typed: str) -> tuple[str, list[str]]:
    """Return the name of the tag that the user typed, as the samples spell it, and the tag's values.

    The last value is empty, and stands for the samples without the tag.
    """
    tags = tag_values(store, selection)
    matching = [typed] if typed in tags else [name for name in tags if plain_name(name) == plain_name(typed)]
    if len(matching) != 1:
        cause = "that name matches several tags" if matching else "the samples have no such tag"
        raise WorkbenchError(f"--by {typed}: {cause}. Available tags: {', '.join(tags) or 'none'}.")
    (name,) = matching
    return name, [*tags[name], ""]


def mean_metrics(scorers: Iterable[ScorerInfo]) -> list[MeanMetric]:
    """Return a metric for each scorer: the built-in retrieval scorers first, and then the user's."""
    by_name = {scorer.name: scorer for scorer in scorers}
    built_in = [scorer.name for scorer in RETRIEVAL_SCORERS if scorer.name in by_name]
    names = dict.fromkeys([*built_in, *by_name])
    return [MeanMetric.of_scorer(by_name[name]) for name in names]


def mean_metrics_in_runs(store: Store, run_ids: Sequence[int]) -> list[MeanMetric]:
    """Return a metric for each scorer that has scored any result of these runs."""
    cell_ids = [stored.id for stored in load_cells(store, run_ids)]
    return mean_metrics(scorers_in_cells(store, cell_ids))


def main_figures(figures: Sequence[Figure], scoring: str) -> list[Figure]:
    """Return the figures for the first metric of each task."""
    return [
        figure
        for figure in figures
        if figure.scoring == scoring and figure.n and figure.metric == task_of(figure.cell.condition).metrics[0].name
    ]
