"""Raising a model's output limit when its reasoning uses it all up, where the user has set none."""

from collections import Counter
from collections.abc import Iterator
from typing import Any

from workbench.records import Arm

_STEP = 4
_HIGHEST = 65536
_PROMPTS_TRIED = 5


class OutputLimit:
    def __init__(self, kept: int) -> None:
        self.floor = kept
        """The limit that the model has been seen to need; 0 if the tasks' own limits do."""
        self._ceiling = _HIGHEST
        self._taken = 0
        self._crowded: Counter[int] = Counter()

    def ladder(self, planned: int) -> Iterator[int]:
        """Every limit under which an answer may be stored, lowest first. The last is the one to ask with."""
        yield planned
        while planned < self.floor and planned * _STEP <= self._ceiling:
            yield (planned := planned * _STEP)

    def exhausted(self, limit: int) -> None:
        if limit * _STEP <= self._ceiling:
            self.floor = max(self.floor, limit * _STEP)

    def taken(self, limit: int) -> None:
        self._taken = max(self._taken, limit)

    def refused(self, limit: int, for_any_prompt: bool) -> None:
        """One long prompt says nothing of the others, but a few that all leave no room for this limit do."""
        self._crowded[limit] += 1
        if for_any_prompt or (limit > self._taken and self._crowded[limit] >= _PROMPTS_TRIED):
            self._ceiling = min(self._ceiling, limit - 1)


def request_parameters(arm: Arm, default_limit: int) -> dict[str, Any]:
    """The arm's parameters, with an output limit. Anthropic wants that above any thinking budget."""
    thinking = arm.parameters.get("thinking")
    budget = thinking.get("budget_tokens") if isinstance(thinking, dict) else None
    if arm.model_id.startswith("anthropic:") and isinstance(budget, int) and budget >= default_limit:
        default_limit += budget
    return {"max_tokens": default_limit, **arm.parameters}
