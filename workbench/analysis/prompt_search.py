"""Comparing prompts on the development questions, and the outcome of a search for a better one."""

import math
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from statistics import fmean
from typing import NamedTuple

from workbench.analysis.comparison import Comparisons
from workbench.analysis.diagnosis import is_error
from workbench.records import Condition, Prompt
from workbench.store.results import BriefResult
from workbench.suites import task_of

Passes = Mapping[tuple[str, Condition, str, str], bool]
"""Whether a prompt passed, by model, condition, sample key and sample id."""


def passes_of(rows: Iterable[BriefResult]) -> Passes:
    return {
        (row.cell.arm.model, row.cell.condition, row.sample_key, row.sample_id): not is_error(
            task_of(row.cell.condition), row.opinions
        )
        for row in rows
        if row.opinions
    }


def rates_by_task(passes: Passes) -> dict[str, float]:
    by_task = defaultdict(list)
    for (_, condition, _, _), passed in passes.items():
        by_task[condition.task].append(passed)
    return {task: fmean(values) for task, values in by_task.items()}


def _balanced_score(passes: Passes) -> float:
    """Return the log of the geometric mean of the tasks' rates. A low rate on any task weighs heavily."""
    return fmean(math.log(rate + 1e-6) for rate in rates_by_task(passes).values())


def net_gain(before: Passes, after: Passes) -> int:
    return sum(after[place] - before[place] for place in before.keys() & after.keys())


def is_better(before: Passes, after: Passes) -> bool:
    """Return whether a prompt passes more often, without giving up on a task, on the requests that both have."""
    shared = before.keys() & after.keys()
    before, after = ({place: passes[place] for place in shared} for passes in (before, after))
    if net_gain(before, after) <= 0:
        return False
    old_rates = rates_by_task(before)
    collapses = any(rate < old_rates[task] / 2 for task, rate in rates_by_task(after).items())
    return not collapses and _balanced_score(after) > _balanced_score(before)


class SearchRound(NamedTuple):
    version: str | None
    """The stored version of the candidate, or None if it was discarded before it was tried."""
    outcome: str
    rates: dict[str, float] | None = None
    """Each task's rate on all the development questions, if the candidate got that far."""


@dataclass(slots=True)
class SearchResult:
    start: str
    start_prompt: Prompt
    best: str
    best_prompt: Prompt
    key: str
    """The key of the template that was rewritten."""
    held_back: list[str]
    budget: int
    run_id: int = 0
    requests: int = 0
    start_rates: dict[str, float] = field(default_factory=dict)
    unanswered: tuple[int, int] = (0, 0)
    """How many of the first prompt's requests failed, and how many it had."""
    rounds: list[SearchRound] = field(default_factory=list)
    test: Comparisons | None = None
    """The comparison on the held-back questions. There is none if no candidate beat the first prompt."""
    is_finished: bool = False

    @property
    def is_confirmed(self) -> bool:
        return bool(self.test and self.test.is_confirmed)
