"""Raising a model's output limit when its reasoning uses it all up, where the user has set none."""

from collections import Counter
from typing import Any

from workbench.records import Arm

_GROWTH_FACTOR = 4
_HIGHEST_LIMIT = 65536
_PROMPTS_TO_LOWER_CEILING = 5


class OutputLimit:
    """The output limit that one model is known to need, and the highest that it is known to accept."""

    def __init__(self, floor: int) -> None:
        self.floor = floor
        """The limit that the model has been seen to need. 0 if the tasks' own limits are enough."""
        self._ceiling = _HIGHEST_LIMIT
        self._highest_accepted = 0
        self._too_large_counts: Counter[int] = Counter()

    def ladder(self, planned: int) -> list[int]:
        """Return every limit under which an answer may be stored, lowest first. New requests use the last one."""
        limit = planned
        limits = [limit]
        while limit < self.floor and limit * _GROWTH_FACTOR <= self._ceiling:
            limit *= _GROWTH_FACTOR
            limits.append(limit)
        return limits

    def record_accepted(self, limit: int) -> None:
        self._highest_accepted = max(self._highest_accepted, limit)

    def record_exhausted(self, limit: int) -> None:
        """Record that reasoning used up this limit, so that the next higher one is used."""
        higher = limit * _GROWTH_FACTOR
        if higher <= self._ceiling:
            self.floor = max(self.floor, higher)

    def record_too_large(self, limit: int, for_any_prompt: bool) -> None:
        """Record that the provider refused this limit.

        One long prompt says nothing about the others, so the ceiling drops only after several refusals, or if the
        refusal applies to any prompt.
        """
        self._too_large_counts[limit] += 1
        never_fits = limit > self._highest_accepted and self._too_large_counts[limit] >= _PROMPTS_TO_LOWER_CEILING
        if for_any_prompt or never_fits:
            self._ceiling = min(self._ceiling, limit - 1)


def _anthropic_thinking_budget(arm: Arm) -> int | None:
    thinking = arm.parameters.get("thinking")
    if not arm.model_id.startswith("anthropic:") or not isinstance(thinking, dict):
        return None
    budget = thinking.get("budget_tokens")
    return budget if isinstance(budget, int) else None


def request_parameters(arm: Arm, default_limit: int) -> dict[str, Any]:
    """Return the arm's parameters, with an output limit if it sets none."""
    budget = _anthropic_thinking_budget(arm)
    if budget is not None and budget >= default_limit:
        default_limit += budget  # Anthropic wants the limit to be above the thinking budget
    return {"max_tokens": default_limit, **arm.parameters}
