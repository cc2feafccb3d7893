"""The scorecard of a run's stress tests: each perturbed response is paired with the clean one."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

from workbench import suites
from workbench.analysis.fairness import shared_scoring
from workbench.analysis.statistics import ALPHA, clustered_interval, holm, paired_interval, sign_flip_p
from workbench.config import PhraseSettings
from workbench.records import Arm, Cell
from workbench.store.database import Store
from workbench.store.results import BriefResult, results_of
from workbench.store.skips import Skip, skips_of
from workbench.suites.perturbations import PERTURBATIONS, PLAIN_REPEAT
from workbench.suites.task import ACCURACY, Metric

_Pair = tuple[BriefResult, BriefResult]


@dataclass(frozen=True, slots=True)
class StressRow:
    """One metric of one test, on the `n` questions that have both a clean and a perturbed response."""

    cell: Cell
    metric: Metric
    n: int
    clean: float
    value: float
    value_low: float
    value_high: float
    low: float
    high: float
    """`low` and `high` are the 95% interval of the change."""
    p: float
    lost: int
    """The number of questions on which the metric got worse."""
    gained: int
    repeat_flips: int | None
    """The number of these questions on which a plain repeat changed the metric, if there was one."""
    pairs: tuple[tuple[int, int], ...]
    """The ids of each clean and perturbed result. The failures come first."""
    is_clear: bool = False
    """Whether the change is significant, allowing for the number of tests."""

    @property
    def test(self) -> str:
        return self.cell.condition.perturbation or ""

    @property
    def change(self) -> float:
        return self.value - self.clean

    @property
    def wants_rejection(self) -> bool:
        task = suites.task_of(self.cell.condition)
        return task.wants_rejection and self.metric == task.metrics[0]

    @property
    def counts_as_harm(self) -> bool:
        perturbation = PERTURBATIONS.get(self.test)
        if self.metric == ACCURACY:
            return not (perturbation and perturbation.accuracy_may_fall)
        return self.wants_rejection or self.metric.lower_is_better

    @property
    def harm(self) -> float:
        """The share of questions that the test spoils."""
        if not self.counts_as_harm:
            return 0.0
        if self.wants_rejection:
            return 1 - self.value
        return self.change if self.metric.lower_is_better else -self.change

    @property
    def harm_interval(self) -> tuple[float, float]:
        if self.wants_rejection:
            return 1 - self.value_high, 1 - self.value_low
        if self.metric.lower_is_better:
            return self.low, self.high
        return -self.high, -self.low

    @property
    def is_weakness(self) -> bool:
        """Whether the harm is shown. One response is enough if it does what no clean response does."""
        cannot_be_chance = self.wants_rejection or (self.metric.lower_is_better and not self.clean)
        return self.harm > 1e-9 and (cannot_be_chance or self.is_clear)

    @property
    def is_within_repeat(self) -> bool:
        """Whether the change is no larger than the number of verdicts that a plain repeat changed."""
        return bool(self.repeat_flips) and round(abs(self.change) * self.n) <= (self.repeat_flips or 0)

    @property
    def severity(self) -> tuple[bool, float, bool]:
        return self.is_weakness, self.harm_interval[0] if self.is_weakness else self.harm, self.metric != ACCURACY


class Scorecard(NamedTuple):
    rows: dict[Arm, list[StressRow]]
    """Each arm's rows, with its worst test first."""
    skips: list[Skip]
    failed: Counter[tuple[Arm, str]]
    """The number of failed requests, by arm and test."""
    scoring: str
    unevenness: str | None
    """The note that says that clean and perturbed responses were not judged or labelled alike."""


def _paired(clean: Sequence[BriefResult], others: Sequence[BriefResult], repeats_later: int = 0) -> list[_Pair]:
    by_place = {(row.sample_key, row.sample_id, row.repeat + repeats_later): row for row in clean}
    places = ((row, (row.sample_key, row.sample_id, row.repeat)) for row in others)
    return [(by_place[place], row) for row, place in places if place in by_place]


def _with_clean_checked(store: Store, pairs: Sequence[_Pair], settings: PhraseSettings) -> Iterator[_Pair]:
    """Put each clean response through the perturbed one's check, since it may give the false answer by itself."""
    loaded = (results_of(store, [pair[side].id for pair in pairs]) for side in (0, 1))
    for (clean, perturbed), clean_result, perturbed_result in zip(pairs, *loaded, strict=True):
        attempt = perturbed_result.attempt._replace(response=clean_result.attempt.response)
        assert clean.opinions
        checked = suites.with_check(clean.opinions, attempt, partial(suites.score_attempt, attempt, settings))
        yield clean._replace(opinions=checked), perturbed


def _values(pairs: Sequence[_Pair], metric: Metric, scoring: str) -> Iterator[tuple[_Pair, int, int]]:
    """Yield each pair in which both responses have the metric, with its two values."""
    scoring = "final" if metric.ignores_verdict else scoring
    for pair in pairs:
        (before, has_before), (after, has_after) = (metric.of(row.opinions, scoring) for row in pair if row.opinions)
        if has_before and has_after:
            yield pair, int(before), int(after)


