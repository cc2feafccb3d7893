"""The measures that a comparison can use: a task's metrics, scorers' means, and amounts such as latency."""

from collections.abc import Callable, Mapping, Sequence
from functools import partial
from typing import NamedTuple

from workbench.analysis.metrics import contribution
from workbench.errors import WorkbenchError
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store.results import BriefResult
from workbench.suites import metrics_for
from workbench.suites.task import MeanMetric, Metric, Task

AMOUNTS = ("latency", "cost", "tokens")
"""The measures of what a response used up. Lower is better for all of them."""


class Measure(NamedTuple):
    """A metric or an amount, in the one form that a comparison reads."""

    name: str
    lower_is_better: bool
    is_rate: bool
    of_result: Callable[[BriefResult], tuple[float, int]]
    """A function that returns what one result adds to the measure's sum, and to its n."""


def _metric_measure(metric: Metric | MeanMetric, scoring: str) -> Measure:
    return Measure(metric.name, metric.lower_is_better, metric.is_rate, partial(contribution, metric, scoring=scoring))


def _amount_measure(name: str) -> Measure:
    def of_result(result: BriefResult) -> tuple[float, int]:
        value = getattr(result, name)
        if result.opinions is None or value is None:
            return 0, 0
        return value, 1

    return Measure(name, lower_is_better=True, is_rate=False, of_result=of_result)


def measures_for(task: Task, scoring: str, means: Sequence[MeanMetric]) -> dict[str, Measure]:
    """Return every measure that a task can be compared on, by name, with its main metric first."""
    measures = [_metric_measure(metric, scoring) for metric in metrics_for(task)]
    measures += [_metric_measure(mean, scoring) for mean in means]
    measures += [_amount_measure(name) for name in AMOUNTS]
    return {measure.name: measure for measure in measures}


def find_measure(measures: Mapping[str, Measure], name: str | None) -> Measure | None:
    """Return the measure with this name, which may leave out "_rate". Without a name, return the main measure."""
    if name is None:
        return next(iter(measures.values()))
    return measures.get(name) or measures.get(f"{name}_rate")


def secondary_measures(measures: Mapping[str, Measure], task: Task) -> list[Measure]:
    """Return the measures other than the main one.

    Descriptive metrics, where more is neither better nor worse, are left out.
    """
    descriptive = {metric.name for metric in metrics_for(task) if metric.descriptive}
    _main, *others = measures.values()
    return [measure for measure in others if measure.name not in descriptive]


def check_metrics(names: Sequence[str], tasks: Sequence[Task], scorers: Sequence[str]) -> None:
    """Raise unless each name is a measure of at least one of the tasks."""
    retrieval_scorers = [scorer.name for scorer in RETRIEVAL_SCORERS]
    means = [MeanMetric(name) for name in [*retrieval_scorers, *scorers]]
    for name in names:
        if any(find_measure(measures_for(task, "final", means), name) for task in tasks):
            continue
        task_metrics = dict.fromkeys(metric.name for task in tasks for metric in task.metrics)
        choices = ", ".join([*task_metrics, *scorers, *AMOUNTS])
        raise WorkbenchError(f'--metric: these tasks have no "{name}". Use {choices}.')
