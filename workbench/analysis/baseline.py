"""Repeated baselines: each metric's spread over repeats, and its gap to a target."""

import math
import statistics
from collections import defaultdict
from collections.abc import Container, Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass

from workbench.analysis.evidence import count_missing
from workbench.analysis.metrics import contribution
from workbench.analysis.statistics import mean_if_known
from workbench.errors import WorkbenchError
from workbench.records import Cell
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store.results import BriefResult
from workbench.suites import every_task, metrics_for, task_of
from workbench.suites.task import MeanMetric, Metric, Task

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
    missing: int = 0
    """The number of results that should count towards the metric, but have no value for it."""
    worst_case: float | None = None
    """The mean if every missing value were the worst possible. It is None if the metric has no worst value."""
    too_little_noise: float | None = None
    """The cell's real share of noise, if it is too low to test the cell's noise rate."""

    @property
    def _known(self) -> list[float]:
        # A mean time or cost over only some of the repeats would be mistaken for the mean of all.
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
        """The mean minus the target."""
        if self.mean is None or self.target is None:
            return None
        return self.mean - self.target

    def _meets(self, value: float | None) -> bool:
        if value is None or self.target is None:
            return False
        shortfall = value - self.target if self.lower_is_better else self.target - value
        return shortfall <= _TOLERANCE

    @property
    def cannot_be_missed(self) -> bool:
        return self.target is not None and self.is_rate and _always_met(self.target, self.lower_is_better)

    @property
    def lacks_evidence(self) -> bool:
        """Whether the measured values meet the target, but missing values or missing noise could change that."""
        if not self._meets(self.mean):
            return False
        if self.too_little_noise is not None and self.metric not in _AMOUNT_UNITS:
            return True
        return self.missing > 0 and not self._meets(self.worst_case)

    @property
    def met(self) -> bool | None:
        """Whether the results show that the target is met. It is None if there is no target."""
        if self.target is None:
            return None
        return self._meets(self.mean) and not self.lacks_evidence and not self.cannot_be_missed


def target_names(tasks: Iterable[Task], scorers: Iterable[str] = ()) -> list[str]:
    """Return the metrics that a target can be set for."""
    task_metrics = [metric.name for task in tasks for metric in metrics_for(task)]
    retrieval_metrics = [scorer.name for scorer in RETRIEVAL_SCORERS]
    return list(dict.fromkeys([*task_metrics, *retrieval_metrics, *scorers, *_AMOUNT_UNITS]))


def _always_met(rate: float, lower_is_better: bool) -> bool:
    return rate >= 1 if lower_is_better else rate <= 0


def _split_target(text: str, rates: Container[str]) -> tuple[str, float]:
    """Return a target's metric and its value, which is NaN if it is not a number.

    A rate above 1, or a value with a % sign, is a percentage.
    """
    name, _, written = (part.strip() for part in text.partition("="))
    try:
        value = float(written.strip(_AMOUNT_UNITS.get(name, "%")))
    except ValueError:
        return name, math.nan
    is_percentage = written.endswith("%") or (name in rates and value > 1)
    return name, value / 100 if is_percentage else value


def _rates(means: Iterable[MeanMetric]) -> dict[str, bool]:
    """Return whether lower is better, for each metric that is a rate."""
    metrics: list[Metric | MeanMetric] = [metric for task in every_task() for metric in metrics_for(task)]
    metrics += [*map(MeanMetric.of_scorer, RETRIEVAL_SCORERS), *means]
    latest = {metric.name: metric for metric in metrics}
    return {name: metric.lower_is_better for name, metric in latest.items() if metric.is_rate}


def read_targets(given: Iterable[str], means: Iterable[MeanMetric] = ()) -> dict[str, float]:
    """Parse targets such as "accuracy=90", "latency=2" or "cost=0.001", which `check_targets` has accepted."""
    rates = _rates(means)
    return dict(_split_target(text, rates) for text in given)


def check_targets(given: Iterable[str], tasks: Iterable[Task] | None = None, means: Sequence[MeanMetric] = ()) -> None:
    """Raise if a target names no metric of these tasks, is not a possible value, or could never be missed."""
    rates = _rates(means)
    names = target_names(every_task() if tasks is None else tasks, scorers=[mean.name for mean in means])
    for text in given:
        name, value = _split_target(text, rates)
        if name not in names:
            raise WorkbenchError(f'--target {text}: this run has no "{name}". Use {", ".join(names)}.')
        is_impossible = (name in rates and not 0 <= value <= 1) or (name in _AMOUNT_UNITS and value < 0)
        if is_impossible or not math.isfinite(value):
            raise WorkbenchError(f"--target {text}: write a rate up to 100, or an amount: accuracy=90, latency=2.")
        if name in rates and _always_met(value, rates[name]):
            meaning = f'at most 100%. For one percent, write "{name}=1%"' if rates[name] else "at least 0%"
            raise WorkbenchError(f"--target {text}: this target can never be missed, because it means {meaning}.")


