"""A prefilter for regular expressions: literals without which a pattern cannot match.

They are worked out from the parsed pattern, so they never rule out a text that it would match.
"""

import re
from typing import Any

LiteralSet = tuple[str, ...]
"""A match contains at least one of these literals."""
Hints = list[list[LiteralSet]]
"""For each of the pattern's alternatives, the sets that a match of it must all satisfy."""

_MIN_ASCII_LENGTH = 2
_SETS_PER_ALTERNATIVE = 2


def _cost(literals: LiteralSet) -> float:
    """An estimate of how poor a filter a set is: short literals occur by chance, and each literal takes a search."""
    return sum(0.4 ** min(9, len(literal.encode())) + 0.004 for literal in literals)


def _required_by_branch(alternatives: Any) -> list[LiteralSet]:
    """The union of each alternative's best set. Nothing is required if some alternative requires nothing."""
    literals: list[str] = []
    for alternative in alternatives:
        required = _required_by_sequence(alternative)
        if not required:
            return []
        literals += required[0]
    return [tuple(dict.fromkeys(literals))]


def _required_by_node(opcode: str, argument: Any) -> list[LiteralSet]:
    """The sets that a group, a repeat or a branch requires. Other nodes require none."""
    if opcode == "SUBPATTERN":
        return _required_by_sequence(argument[-1])
    if opcode.endswith("REPEAT"):
        minimum_count = argument[0]
        return _required_by_sequence(argument[-1]) if minimum_count else []
    if opcode == "BRANCH":
        return _required_by_branch(argument[1])
    return []


def _required_by_sequence(nodes: Any) -> list[LiteralSet]:
    """The sets that a sequence of parsed nodes requires, with the best filter first."""
    required: list[LiteralSet] = []
    literal = ""
    terminated: list[tuple[Any, Any]] = [*nodes, ("END", None)]
    for opcode, argument in terminated:
        if str(opcode) == "LITERAL":
            literal += chr(argument)
            continue
        if len(literal.strip()) >= _MIN_ASCII_LENGTH or not literal.isascii():
            required.append((literal,))
        literal = ""
        required += _required_by_node(str(opcode), argument)
    return sorted(required, key=_cost)


def _top_level_alternatives(parsed: Any) -> Any:
    if len(parsed) == 1:
        opcode, argument = parsed[0]
        if str(opcode) == "BRANCH":
            return argument[1]
    return [parsed]


def hints_of(source: str) -> Hints:
    """Work out the prefilter for a pattern."""
    try:
        parsed = re._parser.parse(source)  # type: ignore[attr-defined]
        alternatives = _top_level_alternatives(parsed)
        return [_required_by_sequence(alternative)[:_SETS_PER_ALTERNATIVE] for alternative in alternatives]
    except (AttributeError, TypeError, LookupError):  # the parser is private; without it, patterns are only slower
        return [[]]


def may_match(hints: Hints, text: str) -> bool:
    """Whether the text has the literals that some alternative of the pattern requires."""
    # This runs for every phrase on every response, so it avoids generator expressions.
    is_in_text = text.__contains__
    for required in hints:
        for literals in required:
            if not any(map(is_in_text, literals)):
                break
        else:
            return True
    return False
