"""The metric figures of each cell, under each scoring."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass

from workbench.analysis.statistics import clustered_interval
from workbench.records import SCORINGS, Cell
from workbench.store.results import Tally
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

    @property
    def value(self) -> float | None:
        return self.k / self.n if self.n else None


def figure(cell: Cell, tally: Tally, metric: Metric, scoring: str = "final") -> Figure:
    clusters: Counter[tuple[int, int]] = Counter()
    labels = 0
    for cluster, count in tally.clusters.items():
        counted = [metric.of(scores, scoring) for scores in cluster]
        clusters[sum(k for k, _ in counted), sum(n for _, n in counted)] += count
        labels += count * sum(scores.label is not None for scores in cluster) if scoring == "final" else 0
    k, n = (sum(pair[side] * count for pair, count in clusters.items()) for side in (0, 1))
    low, high = clustered_interval(clusters) if n else (None, None)
    return Figure(cell, scoring, metric.name, k, n, low, high, tally.failed, labels)


def in_order(cells: Sequence[Cell]) -> list[Cell]:
    """Models and prompts as first given, then tasks as registered, then rising noise."""
    models, prompts, tasks = [cell.model for cell in cells], [cell.prompt for cell in cells], list(TASKS)
    return sorted(
        cells,
        key=lambda c: (
            models.index(c.model),
            prompts.index(c.prompt),
            tasks.index(c.condition.task),
            c.condition.noise or 0,
        ),
    )


def figures(tallies: Mapping[Cell, Tally]) -> Iterator[Figure]:
    """Judge figures appear where something was judged, and format metrics where there are instructions."""
    for cell in in_order(list(tallies)):
        for metric in metrics_for(cell.condition.task):
            for scoring in SCORINGS:
                found = figure(cell, tallies[cell], metric, scoring)
                own = metric in TASKS[cell.condition.task].metrics
                if found.n or (own and scoring != "judge"):
                    yield found
