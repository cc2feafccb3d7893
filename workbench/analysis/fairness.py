"""Choosing a scoring under which figures can stand side by side.

A judge or a label can move a figure. So they count only if they were given to every side by the same rule.
"""

from collections.abc import Callable, Iterable, Sequence
from typing import NamedTuple

from workbench.records import Diagnostic, Opinions

Side = Sequence[tuple[Opinions, int]]
"""The opinions of one model's responses, each with the number of responses that have them."""

_SIMILAR_SHARES = 0.1


class SharedScoring(NamedTuple):
    scoring: str
    warning: str | None = None


def _count(side: Side, predicate: Callable[[Opinions], object]) -> int:
    return sum(count for opinions, count in side if predicate(opinions))


def _is_judged(opinions: Opinions) -> bool:
    """A verdict on support changes no other figure, so it does not count."""
    outcome = opinions.by("judge")
    return outcome is not None and (outcome.correct, outcome.rejected, outcome.flagged) != (None, None, None)


def _judged_alike(sides: Sequence[Side]) -> bool:
    judges = {
        frozenset(one.author for opinions, _ in side if _is_judged(opinions) for one in opinions.of_kind("judge"))
        for side in sides
    }
    if len(judges - {frozenset()}) > 1:
        return False
    if not any(_count(side, lambda opinions: _is_judged(opinions) != opinions.borderline) for side in sides):
        return True
    shares = [_count(side, _is_judged) / _count(side, bool) for side in sides]
    return max(shares) == 0 or (min(shares) > 0 and max(shares) - min(shares) <= _SIMILAR_SHARES)


def _labelled_alike(sides: Sequence[Side]) -> bool:
    if not any(_count(side, lambda opinions: opinions.final != opinions.by("automatic")) for side in sides):
        return True
    labelled = [_count(side, lambda opinions: opinions.label) for side in sides]
    if 4 * min(labelled) >= max(labelled):
        return True
    only_borderline = not any(
        _count(side, lambda opinions: opinions.label and not opinions.borderline) for side in sides
    )
    borderline = [_count(side, lambda opinions: opinions.borderline) for side in sides]
    return only_borderline and all(2 * done >= doubtful for done, doubtful in zip(labelled, borderline, strict=True))


def shared_scoring(each_side: Iterable[Iterable[tuple[Opinions, int]]], wanted: str) -> SharedScoring:
    """Return the wanted scoring if it treats the sides alike. Otherwise return one that does, with a warning."""
    sides = [side for side in map(list, each_side) if side]
    if wanted != "final" or len(sides) < 2:
        return SharedScoring(wanted)
    if not _judged_alike(sides):
        return SharedScoring(
            "fuzzy",
            "The models or prompts were not judged in the same way, so they are compared by the offline scoring alone. "
            "Judge all of them to use the judge's verdicts.",
        )
    if _labelled_alike(sides):
        return SharedScoring(wanted)
    labelled = [opinions for side in sides for opinions, _ in side if opinions.label]
    if all(Diagnostic.AUDITED in opinions.diagnostics for opinions in labelled):
        return SharedScoring(
            wanted, "Only some of the models or prompts were audited, and those labels move their figures."
        )
    has_judge = any(_count(side, _is_judged) for side in sides)
    return SharedScoring(
        "automatic" if has_judge else "fuzzy",
        "Labels cover only some of the things compared, so they are left out of this comparison. "
        "Label the same kind of responses for all of them to use the labels.",
    )
