"""Comparing a brief answer with an expected number or formula by its value, whatever the notation."""

import math
import re
from decimal import Decimal
from typing import NamedTuple

from workbench.scoring.expressions import worked_out
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.numbers import Token, requested_scale, rounds_to, tokenise
from workbench.scoring.matching.short_answers import Ruling
from workbench.scoring.matching.units import Unit, unit_after

_EXPONENT = re.compile(r"(?<=[a-zå)])(?<!\de)(?:\^ ?[{(]?-? ?\d[})]?|<sup>.{1,3}</sup>|-\d\b|[\d²³]\b)")
_TIMES = re.compile(r"(?<=\d) ?\* ?(?=\d)")
_ITEM_LABEL = re.compile(r"\(?\b[a-f]\)")
_DECORATION = re.compile(r"[${}~]|\b(?:left|right|mathrm|text|displaystyle)\b|(?<=\d)\\?,(?= *[a-z])")
_FRACTION = re.compile(
    r"(?<![\d./^])(?:(\d{1,6}) )?(\d{1,9}(?:\.\d+)?) ?(?:/|over) ?(\d{1,9}(?:\.\d+)?)(?![\d/^]|\.\d)"
)
_NO_LEADING_ZERO = re.compile(r"(?<![\w.)])\.(?=\d)")
_SPACED_MINUS = re.compile(r"(?:^|(?<=[=(] ))- (?=\d)")
_OPERATOR = re.compile(r"[=^√∫∑]|[a-z)] ?[+*×/] ?[a-z(\d]|[a-z)\d] [+-] [a-z(\d]|sqrt|frac|surd|π|\bpi\b")
_CALCULATION = re.compile(r"[√∫∑π]|sqrt|frac|surd|\bpi\b|\b(?:ln|log|exp|sin|cos|tan)\b|\d ?[*^+×] ?[\d(]|\d - \d")
_VARIABLE_TERM = re.compile(r"[a-z)] ?\+ ?[\d(a-z]|\d [+-] [a-z]|\d[a-z] - \d")
_BOUND = re.compile(
    r"(?:\b(?:(?:fewer|less|more|greater|higher|lower|larger|smaller) than|at (?:least|most)|up to|over|under|above"
    r"|below|between|exceeds?|in excess of|nowhere near|(?:half|a third|a quarter) of|twice|double)"
    r"|[<>≤≥√]=?|少于|多于|超过|不到|至少|最多) ?[$€£]?$|\bbetween [$€£]?[\d.,]+\w* and [$€£]?$"
)
_RANGE_AFTER = re.compile(
    r" ?(?:-|to) ?[$€£]?\d(?![\d.,]*-\d)| or (?:more|less|fewer)| at (?:most|least)|\+(?!\S*\d| [\d(a-z]\b)|\^\d"
)
_RANGE_BEFORE = re.compile(r"(?<!from )(?<![\d.,-])\d[\d.,]* ?(?:-|to) ?[$€£]?$")
_ASKS_FOR_A_LIMIT = re.compile(
    r"(?i)\b(?:max\w*|min\w*|limit\w*|most|least|up to|longest|highest|lowest|threshold|allow\w*|requir\w*|must|can|may"
    r"|need\w*|age|old|capacity|top)\b"
)
_MOST_WORDS_A_NUMBER = 3
_LONGEST_BRIEF_ANSWER = 120  # characters
_CLOSE = 0.005  # relative gaps
_NEAR = 0.012


class _Value(NamedTuple):
    token: Token
    unit: Unit | None
    unit_text: str
    is_exact: bool
    """Whether it is a fraction, which has no last digit to round to."""


def is_bound(text: str, start: int, end: int, question: str) -> bool:
    """Return whether folded `text` gives the number at this span only as a bound, or as one end of a range."""
    before = text[max(0, start - 40) : start]
    if _RANGE_BEFORE.search(before) or (_RANGE_AFTER.match(text, end) and not before.endswith("from ")):
        return not re.fullmatch(r"[12]\d{3}", text[start:end])  # years such as 1990-91 name a season
    bound = _BOUND.search(before)
    if bound is None or bound[0].strip(" $€£") in question.lower():
        return False
    return "between" in bound[0] or not _ASKS_FOR_A_LIMIT.search(question)


