"""Holding a run against a baseline: every quality metric, paired by question, and corrected for their number."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist, fmean
from typing import NamedTuple

from workbench.analysis.measures import AMOUNTS, Measure, measures_for
from workbench.analysis.metrics import mean_metrics_in_runs
from workbench.analysis.statistics import ALPHA, holm, scaled_sign_flip_p
from workbench.records import Cell, captions
from workbench.store.database import Store
from workbench.store.results import BriefResult, brief_results, results_of
from workbench.store.selection import Selection
from workbench.suites import condition_title, metrics_for
from workbench.transfer.baselines import BaselineRow

NOTICEABLE_DROP = 0.05
_POWER = 0.8


class Change(NamedTuple):
    """One question's values of one metric."""

    row: BaselineRow
    before: float
    after: float


@dataclass(frozen=True, slots=True)
class MetricTest:
    where: str
    metric: str
    is_rate: bool
    n: int
    before: float
    after: float
    p: float
    """One-sided: how often chance alone would make it this much worse. `check` corrects it by Holm's method."""
    variance: float
    got_worse: Sequence[Change]

    @property
    def failed(self) -> bool:
        return self.p < ALPHA


@dataclass(slots=True)
class BaselineCheck:
    tests: list[MetricTest] = field(default_factory=list)
    added: list[BaselineRow] = field(default_factory=list)
    removed: list[BaselineRow] = field(default_factory=list)
    lost_metrics: list[str] = field(default_factory=list)
    """Those that the baseline has, and that this run no longer gives."""
    questions_needed: int | None = None
    """To notice a drop of five points, if there are fewer."""


def _quality_measures(task: str, store: Store, run_id: int) -> list[Measure]:
    skipped = {*AMOUNTS, *(metric.name for metric in metrics_for(task) if metric.descriptive)}
    measures = measures_for(task, "final", mean_metrics_in_runs(store, [run_id]))
    return [measure for name, measure in measures.items() if name not in skipped]


def _places(cells: Sequence[Cell]) -> dict[Cell, str]:
    """A cell's task, and what tells its arm from the run's others. So a changed model or prompt is still paired."""
    arms = list(dict.fromkeys(cell.arm for cell in cells))
    facts = [arm.facts | {"prompt": arm.prompt.partition("@")[0]} for arm in arms]
    if len(set(captions(facts))) < len(arms):  # two versions of one prompt
        facts = [arm.facts for arm in arms]
    names = dict(zip(arms, captions(facts, always=()), strict=True)) if len(arms) > 1 else {}
    return {cell: " · ".join(filter(None, (names.get(cell.arm), condition_title(cell.condition)))) for cell in cells}


def measured_rows(store: Store, run_id: int) -> tuple[list[BaselineRow], dict[str, Measure]]:
    """A row for each answered question of each cell, with its mean over the repeats; and the metrics by name."""
    repeats: dict[tuple[Cell, str], list[BriefResult]] = defaultdict(list)
    for result in brief_results(store, Selection(runs=(run_id,))):
        if result.opinions:
            repeats[result.cell, result.sample_key].append(result)
    places = _places(list(dict.fromkeys(cell for cell, _ in repeats)))
    by_task = {task: _quality_measures(task, store, run_id) for task in {cell.condition.task for cell in places}}
    firsts = results_of(store, [results[0].id for results in repeats.values()])

    rows = []
    for ((cell, key), results), first in zip(repeats.items(), firsts, strict=True):
        values = {}
        for measure in by_task[cell.condition.task]:
            total, n = map(sum, zip(*map(measure.of_result, results), strict=True))
            if n:
                values[measure.name] = round(total / n, 4)
        rows.append(BaselineRow(places[cell], first.sample.question, key, values, first.id))
    return rows, {measure.name: measure for measures in by_task.values() for measure in measures}


def _test(where: str, measure: Measure, changes: Sequence[Change]) -> MetricTest:
    sign = -1 if measure.lower_is_better else 1
    gains = [sign * (change.after - change.before) for change in changes]
    losses = sorted((pair for pair in zip(gains, changes, strict=True) if pair[0] < 0), key=lambda pair: pair[0])
    return MetricTest(
        where=where,
        metric=measure.name,
        is_rate=measure.is_rate,
        n=len(changes),
        before=fmean(change.before for change in changes),
        after=fmean(change.after for change in changes),
        p=scaled_sign_flip_p(Counter(gains)) / 2 if sum(gains) < 0 else 1.0,
        variance=fmean(gain**2 for gain in gains) - fmean(gains) ** 2,
        got_worse=[change for _, change in losses],
    )


def _questions_needed(tests: Sequence[MetricTest]) -> int | None:
    """For four chances in five, on the main metrics. Even an application that never varies needs enough flips."""
    alpha = ALPHA / len(tests)
    z = NormalDist().inv_cdf(1 - alpha) + NormalDist().inv_cdf(_POWER)
    main = {test.where: test for test in reversed(tests) if test.is_rate}.values()
    needs = [(test.n, z**2 * (test.variance + NOTICEABLE_DROP) / NOTICEABLE_DROP**2) for test in main]
    too_few = [needed for n, needed in needs if n < needed]
    return math.ceil(max(too_few) / 10) * 10 if too_few else None


def _paired(before: Mapping[tuple[str, str], BaselineRow], rows: Sequence[BaselineRow]) -> Iterator[tuple[str, Change]]:
    for row in rows:
        if old := before.get(row.identity):
            yield from (
                (name, Change(row, old.values[name], value)) for name, value in row.values.items() if name in old.values
            )


def check(
    baseline: Sequence[BaselineRow], rows: Sequence[BaselineRow], measures: Mapping[str, Measure]
) -> BaselineCheck:
    before = {row.identity: row for row in baseline}
    now = {row.identity for row in rows}
    changes: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for metric, change in _paired(before, rows):
        changes[change.row.where, metric].append(change)
    tests = [_test(where, measures[metric], own) for (where, metric), own in changes.items()]
    given = {name for row in rows for name in row.values}
    expected = dict.fromkeys(name for row in baseline if row.identity in now for name in row.values)
    return BaselineCheck(
        tests=[replace(test, p=p) for test, p in zip(tests, holm([test.p for test in tests]), strict=True)],
        added=[row for row in rows if row.identity not in before],
        removed=[row for row in baseline if row.identity not in now],
        lost_metrics=[name for name in expected if name not in given],
        questions_needed=_questions_needed(tests) if tests else None,
    )