def _metric_value(metric: Metric | MeanMetric, rows: Sequence[BriefResult], scoring: str) -> float | None:
    contributions = [contribution(metric, row, scoring) for row in rows]
    total = sum(value for value, _ in contributions)
    n = sum(size for _, size in contributions)
    return total / n if n else None


def _by_repeat(rows: Iterable[BriefResult]) -> list[list[BriefResult]]:
    by_repeat: dict[int, list[BriefResult]] = defaultdict(list)
    for row in rows:
        by_repeat[row.repeat].append(row)
    return [by_repeat[repeat] for repeat in sorted(by_repeat)]


def _worst_case(metric: Metric | MeanMetric, rows: Sequence[BriefResult], scoring: str) -> float | None:
    if not metric.is_rate:
        return None
    values = []
    for repeat in _by_repeat(rows):
        contributions = [contribution(metric, row, scoring) for row in repeat]
        missing = count_missing(metric, repeat, scoring)
        total = sum(value for value, _ in contributions) + (missing if metric.lower_is_better else 0)
        if n := sum(size for _, size in contributions) + missing:
            values.append(total / n)
    return statistics.fmean(values) if values else None


def _is_worth_listing(
    metric: Metric | MeanMetric, cell: Cell, values: Sequence[float | None], has_target: bool
) -> bool:
    if isinstance(metric, Metric) and metric.hidden_if_zero and not has_target:
        return any(values)
    if metric not in task_of(cell.condition).metrics:
        return any(value is not None for value in values)
    # A task without documents omits a failure rate that is always 0, unless it has a target.
    never_happened = metric.lower_is_better and not any(values)
    has_documents = cell.condition.noise is not None
    return has_target or has_documents or not never_happened


def baselines(
    cell: Cell, rows: Sequence[BriefResult], targets: Mapping[str, float], scoring: str, means: Sequence[MeanMetric]
) -> Iterator[Baseline]:
    """Yield the statistics of each of a cell's metrics, and then those of its latency and cost."""
    repeats = _by_repeat(row for row in rows if row.opinions)
    metrics: list[Metric | MeanMetric] = [*metrics_for(task_of(cell.condition)), *means]
    for metric in metrics:
        values = tuple(_metric_value(metric, repeat, scoring) for repeat in repeats)
        target = targets.get(metric.name)
        missing = 0 if target is None else count_missing(metric, rows, scoring)
        if missing or _is_worth_listing(metric, cell, values, has_target=target is not None):
            worst_case = _worst_case(metric, rows, scoring) if missing else None
            yield Baseline(
                cell, metric.name, values, target, metric.lower_is_better, metric.is_rate, missing, worst_case
            )
    for name in _AMOUNT_UNITS:
        values = tuple(mean_if_known(getattr(row, name) for row in repeat) for repeat in repeats)
        yield Baseline(cell, name, values, targets.get(name), lower_is_better=True, is_rate=False)


def unmeasured_targets(measured: Sequence[Baseline], targets: Mapping[str, float]) -> list[Baseline]:
    """Return a missed baseline for each target that an arm has no figure for.

    Without these, a gate would pass when, say, an application does not report what it retrieved.
    """
    missed = []
    rates = _rates(())
    cell_of_arm = {baseline.cell.arm: baseline.cell for baseline in reversed(measured)}
    for arm, cell in cell_of_arm.items():
        measured_metrics = {baseline.metric for baseline in measured if baseline.cell.arm == arm}
        for name, target in targets.items():
            if name not in measured_metrics:
                missed.append(
                    Baseline(
                        cell,
                        name,
                        repeats=(None,),
                        target=target,
                        is_rate=name in rates,
                        lower_is_better=rates.get(name, False),
                    )
                )
    return missed


def varying_outcomes(rows: Sequence[BriefResult], scoring: str) -> dict[str, list[str]]:
    """Return the outcomes of one cell's samples whose repeats disagree, by sample id."""
    by_sample: dict[str, list[str]] = defaultdict(list)
    for row in rows:
        outcome = row.opinions.by(scoring) if row.opinions else None
        if outcome is not None:
            by_sample[row.sample_id].append(str(outcome))
    return {sample_id: outcomes for sample_id, outcomes in by_sample.items() if len(set(outcomes)) > 1}