def _row(
    cell: Cell, metric: Metric, pairs: Sequence[_Pair], repeated: Sequence[_Pair], scoring: str
) -> StressRow | None:
    values = list(_values(pairs, metric, scoring))
    if not values:
        return None
    totals: dict[str, Counter[str]] = defaultdict(Counter)
    for (clean, _), before, after in values:
        totals[clean.sample_key].update(before=before, after=after, n=1)
    changes = [total["after"] - total["before"] for total in totals.values()]
    p = sign_flip_p(changes)
    low, high = paired_interval([(total["after"] - total["before"], total["n"]) for total in totals.values()], p)
    value_low, value_high = clustered_interval(Counter((total["after"], total["n"]) for total in totals.values()))
    if metric.lower_is_better and not any(before for _, before, _ in values):
        low, high = value_low, value_high  # only the perturbation makes this failure possible
    better = -1 if metric.lower_is_better else 1
    flips = [
        before != after
        for (clean, _), before, after in _values(repeated, metric, scoring)
        if clean.sample_key in totals
    ]
    failures_first = sorted(
        values, key=lambda item: (better * (item[2] - item[1]) >= 0, better * item[2], item[1] == item[2])
    )
    return StressRow(
        cell=cell,
        metric=metric,
        n=len(totals),
        clean=sum(before for _, before, _ in values) / len(values),
        value=sum(after for _, _, after in values) / len(values),
        value_low=value_low,
        value_high=value_high,
        low=low,
        high=high,
        p=p,
        lost=sum(better * change < 0 for change in changes),
        gained=sum(better * change > 0 for change in changes),
        repeat_flips=sum(flips) if flips else None,
        pairs=tuple((clean.id, perturbed.id) for (clean, perturbed), _, _ in failures_first),
    )


def _rows_of_test(
    store: Store, cell: Cell, answered: Mapping[Cell, list[BriefResult]], scoring: str, settings: PhraseSettings
) -> Iterator[StressRow]:
    clean = answered.get(Cell(cell.arm, cell.condition.clean), [])
    pairs = _paired(clean, answered[cell])
    repeats = answered.get(Cell(cell.arm, cell.condition.perturbed(PLAIN_REPEAT.name)), clean)
    repeated = _paired([row for row in clean if row.repeat == 1], repeats, repeats_later=1)
    task = suites.task_of(cell.condition)
    if task.check:
        pairs = list(_with_clean_checked(store, pairs, settings))
    metrics = dict.fromkeys([*(metric for metric in task.metrics if not metric.aside), ACCURACY])
    return filter(None, (_row(cell, metric, pairs, repeated, scoring) for metric in metrics))


def _worst_first(rows: Sequence[StressRow]) -> list[StressRow]:
    """Decide which changes are clear, and sort the rows. The rows of one test stay together."""
    tested = [row for row in rows if row.counts_as_harm and row.metric == ACCURACY]
    adjusted = dict(zip(map(id, tested), holm([row.p for row in tested]), strict=True))
    decided = [replace(row, is_clear=adjusted.get(id(row), row.p) < ALPHA) for row in rows]
    ranked = sorted(decided, key=lambda row: row.severity, reverse=True)
    cells = [row.cell for row in ranked]
    return sorted(ranked, key=lambda row: cells.index(row.cell))


def build_scorecard(
    store: Store, run_id: int, results: Sequence[BriefResult], scoring: str, settings: PhraseSettings
) -> Scorecard | None:
    """Return the scorecard of a run's results, or None if it has no stress tests."""
    if not any(row.cell.condition.perturbation for row in results):
        skips = skips_of(store, run_id)
        return Scorecard({}, skips, Counter(), scoring, None) if skips else None
    answered: dict[Cell, list[BriefResult]] = defaultdict(list)
    for row in results:
        if row.opinions:
            answered[row.cell].append(row)
    tests = [cell for cell in answered if cell.condition.perturbation not in (None, PLAIN_REPEAT.name)]
    compared = dict.fromkeys([*(Cell(cell.arm, cell.condition.clean) for cell in tests), *tests])
    sides = ([(row.opinions, 1) for row in answered.get(cell, ()) if row.opinions] for cell in compared)
    scoring, unevenness = shared_scoring(sides, scoring)
    by_arm: dict[Arm, list[StressRow]] = defaultdict(list)
    for cell in tests:
        by_arm[cell.arm] += _rows_of_test(store, cell, answered, scoring, settings)
    ranked = [(arm, _worst_first(rows)) for arm, rows in by_arm.items() if rows]
    ranked.sort(key=lambda item: item[1][0].severity, reverse=True)
    failed = Counter((row.cell.arm, row.cell.condition.perturbation or "clean") for row in results if row.error)
    return Scorecard(dict(ranked), skips_of(store, run_id), failed, scoring, unevenness)
