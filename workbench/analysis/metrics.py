"""The metric figures of each cell, under each scoring."""

from collections import Counter
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, replace

from workbench.analysis.audit_estimate import FEWEST_AUDITED, audit_of
from workbench.analysis.statistics import clustered_interval
from workbench.datasets.columns import plain_name
from workbench.errors import WorkbenchError
from workbench.records import Cell
from workbench.scoring import scorings
from workbench.store.database import Store
from workbench.store.results import Tally
from workbench.store.selection import Selection, tag_values
from workbench.suites import TASKS, metrics_for
from workbench.suites.task import Metric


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
    """Of a corrected figure, whose k is only the nearest count."""
    corrected: "Figure | None" = None
    """Beside a final figure, where an audit supports one."""

    @property
    def value(self) -> float | None:
        return self.estimate if self.estimate is not None else self.k / self.n if self.n else None


def _corrected(final: Figure, tally: Tally, metric: Metric) -> Figure | None:
    if final.labels < FEWEST_AUDITED or not (audit := audit_of(tally, metric)) or audit.labels < FEWEST_AUDITED:
        return None
    rate, low, high = audit.estimate()
    return replace(
        final, scoring="corrected", estimate=rate, k=round(rate * final.n), low=low, high=high, labels=audit.labels
    )


def figure(cell: Cell, tally: Tally, metric: Metric, scoring: str = "final") -> Figure:
    clusters: Counter[tuple[int, int]] = Counter()
    labels = 0
    for cluster, count in tally.clusters.items():
        counted = [metric.of(opinions, scoring) for opinions in cluster]
        clusters[sum(k for k, _ in counted), sum(n for _, n in counted)] += count
        labels += count * sum(opinions.label is not None for opinions in cluster) if scoring == "final" else 0
    k, n = (sum(pair[side] * count for pair, count in clusters.items()) for side in (0, 1))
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


def judges_in(tallies: Iterable[Tally]) -> list[str]:
    sources = (one.source for tally in tallies for opinions, _ in tally.each() for one in opinions.of_kind("judge"))
    return [source.removeprefix("judge:") for source in dict.fromkeys(sources)]


def figures(tallies: Mapping[Cell, Tally], group: str | None = None) -> Iterator[Figure]:
    """Judges' figures appear where something was judged, and format metrics where there are instructions."""
    for cell in in_order(list(tallies)):
        tally, task = tallies[cell], TASKS[cell.condition.task]
        for metric in metrics_for(task.name):
            for scoring in (*scorings(), *(f"judge:{judge}" for judge in judges_in([tally]))):
                found = figure(cell, tally, metric, scoring)
                if found.n or (metric in task.metrics and not scoring.startswith("judge")):
                    yield replace(found, group=group)
                if found.corrected:
                    yield replace(found.corrected, group=group)


def groups_of(store: Store, selection: Selection, typed: str) -> tuple[str, list[str]]:
    """The tag as the samples spell it, and its values, with an empty one last for the samples without it."""
    tags = tag_values(store, selection)
    fitting = [typed] if typed in tags else [name for name in tags if plain_name(name) == plain_name(typed)]
    if len(fitting) != 1:
        cause = "that fits several tags" if fitting else "the samples have no such tag"
        raise WorkbenchError(f"--by {typed}: {cause}. They have {', '.join(tags) or 'none'}.")
    return fitting[0], [*tags[fitting[0]], ""]
