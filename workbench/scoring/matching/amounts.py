"""Matching an expected number or amount: rounded, scaled, converted to another unit, or without its words."""

import re
from collections.abc import Iterator
from decimal import Decimal
from typing import NamedTuple

from workbench.scoring.matching.hits import Hit
from workbench.scoring.matching.numbers import Token, requested_scale, rounds_to
from workbench.scoring.matching.packs import PACKS, languages_of
from workbench.scoring.matching.parsed_response import ParsedResponse
from workbench.scoring.matching.spellings import PreparedSpelling
from workbench.scoring.matching.units import Unit, is_conversion, unit_after

_GROUPED_THOUSANDS = re.compile(r"(?<![\d.,])(?<!\d )\d{1,3}(?:[ .]\d{3})+(?![.,]?\d)")
_ASKS_FOR_VERSION = re.compile(r"(?i)version|release|\bwhich\b")
_ASKS_FOR_COUNT = re.compile(r"(?i)\bhow many\b")
_SCALE_WORD = re.compile("hundred|thousand|illion|lakh|crore")
_NAMES_A_SCALE = re.compile(rf"(?i){_SCALE_WORD.pattern}|%|per ?cent|\b(?:000s?|100|k|mn?|bn?)\b")


class _ExpectedAmount(NamedTuple):
    """An expected answer that is a number, perhaps followed by words."""

    spelling: str
    number: Token
    value: Decimal
    scaled_value: Decimal
    """The value in the scale that the question asks for: "1,384" in millions is 1.384 billion."""
    unit: Unit | None
    can_convert: bool
    """Whether the amount may be converted to another unit. Money, percentages and rates ("22.99 per month") may not."""
    has_words: bool


def is_same_number(expected: Token, given: Token) -> bool:
    """Return whether the values are equal and the symbols agree. A currency may be left out, but not a percent sign."""
    expected_is_bare = expected.value == expected.mantissa and not expected.unit
    same_value = given.value == expected.value or (expected_is_bare and given.mantissa == expected.value)
    if not same_value:
        return False
    if given.unit == expected.unit or not expected.unit:
        return True
    return not given.unit and expected.unit not in "%‰"


def veto_other_version(hit: Hit, expected: Token, given: Token, question: str) -> Hit:
    """Veto the hit if it is another version: 3.1 is the number 3.10, but not the version 3.10."""
    if expected.mantissa != given.mantissa or expected.unit or given.unit:
        return hit
    expected_digits = str(expected.mantissa)
    given_digits = str(given.mantissa)
    decimals_differ = expected_digits != given_digits and "." in expected_digits and "." in given_digits
    if not decimals_differ or not _ASKS_FOR_VERSION.search(question):
        return hit
    doubt = f'gives a different version from "{hit.spelling}"'
    return hit._replace(accepted=False, vetoed=True, near_miss=True, doubt=doubt)


def _is_other_count(expected: Token, given: Token, response: ParsedResponse) -> bool:
    """Return whether a plain count is expected, and the response has it only as "36%" or "36 thousand"."""
    if expected.unit or not _ASKS_FOR_COUNT.search(response.question) or _NAMES_A_SCALE.search(response.question):
        return False
    has_scale_word = _SCALE_WORD.search(response.text, given.start, given.end)  # the "m" of "330m" may be a unit
    return given.unit == "%" or (given.value != expected.value and bool(has_scale_word))


def equal_number_hit(spelling: str, expected: Token, given: Token, response: ParsedResponse) -> Hit:
    """Return the hit for a number with the expected digits. It is vetoed if it is another version or another count."""
    hit = Hit(given.start, given.end, spelling)
    if _is_other_count(expected, given, response):
        doubt = f'gives the number in "{spelling}" with a different unit'
        return hit._replace(accepted=False, vetoed=True, near_miss=True, doubt=doubt)
    return veto_other_version(hit, expected, given, response.question)


def find_amount(expected: PreparedSpelling, response: ParsedResponse) -> Iterator[Hit]:
    """Find the number of "22.99 per month" without its words, or a number that rounds or converts to it."""
    amount = _expected_amount(expected, response.question)
    for token in response.tokens:
        if token.value is None:
            continue
        given = _join_thousands(token, amount.value, response.text)
        given = _read_m_as_metres(given, amount.unit, response.text)
        if hit := _compare(amount, given, response):
            yield hit


