"""Repeated baselines: each metric's spread over repeats, and its gap to a target."""

import math
import statistics
from collections import defaultdict
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from workbench.analysis.metrics import contribution
from workbench.analysis.statistics import mean_if_known
from workbench.errors import WorkbenchError
from workbench.records import Cell
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store.results import BriefResult
from workbench.suites import TASKS, metrics_for
from workbench.suites.task import MeanMetric, Metric

_AMOUNT_UNITS = {"latency": "s", "cost": "$"}
_TOLERANCE = 1e-12  # so that rounding cannot miss a target that is met exactly


@dataclass(frozen=True, slots=True)
class Baseline:
    """One metric of one cell over its repeats, with its target if it has one."""

    cell: Cell
    metric: str
    repeats: tuple[float | None, ...]
    """Each repeat's own figure."""
    target: float | None
    lower_is_better: bool = False
    is_rate: bool = True

    @property
    def _known(self) -> list[float]:
        # A mean time or cost over only some of the repeats would pass for the whole.
        if self.metric in _AMOUNT_UNITS and None in self.repeats:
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
        """The mean less the target."""
        if self.mean is None or self.target is None:
            return None
        return self.mean - self.target

    @property
    def met(self) -> bool | None:
        """Whether the target is met, or None without a target. An unknown figure does not meet one."""
        if self.target is None:
            return None
        if self.gap is None:
            return False
        if self.lower_is_better:
            return self.gap <= _TOLERANCE
        return self.gap >= -_TOLERANCE


def target_names(tasks: Iterable[str], scorers: Iterable[str] = ()) -> list[str]:
    """The metrics that a target can be set for."""
    task_metrics = [metric.name for task in tasks for metric in metrics_for(task)]
    retrieval_metrics = [scorer.name for scorer in RETRIEVAL_SCORERS]
    return list(dict.fromkeys([*task_metrics, *retrieval_metrics, *scorers, *_AMOUNT_UNITS]))


def _parse_target_value(text: str, metric: str, is_rate: bool) -> float | None:
    """The number in a target, or None if it is no number or is out of the metric's range."""
    try:
        value = float(text.strip(_AMOUNT_UNITS.get(metric, "%")))
    except ValueError:
        return None
    is_percentage = text.endswith("%") or (is_rate and value > 1)
    if is_percentage:
        value /= 100
    if not math.isfinite(value):
        return None
    if is_rate and not 0 <= value <= 1:
        return None
    if metric in _AMOUNT_UNITS and value < 0:
        return None
    return value


def read_targets(
    given: Iterable[str], tasks: Iterable[str] = TASKS, means: Iterable[MeanMetric] = ()
) -> dict[str, float]:
    """Parse targets such as "accuracy=90", "latency=2" or "cost=0.001".

    A rate above 1, or a value with a % sign, is a percentage.
    """
    is_rate = {mean.name: mean.is_rate for mean in means} | dict.fromkeys(_AMOUNT_UNITS, False)
    names = target_names(tasks, scorers=is_rate.keys())
    targets = {}
    for text in given:
        name, _, value_text = text.partition("=")
        name = name.strip()
        if name not in names:
            raise WorkbenchError(f'--target {text}: this run has no "{name}". Use {", ".join(names)}.')
        value = _parse_target_value(value_text.strip(), name, is_rate.get(name, True))
        if value is None:
            raise WorkbenchError(f"--target {text}: write a rate up to 100, or an amount: accuracy=90, latency=2.")
        targets[name] = value
    return targets


def _metric_value(metric: Metric | MeanMetric, rows: Sequence[BriefResult], scoring: str) -> float | None:
    contributions = [contribution(metric, row, scoring) for row in rows]
    total = sum(value for value, _ in contributions)
    n = sum(size for _, size in contributions)
    return total / n if n else None


def _answered_by_repeat(rows: Sequence[BriefResult]) -> list[list[BriefResult]]:
    by_repeat: dict[int, list[BriefResult]] = defaultdict(list)
    for row in rows:
        if row.opinions:
            by_repeat[row.repeat].append(row)
    return [by_repeat[repeat] for repeat in sorted(by_repeat)]


def _is_worth_listing(
    metric: Metric | MeanMetric, cell: Cell, values: Sequence[float | None], has_target: bool
) -> bool:
    if metric not in TASKS[cell.condition.task].metrics:
        return any(value is not None for value in values)
    # A task without documents leaves out a bad thing that never happened, unless there is a target for it.
    never_happened = metric.lower_is_better and not any(values)
    has_documents = cell.condition.noise is not None
    return has_target or has_documents or not never_happened


def baselines(
    cell: Cell, rows: Sequence[BriefResult], targets: Mapping[str, float], scoring: str, means: Sequence[MeanMetric]
) -> Iterator[Baseline]:
    """The baseline of each of a cell's metrics, and then of its latency and cost."""
    repeats = _answered_by_repeat(rows)
    metrics: list[Metric | MeanMetric] = [*metrics_for(cell.condition.task), *means]
    for metric in metrics:
        values = tuple(_metric_value(metric, repeat, scoring) for repeat in repeats)
        if _is_worth_listing(metric, cell, values, has_target=metric.name in targets):
            yield Baseline(cell, metric.name, values, targets.get(metric.name), metric.lower_is_better, metric.is_rate)
    for name in _AMOUNT_UNITS:
        values = tuple(mean_if_known(getattr(row, name) for row in repeat) for repeat in repeats)
        yield Baseline(cell, name, values, targets.get(name), lower_is_better=True, is_rate=False)


def unmeasured_targets(measured: Sequence[Baseline], targets: Mapping[str, float]) -> list[Baseline]:
    """A missed baseline for each target that an arm has no figure for.

    Without these, a gate would pass when, say, an application does not report what it retrieved.
    """
    missed = []
    cell_of_arm = {baseline.cell.arm: baseline.cell for baseline in measured}
    for arm, cell in cell_of_arm.items():
        measured_metrics = {baseline.metric for baseline in measured if baseline.cell.arm == arm}
        for name, target in targets.items():
            if name not in measured_metrics:
                missed.append(Baseline(cell, name, repeats=(None,), target=target))
    return missed


def varying_outcomes(rows: Sequence[BriefResult], scoring: str) -> dict[str, list[str]]:
    """The outcomes, by sample id, of those samples of one cell whose repeats do not agree."""
    by_sample: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        outcome = row.opinions.by(scoring) if row.opinions else None
        if outcome is not None:
            by_sample[row.sample_id].append(str(outcome))
    return {sample_id: outcomes for sample_id, outcomes in by_sample.items() if len(set(outcomes)) > 1}
