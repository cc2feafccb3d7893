"""Comparing a run with a baseline on every quality metric, question by question. docs/gate.md gives the rules."""

import math
from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from statistics import NormalDist, fmean
from typing import NamedTuple

from workbench.analysis.gate_questions import GateQuestion, Values
from workbench.analysis.measures import Measure
from workbench.analysis.statistics import ALPHA, LEAST_PAIRED_SHARE, binomial_cdf, holm, scaled_sign_flip_p
from workbench.suites.task import CITATION_ACCURACY, CITATION_RATE
from workbench.transfer.baselines import BaselineRow

RECHECK_ROUNDS = (2, 5)
"""The number of times that a changed question is asked again in each round.

A question whose answers vary (an erratic one) is dropped after the first round.
"""

_CHANCE_OF_SEEMING_STABLE = 1 / 8
"""A generous bound on how often an erratic question that changed gives the same worse answer in every recheck."""
_SIGN_TEST_ALPHA = ALPHA / 2  # the other half is left for erratic questions that seem stable
_NOTICEABLE_DROP = 0.05
_POWER = 0.8
_TOLERANCE = 1e-9


class Change(NamedTuple):
    """One question's value of one metric, in the baseline and now."""

    question: GateQuestion
    before: float
    after: float
    gain: float
    """The difference, with the sign that makes an improvement positive."""


@dataclass(frozen=True, slots=True)
class MetricTest:
    where: str
    metric: str
    is_rate: bool
    n: int
    before: float
    after: float
    p: float
    """The one-sided p-value for the metric getting worse. `check` corrects it by Holm's method."""
    variance: float
    changes: Sequence[Change]
    """The questions whose value changed, the largest loss first."""

    @property
    def got_worse(self) -> list[Change]:
        return [change for change in self.changes if change.gain < 0]

    @property
    def _stable_gains(self) -> list[float]:
        """The gains of the questions that kept their new value. A gain does not count if an answer lacks a value."""
        gains = []
        for question, _, _, gain in self.changes:
            lacks_values = len(question.values_of(self.metric)) < len(question.answers)
            if not question.is_erratic(self.metric) and (gain < 0 or not lacks_values):
                gains.append(gain)
        return gains

    @property
    def lost(self) -> int:
        return sum(gain < 0 for gain in self._stable_gains)

    @property
    def gained(self) -> int:
        return sum(gain > 0 for gain in self._stable_gains)

    @property
    def erratic(self) -> int:
        return sum(change.question.is_erratic(self.metric) for change in self.changes)

    @property
    def is_clearly_worse(self) -> bool:
        """Whether the run's own answers already show a significant drop, so that no recheck is needed."""
        return self.p < _SIGN_TEST_ALPHA

    @property
    def failed(self) -> bool:
        if self.is_clearly_worse:
            return True
        net_losses = self.lost - self.gained
        if not self.erratic:
            return net_losses > 0 or sum(self._stable_gains) < -_TOLERANCE
        return net_losses > 0 and 1 - binomial_cdf(net_losses - 1, len(self.changes), _CHANCE_OF_SEEMING_STABLE) < ALPHA


class Coverage(NamedTuple):
    """The number of the baseline's questions for one arm and condition that this run also has."""

    where: str
    paired: int
    total: int


@dataclass(slots=True)
class BaselineCheck:
    tests: list[MetricTest] = field(default_factory=list)
    added: list[BaselineRow] = field(default_factory=list)
    removed: list[BaselineRow] = field(default_factory=list)
    too_few_paired: list[Coverage] = field(default_factory=list)
    lost_metrics: Counter[str] = field(default_factory=Counter)
    """The number of paired questions that have a value in the baseline but none now, by metric."""

    def to_recheck(self) -> list[GateQuestion]:
        """Return the changed questions for which more answers could decide a test."""
        questions = []
        for test in self.tests:
            if test.got_worse and not test.is_clearly_worse:
                questions += [change.question for change in test.changes if not change.question.is_erratic(test.metric)]
        return list(dict.fromkeys(questions))

    @property
    def questions_needed(self) -> int | None:
        """The sample size that detects a 5-point drop with 80% power, if answers vary and the run is smaller."""
        first_rates = {test.where: test for test in reversed(self.tests) if test.is_rate}
        needs = []
        for test in first_rates.values():
            z = NormalDist().inv_cdf(1 - _SIGN_TEST_ALPHA / len(self.tests)) + NormalDist().inv_cdf(_POWER)
            variance = test.variance + _NOTICEABLE_DROP  # the drop itself adds variance
            needed = z**2 * variance / _NOTICEABLE_DROP**2
            if test.erratic and test.n < needed:
                needs.append(needed)
        return math.ceil(max(needs) / 10) * 10 if needs else None


