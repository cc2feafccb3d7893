"""The metric figures of each cell, under each scoring."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from workbench.analysis.audit_estimate import FEWEST_AUDITED, audit_of
from workbench.analysis.statistics import clustered_interval, mean_interval
from workbench.datasets.columns import plain_name
from workbench.errors import WorkbenchError
from workbench.records import Cell, Opinions, ScorerInfo
from workbench.scoring import SCORINGS
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store.database import Store
from workbench.store.results import BriefResult
from workbench.store.scores import scorers_in_cells
from workbench.store.selection import Selection, cells_of, tag_values
from workbench.store.tallies import Tally
from workbench.suites import TASKS, metrics_for
from workbench.suites.task import MeanMetric, Metric


@dataclass(frozen=True, slots=True)
class Figure:
    cell: Cell
    scoring: str
    metric: str
    k: int
    n: int
    low: float | None
    high: float | None
    failed: int
    labels: int
    group: str | None = None
    """The value of the tag that the figures are broken down by."""
    estimate: float | None = None
    """Of a mean or a corrected figure, whose k is only the nearest count."""
    corrected: "Figure | None" = None
    """Beside a final figure, where an audit supports one."""
    is_rate: bool = True
    unscored: int = 0
    """Responses on which its scorer failed."""

    @property
    def value(self) -> float | None:
        return self.estimate if self.estimate is not None else self.k / self.n if self.n else None


def _corrected(final: Figure, tally: Tally, metric: Metric) -> Figure | None:
    if (
        final.labels < FEWEST_AUDITED
        or not (audit := audit_of(tally.as_audited or tally.clusters, metric))
        or audit.labels < FEWEST_AUDITED
    ):
        return None
    rate, low, high = audit.estimate()
    return replace(
        final, scoring="corrected", estimate=rate, k=round(rate * final.n), low=low, high=high, labels=audit.labels
    )


def _mean_figure(cell: Cell, tally: Tally, metric: MeanMetric) -> Figure:
    scores = tally.scores.get(metric.name)
    clusters: Counter[tuple[float, int]] = Counter()
    for values, ids in scores.samples.items() if scores else ():
        clusters[sum(values), len(values)] += len(ids)
    total = sum(value * count for (value, _), count in clusters.items())
    n = sum(size * count for (_, size), count in clusters.items())
    interval = clustered_interval(clusters) if n and metric.is_rate else mean_interval(clusters)
    low, high = interval or (None, None)
    found = Figure(cell, "final", metric.name, round(total), n, low, high, tally.failed, 0, is_rate=metric.is_rate)
    return replace(found, estimate=total / n if n else None, unscored=scores.unscored if scores else 0)


def _in_order(scorers: Iterable[ScorerInfo]) -> list[MeanMetric]:
    """Retrieval's first, and then the user's."""
    by_name = {scorer.name: scorer for scorer in scorers}
    built_in = [scorer.name for scorer in RETRIEVAL_SCORERS if scorer.name in by_name]
    return [MeanMetric.of_scorer(by_name[name]) for name in dict.fromkeys([*built_in, *by_name])]


def mean_metrics(tallies: Iterable[Tally]) -> list[MeanMetric]:
    return _in_order(scores.scorer for tally in tallies for scores in tally.scores.values())


def counted(metric: Metric | MeanMetric, result: BriefResult, scoring: str) -> tuple[float, int]:
    """What one result adds to the metric's sum, and to its n."""
    if isinstance(metric, MeanMetric):
        value = result.scores.get(metric.name)
        return (0, 0) if value is None else (value, 1)
    return metric.of(result.opinions, scoring) if result.opinions else (0, 0)


def figure(cell: Cell, tally: Tally, metric: Metric | MeanMetric, scoring: str = "final") -> Figure:
    if isinstance(metric, MeanMetric):
        return _mean_figure(cell, tally, metric)
    clusters: Counter[tuple[float, int]] = Counter()
    labels = 0
    for cluster, count in tally.clusters.items():
        counts = [metric.of(opinions, scoring) for opinions in cluster]
        clusters[sum(k for k, _ in counts), sum(n for _, n in counts)] += count
        labels += count * sum(opinions.label is not None for opinions in cluster) if scoring == "final" else 0
    k = round(sum(hits * count for (hits, _), count in clusters.items()))
    n = sum(size * count for (_, size), count in clusters.items())
    low, high = clustered_interval(clusters) if n else (None, None)
    found = Figure(cell, scoring, metric.name, k, n, low, high, tally.failed, labels)
    return replace(found, corrected=_corrected(found, tally, metric)) if labels else found


def in_order(cells: Sequence[Cell]) -> list[Cell]:
    """Arms as first given, then tasks as registered, then factors as first given, then rising noise."""
    models, arms, factors = (
        list(dict.fromkeys(values))
        for values in ([c.arm.model for c in cells], [c.arm for c in cells], [c.condition.factors for c in cells])
    )
    return sorted(
        cells,
        key=lambda c: (
            models.index(c.arm.model),
            arms.index(c.arm),
            list(TASKS).index(c.condition.task),
            factors.index(c.condition.factors),
            c.condition.noise or 0,
        ),
    )


def judges_among(results: Iterable[Opinions | None]) -> list[str]:
    distinct = filter(None, dict.fromkeys(results))
    return list(dict.fromkeys(judge.author for opinions in distinct for judge in opinions.of_kind("judge")))


def judges_in(tallies: Iterable[Tally]) -> list[str]:
    return judges_among(opinions for tally in tallies for opinions, _ in tally.each())


def figures(tallies: Mapping[Cell, Tally], group: str | None = None) -> Iterator[Figure]:
    """Judges' figures appear where something was judged, and format metrics where there are instructions."""
    for cell in in_order(list(tallies)):
        tally, task = tallies[cell], TASKS[cell.condition.task]
        for metric in metrics_for(task.name):
            for scoring in (*SCORINGS, *(f"judge:{judge}" for judge in judges_in([tally]))):
                found = figure(cell, tally, metric, scoring)
                if found.n or (metric in task.metrics and not scoring.startswith("judge")):
                    yield replace(found, group=group)
                if found.corrected:
                    yield replace(found.corrected, group=group)
        for mean in mean_metrics([tally]):
            yield replace(figure(cell, tally, mean), group=group)


def groups_of(store: Store, selection: Selection, typed: str) -> tuple[str, list[str]]:
    """The tag as the samples spell it, and its values, with an empty one last for the samples without it."""
    tags = tag_values(store, selection)
    fitting = [typed] if typed in tags else [name for name in tags if plain_name(name) == plain_name(typed)]
    if len(fitting) != 1:
        cause = "that fits several tags" if fitting else "the samples have no such tag"
        raise WorkbenchError(f"--by {typed}: {cause}. They have {', '.join(tags) or 'none'}.")
    return fitting[0], [*tags[fitting[0]], ""]


def means_in_runs(store: Store, run_ids: Sequence[int]) -> list[MeanMetric]:
    cells = cells_of(store, Selection(runs=tuple(run_ids)))
    return _in_order(scorers_in_cells(store, (one.id for one in cells)))
