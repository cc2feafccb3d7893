"""Words without which a pattern cannot match. They are worked out from the pattern, so they never disable it."""

import re
from typing import Any

Hints = list[list[tuple[str, ...]]]
"""For each of the pattern's alternatives, some sets of texts. A match holds one text of every set."""

_SHORTEST = 2


def _needed(items: Any) -> list[tuple[str, ...]]:
    """From a parsed sequence, the most telling sets first."""
    sets: list[tuple[str, ...]] = []
    run = ""
    steps: list[tuple[Any, Any]] = [*items, ("END", None)]
    for code, value in steps:
        if str(code) == "LITERAL":
            run += chr(value)
            continue
        if len(run.strip()) >= _SHORTEST or not run.isascii():
            sets.append((run,))
        run = ""
        if str(code) == "SUBPATTERN" or (str(code).endswith("REPEAT") and value[0]):
            sets += _needed(value[-1])
        elif str(code) == "BRANCH" and all(options := [_needed(one) for one in value[1]]):
            sets.append(tuple({text: None for own in options for text in own[0]}))
    return sorted(sets, key=lambda texts: sum(0.4 ** min(9, len(text.encode())) + 0.004 for text in texts))


def hints_of(source: str) -> Hints:
    try:
        parsed = re._parser.parse(source)  # type: ignore[attr-defined]
        branches = parsed[0][1][1] if len(parsed) == 1 and str(parsed[0][0]) == "BRANCH" else [parsed]
        return [_needed(branch)[:2] for branch in branches]
    except (AttributeError, TypeError, LookupError):  # the parser is private; without it, patterns are only slower
        return [[]]


def may_match(hints: Hints, text: str) -> bool:
    holds = text.__contains__
    for sets in hints:
        for texts in sets:
            if not any(map(holds, texts)):
                break
        else:
            return True
    return False
