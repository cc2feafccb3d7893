"""Deciding, question by question, which arms need no more requests. docs/statistics.md gives the method."""

from collections import defaultdict
from collections.abc import Hashable, Mapping, Sequence
from itertools import permutations
from typing import Generic, NamedTuple, TypeVar

from workbench.analysis.measures import Measure, measures_for
from workbench.analysis.statistics import ALPHA, OneSidedTest
from workbench.records import Arm, Cell
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.store.results import BriefResult
from workbench.suites import task_of
from workbench.suites.task import MeanMetric

_DECISIVE = 1e9  # one exception refutes a target of 0% or 100%
Rival = TypeVar("Rival", bound=Hashable)


class Bounds(NamedTuple):
    """The lowest and the highest value that a mean could have, had no request failed."""

    low: float
    high: float


def _bounds(total: float, n: float, rows: Sequence[BriefResult]) -> Bounds | None:
    failed = sum(row.opinions is None for row in rows)
    return Bounds(total / (n + failed), (total + failed) / (n + failed)) if n + failed else None


class Race(Generic[Rival]):
    """A race in which a rival is dropped once another clearly beats it."""

    def __init__(self, rivals: Sequence[Rival]) -> None:
        self.remaining = list(rivals)
        self.beaten_by: dict[Rival, Rival] = {}
        alpha = ALPHA / max(1, len(rivals) - 1)
        self._tests = {pair: OneSidedTest(alpha) for pair in permutations(rivals, 2)}

    def add(self, scores: Mapping[Rival, Bounds]) -> None:
        """Add one question, with each rival's score from 0 to 1. A failed request never helps to drop a rival."""
        for winner, loser in permutations([rival for rival in self.remaining if rival in scores], 2):
            test = self._tests[winner, loser]
            test.add(scores[winner].low - scores[loser].high)
            if test.is_decided and winner not in self.beaten_by:
                self.beaten_by.setdefault(loser, winner)
        self.remaining = [rival for rival in self.remaining if rival not in self.beaten_by]


class TargetTest:
    """A test of whether a mean is above or below a target. An amount can only be shown to be above it."""

    def __init__(self, target: float, is_rate: bool) -> None:
        self._target = target
        self._is_rate = is_rate
        self._above = OneSidedTest(ALPHA / 2)
        self._below = OneSidedTest(ALPHA / 2)

    def add(self, value: Bounds) -> None:
        target = self._target
        self._above.add((value.low - target) / target if target > 0 else _DECISIVE * value.low)
        if self._is_rate:
            self._below.add((target - value.high) / (1 - target) if target < 1 else _DECISIVE * (1 - value.high))

    @property
    def is_decided(self) -> bool:
        return self._above.is_decided or self._below.is_decided


def _mean(measure: Measure, rows: Sequence[BriefResult]) -> Bounds | None:
    total, n = map(sum, zip(*map(measure.of_result, rows), strict=True))
    return _bounds(total, n, rows)


def _main_score(rows: Sequence[BriefResult]) -> Bounds | None:
    """Return an arm's mean over one question's responses, each by its task's main metric, with 1 as the best."""
    scores = []
    for row in rows:
        metric = task_of(row.cell.condition).metrics[0]
        hits, n = metric.of(row.opinions) if row.opinions else (0, 0)
        if n:
            scores.append(1 - hits / n if metric.lower_is_better else hits / n)
    return _bounds(sum(scores), len(scores), rows)


class EarlyStopping:
    """The decisions of `run --until-decided`. With targets, they alone decide. Otherwise the arms race."""

    def __init__(self, cells: Sequence[Cell], targets: Mapping[str, float]) -> None:
        self._arms = list(dict.fromkeys(cell.arm for cell in cells))
        self._race = None if targets else Race(self._arms)
        self._tests: dict[Arm, list[tuple[Cell, Measure | None, TargetTest]]] = defaultdict(list)
        means = list(map(MeanMetric.of_scorer, RETRIEVAL_SCORERS))
        measures = {cell: measures_for(task_of(cell.condition), "final", means) for cell in cells}
        for name, target in targets.items():
            is_known = any(name in own for own in measures.values())  # a user's scorer runs only at the end
            for cell in (cell for cell in cells if name in measures[cell] or not is_known):
                measure = measures[cell].get(name)
                self._tests[cell.arm].append((cell, measure, TargetTest(target, bool(measure and measure.is_rate))))

    @property
    def remaining(self) -> list[Arm]:
        """The arms that must answer the next question."""
        if self._race:
            return self._race.remaining if len(self._race.remaining) > 1 else []
        return [arm for arm in self._arms if not all(test.is_decided for _, _, test in self._tests[arm])]

    @property
    def beaten_by(self) -> Mapping[Arm, Arm]:
        return self._race.beaten_by if self._race else {}

    def add(self, rows: Sequence[BriefResult]) -> None:
        """Add the results of one question."""
        by_arm = {arm: [row for row in rows if row.cell.arm == arm] for arm in self.remaining}
        if self._race:
            self._race.add({arm: score for arm, own in by_arm.items() if (score := _main_score(own)) is not None})
            return
        for arm, own in by_arm.items():
            for cell, measure, test in self._tests[arm]:
                in_cell = [row for row in own if row.cell == cell]
                if measure and in_cell and (value := _mean(measure, in_cell)) is not None:
                    test.add(value)