def _test(where: str, measure: Measure, pairs: Sequence[Change]) -> MetricTest:
    gains = [pair.gain for pair in pairs]
    return MetricTest(
        where=where,
        metric=measure.name,
        is_rate=measure.is_rate,
        n=len(pairs),
        before=fmean(pair.before for pair in pairs),
        after=fmean(pair.after for pair in pairs),
        p=scaled_sign_flip_p(Counter(gains)) / 2 if sum(gains) < 0 else 1.0,
        variance=fmean(gain**2 for gain in gains) - fmean(gains) ** 2,
        changes=sorted((pair for pair in pairs if pair.gain), key=lambda pair: pair.gain),
    )


def _pair(baseline: Sequence[BaselineRow], questions: Sequence[GateQuestion]) -> dict[int, GateQuestion]:
    """Return each baseline row's question, by row index. Match by wording first, and then by id."""
    pairs: dict[int, GateQuestion] = {}
    for name in ("sample_key", "sample_id"):
        taken = set(pairs.values())
        candidates: dict[tuple[str, str], list[GateQuestion]] = defaultdict(list)
        for question in questions:
            if question not in taken and getattr(question.row, name) is not None:
                candidates[question.row.where, getattr(question.row, name)].append(question)
        for index, row in enumerate(baseline):
            matching = candidates.get((row.where, getattr(row, name)), [])
            if index not in pairs and len(matching) == 1:
                pairs[index] = matching.pop()
    return pairs


def _too_few_paired(baseline: Sequence[BaselineRow], pairs: Mapping[int, GateQuestion]) -> Iterator[Coverage]:
    paired = Counter(baseline[index].where for index in pairs)
    for where, total in Counter(row.where for row in baseline).items():
        if paired[where] < LEAST_PAIRED_SHARE * total - _TOLERANCE:
            yield Coverage(where, paired[where], total)


def _lacks(answer: Values, metric: str) -> bool:
    """Return whether an answer is missing a value for the metric.

    An answer without citations needs no citation accuracy, because the citation rate already shows that loss.
    """
    is_excused = metric == CITATION_ACCURACY.name and not answer.get(CITATION_RATE.name)
    return metric not in answer and not is_excused


def check(
    baseline: Sequence[BaselineRow], questions: Sequence[GateQuestion], measures: Mapping[str, Measure]
) -> BaselineCheck:
    """Compare the questions with the baseline. The tests also use any answers that are added later."""
    pairs = _pair(baseline, questions)
    old_rows = {question: baseline[index] for index, question in pairs.items()}
    result = BaselineCheck(
        added=[question.row for question in questions if question not in old_rows],
        removed=[row for index, row in enumerate(baseline) if index not in pairs],
        too_few_paired=list(_too_few_paired(baseline, pairs)),
    )
    changes: dict[tuple[str, str], list[Change]] = defaultdict(list)
    for question in filter(old_rows.__contains__, questions):
        for metric, before in old_rows[question].values.items():
            if any(_lacks(answer, metric) for answer in question.answers):
                result.lost_metrics[metric] += 1
            if metric in question.row.values:
                after = question.row.values[metric]
                gain = before - after if measures[metric].lower_is_better else after - before
                changes[question.row.where, metric].append(Change(question, before, after, gain))
    tests = [_test(where, measures[metric], own) for (where, metric), own in changes.items()]
    tests = [test for test in tests if test.metric != CITATION_RATE.name or test.before or test.after]
    # A metric that did not change cannot fail by chance, so it does not count among the tests.
    corrected = iter(holm([test.p for test in tests if test.changes]))
    result.tests = [replace(test, p=next(corrected)) if test.changes else test for test in tests]
    return result
