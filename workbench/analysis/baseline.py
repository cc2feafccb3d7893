"""Repeated baselines: each metric's spread over repeats, and its gap to a target."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from workbench.analysis.metrics import counted
from workbench.analysis.statistics import mean_if_known
from workbench.errors import WorkbenchError
from workbench.records import Cell
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store.results import BriefResult
from workbench.suites import TASKS, metrics_for
from workbench.suites.task import MeanMetric, Metric

_UNITS = {"latency": "s", "cost": "$"}
_ROUNDING = 1e-12


@dataclass(frozen=True, slots=True)
class Baseline:
    cell: Cell
    metric: str
    repeats: tuple[float | None, ...]
    """Each repeat's own figure."""
    target: float | None
    lower_is_better: bool = False
    is_rate: bool = True

    @property
    def _known(self) -> list[float]:
        """A mean time or cost over only some of the repeats would pass for the whole."""
        if self.metric in _UNITS and None in self.repeats:
            return []
        return [value for value in self.repeats if value is not None]

    @property
    def mean(self) -> float | None:
        return statistics.fmean(self._known) if self._known else None

    @property
    def std(self) -> float | None:
        return statistics.stdev(self._known) if len(self._known) > 1 else None

    @property
    def min(self) -> float | None:
        return min(self._known, default=None)

    @property
    def max(self) -> float | None:
        return max(self._known, default=None)

    @property
    def gap(self) -> float | None:
        return None if self.mean is None or self.target is None else self.mean - self.target

    @property
    def met(self) -> bool | None:
        """None without a target. A figure that is unknown has not been shown to meet one."""
        if self.target is None:
            return None
        if self.gap is None:
            return False
        return self.gap <= _ROUNDING if self.lower_is_better else self.gap >= -_ROUNDING


def target_names(tasks: Iterable[str], scorers: Iterable[str] = ()) -> list[str]:
    of_tasks = [metric.name for task in tasks for metric in metrics_for(task)]
    return list(dict.fromkeys([*of_tasks, *(scorer.name for scorer in RETRIEVAL_SCORERS), *scorers, *_UNITS]))


def _target_value(stated: str, unit: str, is_rate: bool) -> float | None:
    try:
        value = float(stated.strip(unit))
    except ValueError:
        return None
    if stated.endswith("%") or (is_rate and value > 1):
        value /= 100
    usable = 0 <= value <= 1 if is_rate else math.isfinite(value) and (value >= 0 or unit == "%")
    return value if usable else None


def read_targets(
    given: Iterable[str], tasks: Iterable[str] = TASKS, means: Iterable[MeanMetric] = ()
) -> dict[str, float]:
    """From "accuracy=90", "latency=2" or "cost=0.001". A rate above 1, or with a % sign, is a percentage."""
    is_rate = {mean.name: mean.is_rate for mean in means} | dict.fromkeys(_UNITS, False)
    names = target_names(tasks, is_rate)
    targets = {}
    for text in given:
        name, _, stated = (part.strip() for part in text.partition("="))
        if name not in names:
            raise WorkbenchError(f'--target {text}: this run has no "{name}". Use {", ".join(names)}.')
        value = _target_value(stated, _UNITS.get(name, "%"), is_rate.get(name, True))
        if value is None:
            raise WorkbenchError(f"--target {text}: write a rate up to 100, or an amount: accuracy=90, latency=2.")
        targets[name] = value
    return targets


def _value(metric: Metric | MeanMetric, rows: Sequence[BriefResult], scoring: str) -> float | None:
    counts = [counted(metric, row, scoring) for row in rows]
    n = sum(size for _, size in counts)
    return sum(value for value, _ in counts) / n if n else None


def baselines(
    cell: Cell, rows: Sequence[BriefResult], targets: Mapping[str, float], scoring: str, means: Sequence[MeanMetric]
) -> Iterator[Baseline]:
    by_repeat: dict[int, list[BriefResult]] = defaultdict(list)
    for row in rows:
        if row.opinions:
            by_repeat[row.repeat].append(row)
    repeats = [by_repeat[number] for number in sorted(by_repeat)]
    task = TASKS[cell.condition.task]
    metrics: list[Metric | MeanMetric] = [*metrics_for(task.name), *means]
    for metric in metrics:
        values = tuple(_value(metric, repeat, scoring) for repeat in repeats)
        applies = metric in task.metrics or any(value is not None for value in values)
        never_happened = metric in task.metrics and metric.lower_is_better and not any(values)
        if never_happened and cell.condition.noise is None and metric.name not in targets:
            continue
        if applies:
            is_rate = not isinstance(metric, MeanMetric) or metric.is_rate
            yield Baseline(cell, metric.name, values, targets.get(metric.name), metric.lower_is_better, is_rate)
    for name in _UNITS:
        values = tuple(mean_if_known(getattr(row, name) for row in repeat) for repeat in repeats)
        yield Baseline(cell, name, values, targets.get(name), lower_is_better=True, is_rate=False)


def unmeasured(found: Sequence[Baseline], targets: Mapping[str, float]) -> Iterator[Baseline]:
    """A target that an arm has no figure for is missed, or a gate would pass when, say, retrieval is not reported."""
    for arm, cell in {line.cell.arm: line.cell for line in found}.items():
        measured = {line.metric for line in found if line.cell.arm == arm}
        yield from (Baseline(cell, name, (None,), target) for name, target in targets.items() if name not in measured)


def varying(rows: Sequence[BriefResult], scoring: str) -> dict[str, list[str]]:
    """By sample id, the verdicts of one cell's samples whose repeats do not agree."""
    verdicts: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        if outcome := row.opinions and row.opinions.by(scoring):
            verdicts[row.sample_id].append(str(outcome))
    return {sample: seen for sample, seen in verdicts.items() if len(set(seen)) > 1}
