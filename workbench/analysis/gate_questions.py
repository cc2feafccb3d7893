"""Measuring each question of a run in the form that a gate compares with its baseline."""

from collections import defaultdict
from collections.abc import Iterable, Mapping, Sequence
from dataclasses import dataclass, field
from statistics import fmean

from workbench.analysis.measures import AMOUNTS, Measure, measures_for
from workbench.analysis.metrics import mean_metrics_in_runs
from workbench.records import Cell, captions
from workbench.store.database import Store
from workbench.store.results import BriefResult, results_of
from workbench.suites import condition_title, metrics_for, task_of
from workbench.suites.task import Task
from workbench.transfer.baselines import BaselineRow

SCORING = "automatic"
"""The scoring of a gate. It ignores labels, because they exist only in their author's database."""

Values = Mapping[str, float]
"""The value of each metric for one answer to a question, by the metric's name."""

_DECIMALS = 4


@dataclass(eq=False, slots=True)
class GateQuestion:
    """One question in one cell, with every answer that the gate has had for it."""

    row: BaselineRow
    """The question as a baseline row. Its values are the means over the run's own repeats."""
    answers: list[Values]
    """The run's own answers, followed by the answers from rechecks."""
    main_metric: str = ""
    """The metric that says whether an answer is right."""
    tags: Mapping[str, str] = field(default_factory=dict)
    result_ids: Sequence[int] = ()

    def values_of(self, metric: str) -> list[float]:
        return [answer[metric] for answer in self.answers if metric in answer]

    def is_erratic(self, metric: str) -> bool:
        return len(set(self.values_of(metric))) > 1


def quality_measures(store: Store, run_id: int, tasks: Iterable[Task]) -> dict[Task, dict[str, Measure]]:
    """Return the measures that a gate checks, by task and then by name."""
    means = mean_metrics_in_runs(store, [run_id])
    by_task = {}
    for task in tasks:
        skipped = {*AMOUNTS, *(metric.name for metric in metrics_for(task) if metric.descriptive)}
        measures = measures_for(task, SCORING, means)
        by_task[task] = {name: measure for name, measure in measures.items() if name not in skipped}
    return by_task


def _places(cells: Sequence[Cell]) -> dict[Cell, str]:
    """Name each cell by its condition, and by what distinguishes its arm from the run's other arms.

    A run with one arm names no model or prompt, so its questions still pair after either is changed.
    """
    arms = list(dict.fromkeys(cell.arm for cell in cells))
    facts = [arm.facts | {"prompt": arm.prompt.partition("@")[0]} for arm in arms]
    if len(set(captions(facts))) < len(arms):  # two versions of one prompt
        facts = [arm.facts for arm in arms]
    names = dict(zip(arms, captions(facts, always=()), strict=True)) if len(arms) > 1 else {}
    return {cell: " · ".join(filter(None, (names.get(cell.arm), condition_title(cell.condition)))) for cell in cells}


def _values(results: Sequence[BriefResult], measures: Iterable[Measure]) -> Values:
    values = {}
    for measure in measures:
        total, n = map(sum, zip(*map(measure.of_result, results), strict=True))
        if n:
            values[measure.name] = round(total / n, _DECIMALS)
    return values


def _means(answers: Sequence[Values]) -> Values:
    names = dict.fromkeys(name for answer in answers for name in answer)
    return {name: round(fmean(answer[name] for answer in answers if name in answer), _DECIMALS) for name in names}


def measure_questions(
    store: Store, run_id: int, results: Sequence[BriefResult], rules: str
) -> dict[tuple[Cell, str], GateQuestion]:
    """Return the answered questions among a run's results, by their cell and sample key."""
    grouped: dict[tuple[Cell, str], list[BriefResult]] = defaultdict(list)
    for result in results:
        if result.opinions:
            grouped[result.cell, result.sample_key].append(result)
    places = _places(list(dict.fromkeys(result.cell for result in results)))
    measures = quality_measures(store, run_id, {task_of(cell.condition) for cell in places})
    firsts = results_of(store, [group[0].id for group in grouped.values()])

    questions = {}
    for ((cell, key), group), first in zip(grouped.items(), firsts, strict=True):
        task = task_of(cell.condition)
        repeats = sorted({result.repeat for result in group})
        answers = [_values([one for one in group if one.repeat == n], measures[task].values()) for n in repeats]
        sample = first.sample
        sample_id = sample.id if sample.has_own_id else None
        row = BaselineRow(places[cell], sample.question, key, _means(answers), sample_id, rules)
        result_ids = [result.id for result in group]
        questions[cell, key] = GateQuestion(row, answers, task.metrics[0].name, sample.tags, result_ids)
    return questions
