"""Repeated baselines: each metric's spread over repeats, and its gap to a target."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from workbench.analysis.statistics import mean_if_known
from workbench.errors import WorkbenchError
from workbench.records import Cell
from workbench.store.results import BriefResult
from workbench.suites import TASKS, metrics_for


@dataclass(frozen=True, slots=True)
class Baseline:
    cell: Cell
    metric: str
    mean: float | None
    std: float | None
    min: float | None
    max: float | None
    target: float | None
    repeats: tuple[float | None, ...] = ()
    """Each repeat's own figure."""

    @property
    def gap(self) -> float | None:
        return None if self.mean is None or self.target is None else self.mean - self.target

    @property
    def met(self) -> bool | None:
        """None without a target. A figure that is unknown has not been shown to meet one."""
        if self.target is None:
            return None
        floors = [one.name for one in metrics_for(self.cell.condition.task) if not one.lower_is_better]
        return self.gap is not None and (self.gap <= 1e-12 if self.metric not in floors else self.gap >= -1e-12)


def target_names(tasks: Iterable[str]) -> list[str]:
    return list(dict.fromkeys([*(metric.name for task in tasks for metric in metrics_for(task)), "latency", "cost"]))


def read_targets(given: Iterable[str], tasks: Iterable[str] = TASKS) -> dict[str, float]:
    """From "accuracy=90", "latency=2" or "cost=0.001". A rate above 1, or with a % sign, is a percentage."""
    names, targets = target_names(tasks), {}
    for text in given:
        name, _, stated = (part.strip() for part in text.partition("="))
        if name not in names:
            raise WorkbenchError(f'--target {text}: this run has no "{name}". Use {", ".join(names)}.')
        unit = {"latency": "s", "cost": "$"}.get(name, "%")
        try:
            value = float(stated.strip(unit))
        except ValueError:
            value = math.nan
        if unit == "%" and (value > 1 or stated.endswith("%")):
            value /= 100
        if not 0 <= value <= (1 if unit == "%" else 1e9):
            raise WorkbenchError(f"--target {text}: write a rate up to 100, or an amount: accuracy=90, latency=2.")
        targets[name] = value
    return targets


def _spread(cell: Cell, metric: str, values: Sequence[float | None], target: float | None) -> Baseline:
    known = [value for value in values if value is not None]
    if not known or (metric in ("latency", "cost") and len(known) < len(values)):
        return Baseline(cell, metric, None, None, None, None, target, tuple(values))
    std = statistics.stdev(known) if len(known) > 1 else None
    return Baseline(cell, metric, statistics.fmean(known), std, min(known), max(known), target, tuple(values))


def baselines(
    cell: Cell, rows: Sequence[BriefResult], targets: Mapping[str, float], scoring: str
) -> Iterator[Baseline]:
    by_repeat: dict[int, list[BriefResult]] = defaultdict(list)
    for row in rows:
        if row.opinions:
            by_repeat[row.repeat].append(row)
    repeats, own = [by_repeat[number] for number in sorted(by_repeat)], TASKS[cell.condition.task].metrics
    for metric in metrics_for(cell.condition.task):
        counts = [[metric.of(row.opinions, scoring) for row in repeat if row.opinions] for repeat in repeats]
        sums = [(sum(k for k, _ in counted), sum(n for _, n in counted)) for counted in counts]
        idle = metric.lower_is_better and cell.condition.noise is None and not any(k for k, _ in sums)
        if (metric in own or any(n for _, n in sums)) and not (idle and metric.name not in targets):
            yield _spread(cell, metric.name, [k / n if n else None for k, n in sums], targets.get(metric.name))
    for name in ("latency", "cost"):
        means = [mean_if_known(getattr(row, name) for row in repeat) for repeat in repeats]
        yield _spread(cell, name, means, targets.get(name))


def unmeasured(found: Sequence[Baseline], targets: Mapping[str, float]) -> Iterator[Baseline]:
    """A target that an arm has no figure for is missed, or a gate would pass when, say, retrieval is not reported."""
    for arm, cell in {line.cell.arm: line.cell for line in found}.items():
        measured = {line.metric for line in found if line.cell.arm == arm}
        yield from (_spread(cell, name, [None], target) for name, target in targets.items() if name not in measured)


def varying(rows: Sequence[BriefResult], scoring: str) -> dict[str, list[str]]:
    """By sample id, the verdicts of one cell's samples whose repeats do not agree."""
    verdicts: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if outcome := row.opinions and row.opinions.by(scoring):
            verdicts[row.sample_id].append(str(outcome))
    return {sample: seen for sample, seen in verdicts.items() if len(set(seen)) > 1}