def _as_decimal(fraction: re.Match[str]) -> str:
    whole, above, below = (Decimal(part or 0) for part in fraction.groups())
    return f"{whole + above / below:.9f}" if below else fraction[0]


def _plain(text: str) -> str:
    """Return the folded text with its fractions worked out, and without the digits that belong to units."""
    text = _ITEM_LABEL.sub(" ", _DECORATION.sub(" ", fold(_TIMES.sub("×", text)))).strip()
    text = _SPACED_MINUS.sub("-", _NO_LEADING_ZERO.sub("0.", text))
    return _FRACTION.sub(_as_decimal, text)


def _values(text: str) -> tuple[list[_Value], int, str]:
    """Return the text's numbers, the number of its words, and its plain form."""
    plain = re.sub(" +", " ", _EXPONENT.sub("", _plain(text)))
    tokens = tokenise(plain)
    values = []
    for token in tokens:
        if token.value is not None:
            written = plain[token.start : token.end]
            unit_text = re.match(r" ?([^\W\d]*)", plain[token.end :])
            if re.search(r"\d[kmb]$", written) and token.mantissa is not None:  # in an exercise, "0.1M" has a unit
                token = token._replace(end=token.end - 1)
            is_exact = bool(re.search(r"\.\d{9}", written))
            is_compound = re.match(r" ?[a-z]+ ?[-/·] ?[a-z]", plain[token.end :])
            unit = None if is_compound else unit_after(plain, token.end)
            values.append(_Value(token, unit, unit_text[1] if unit_text else "", is_exact))
    return values, len(tokens) - len(values), plain


def _readings(expected: _Value, given: _Value, scale: int) -> list[Decimal]:
    """Return the numbers that the given value may stand for, in the expected value's unit."""
    value = given.token.value or Decimal()
    if expected.unit and given.unit and expected.unit != given.unit:
        converts = expected.unit.kind == given.unit.kind and expected.unit.size and given.unit.size
        return [value * given.unit.size / expected.unit.size] if converts else []
    readings = [value]
    units = {expected.token.unit, given.token.unit}
    if "%" in units and "" in units:
        readings.append(value / 100 if given.token.unit else value * 100)
    elif len(units - {""}) > 1:
        return []
    if expected.token.value == expected.token.mantissa:
        readings += [given.token.mantissa or value, value.scaleb(-scale)]
    return readings


def _gap(expected: _Value, given: _Value, scale: int, is_worked_out: bool) -> float:
    """Return the relative distance between two values. It is 0 if one is the other rounded."""
    gaps = [math.inf]
    for wanted in {expected.token.value or Decimal(), expected.token.mantissa if expected.unit else None} - {None}:
        assert wanted is not None
        for reading in _readings(expected, given, scale):
            is_whole = wanted == wanted.to_integral() and wanted.as_tuple().exponent == 0
            is_rounded = (not is_whole and rounds_to(reading, wanted)) or (
                len(reading.as_tuple().digits) > 1 and reading != reading.to_integral() and rounds_to(wanted, reading)
            )
            if reading == wanted or is_rounded:
                return 0.0
            # Neighbouring whole numbers are different answers, unless rounding in a calculation explains the gap.
            is_measured = bool(re.match("[a-zµ°]", expected.unit_text) or expected.token.unit) or abs(wanted) >= 3000
            if (is_worked_out and is_measured) or not (is_whole and reading == reading.to_integral()):
                gaps.append(float(abs(reading - wanted) / max(abs(reading), abs(wanted))))
    return min(gaps)


def _may_be_in_another_unit(expected: _Value, given: _Value) -> bool:
    are_known = expected.unit is not None and given.unit is not None
    return (
        bool(expected.unit_text and given.unit_text) and expected.unit_text[:2] != given.unit_text[:2] and not are_known
    )