def _expected_amount(expected: PreparedSpelling, question: str) -> _ExpectedAmount:
    number = expected.tokens[0]
    assert number.value is not None
    has_own_scale = number.value != number.mantissa
    scaled_value = number.value if has_own_scale else number.value.scaleb(requested_scale(question.lower()))
    return _ExpectedAmount(
        spelling=expected.written,
        number=number,
        value=number.value,
        scaled_value=scaled_value,
        unit=unit_after(expected.folded, number.end),
        can_convert=not number.unit and not re.search(r" per |/", expected.folded),
        has_words=len(expected.tokens) > 1,
    )


def _is_foreign(text: str) -> bool:
    """Return whether the text has common words of a language other than English."""
    words = set(text.split())
    return any(words & PACKS[language].common for language in languages_of(text)[1:])


def _join_thousands(token: Token, expected: Decimal, text: str) -> Token:
    """Read "1 250" as one number, and outside English "1.250" too, if that gives the expected value."""
    if expected < 1000:
        return token
    grouped = _GROUPED_THOUSANDS.match(text, token.start)
    if not grouped or Decimal(re.sub(r"\D", "", grouped[0])) != expected:
        return token
    if "." in grouped[0] and not _is_foreign(text):
        return token
    return token._replace(end=grouped.end(), value=expected, mantissa=expected)


def _read_m_as_metres(token: Token, expected_unit: Unit | None, text: str) -> Token:
    """Read "1500m" as metres rather than millions, if metres are expected."""
    expects_metres = expected_unit is not None and expected_unit.name == "m"
    if expects_metres and text[token.end - 1] == "m" and token.mantissa is not None:
        return token._replace(end=token.end - 1, value=token.mantissa)
    return token


def _is_rounding_of(given: Decimal, target: Decimal) -> bool:
    """Return whether `given` is a fractional `target` rounded to three digits or more, as 760 is of 759.96."""
    return target != target.to_integral() and len(given.as_tuple().digits) > 2 and rounds_to(target, given)


def _compare(amount: _ExpectedAmount, given: Token, response: ParsedResponse) -> Hit | None:
    """Return the hit for one number in the response, or None if it is unrelated to the expected amount."""
    assert given.value is not None
    spelling = amount.spelling
    hit = Hit(given.start, given.end, spelling, score=90.0)

    given_unit = unit_after(response.text, given.end) if amount.unit else None
    if amount.can_convert and is_conversion(given.value, given_unit, amount.value, amount.unit):
        return hit._replace(doubt=f'gives "{spelling}" converted to another unit')

    scaled_is_nearer = abs(given.value - amount.scaled_value) < abs(given.value - amount.value)
    target = amount.scaled_value if scaled_is_nearer else amount.value
    is_scaled = amount.scaled_value != amount.value
    is_equal = given.value == target or (is_scaled and given.mantissa == amount.value)
    is_rounded = _is_rounding_of(given.value, target)
    is_close = is_equal or is_rounded or rounds_to(given.value, target)
    if not is_close or not response.is_quantity(given):
        return None

    unit_clashes = given_unit is not None and given_unit != amount.unit
    symbol_clashes = bool(amount.number.unit and given.unit) and amount.number.unit != given.unit
    clashes = unit_clashes or symbol_clashes
    if clashes or not is_same_number(amount.number, given._replace(value=amount.value)):
        doubt = f'gives the number in "{spelling}" with a different unit'
        return hit._replace(accepted=False, vetoed=clashes, near_miss=True, doubt=doubt)

    if is_equal:
        if amount.has_words and given_unit is None:
            return hit._replace(doubt=f'gives only the number in "{spelling}"')
        return equal_number_hit(spelling, amount.number, given, response)
    if is_rounded:
        return hit._replace(doubt=f'gives a rounded value of "{spelling}"')
    is_count = target.as_tuple().exponent == 0 and not amount.number.unit
    if is_count:  # 70.5 people are not 70
        return hit._replace(accepted=False, near_miss=True, doubt=f'matches "{spelling}" only if rounded')
    return hit._replace(doubt=f'gives a number that rounds to "{spelling}"')