def rule_on_values(spelling: str, answer: str, question: str, is_worked_out: bool) -> Ruling | None:
    """Compare a brief answer with an expected answer that is only numbers. Return None if either is anything else."""
    if len(answer) > _LONGEST_BRIEF_ANSWER or len(spelling) > _LONGEST_BRIEF_ANSWER:
        return None
    wanted, wanted_words, plain_spelling = _values(worked_out(spelling))
    given, _, plain = _values(worked_out(answer))
    starts_as_number = wanted and (wanted[0].token.start <= 2 or "=" in plain_spelling or len(wanted) > 1)
    if not starts_as_number or not given or wanted_words > _MOST_WORDS_A_NUMBER * len(wanted) + 1:
        return None
    quoted = f'"{spelling.strip()}"'
    if _CALCULATION.search(plain_spelling) or _VARIABLE_TERM.search(plain_spelling):
        return None
    if _CALCULATION.search(plain.rpartition("=")[2]):
        return Ruling(0.3, f"gives an expression, which may not equal {quoted}")
    in_question = {token.value for token in tokenise(fold(question))} if len(wanted) > 1 else set()
    wanted = [one for one in wanted if one.token.value not in in_question] or wanted
    scale = requested_scale(question.lower())
    nearest = [min(given, key=lambda value: _gap(one, value, scale, is_worked_out)) for one in wanted]
    gaps = [_gap(one, value, scale, is_worked_out) for one, value in zip(wanted, nearest, strict=True)]
    are_equivalents = re.search(r" (?:or|=) ", plain_spelling) and "," not in plain_spelling
    gap = min(gaps) if are_equivalents else max(gaps)
    if gap > _NEAR:
        if any(_may_be_in_another_unit(one, value) for one in wanted for value in given):
            return Ruling(0.3, f"gives a different number from {quoted}, in a unit that cannot be converted")
        is_close = (
            gap < 4 * _NEAR
            or min(gaps) <= _NEAR
            or any(abs(one.token.value or 0) == abs(value.token.value or 0) for one in wanted for value in given)
        )
        return Ruling(0.25 if is_close or wanted_words > 2 else 0.04, f"gives a different number from {quoted}")
    if not is_bound(plain_spelling, wanted[0].token.start, wanted[0].token.end, "") and all(
        is_bound(plain, value.token.start, value.token.end, question) for value in nearest
    ):
        return Ruling(0.3, f"gives {quoted} only as a limit")
    if (
        len(wanted) == 1
        and re.search(r"\d\w* (?:or|and) [$€£]?\d", plain)
        and len({value.unit_text for value in given}) == 1
        and len(given) > 1
    ):
        return Ruling(0.4, f"offers {quoted} as one of several answers")
    if gap > _CLOSE:
        return Ruling(0.65, f"differs from {quoted} by about 1%")
    return Ruling(0.97 if gap == 0 else 0.88, f"gives the value {quoted}")


def _letters(formula: str) -> str:
    """Return a formula without the notation that does not change its meaning."""
    plain = fold(formula.replace("*", "×"))
    return re.sub(r"[\s${}×·]|cdot|times|left|right|(?<=[a-z])\((?=\w\))|(?<=[a-z]\(\w)\)|\.$", "", plain)


def rule_on_formula(spelling: str, answer: str) -> Ruling | None:
    """Compare an answer with an expected formula, in which every operator counts. Return None for anything else."""
    plain = fold(spelling.replace("*", "×"))
    if re.fullmatch(r"\[[^\]]*,.*\]", plain) and "[" in answer and _letters(spelling) not in _letters(answer[-2000:]):
        return Ruling(0.3, "gives a different list, or the same items in a different order")
    is_formula = len(_OPERATOR.findall(plain)) >= 2 or ("=" in plain and _OPERATOR.search(plain.replace("=", "")))
    if not is_formula or len(re.findall(r"[a-z]{4,}", re.sub("sqrt|frac|times|cdot", "", plain))) > 1 or "://" in plain:
        return None
    expected = _letters(spelling)
    given = _letters(answer[-2000:])
    right_side = expected.rpartition("=")[2]
    if re.search(rf"(?:{re.escape(expected)}|(?:^|=){re.escape(right_side)})(?![+/^\d(-])", given):
        return Ruling(0.96, "contains the expected formula")
    return Ruling(0.3, "gives a different formula, which may or may not be equivalent")
