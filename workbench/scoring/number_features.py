"""The fitted model's features that compare a response's numbers and dates with the expected answer's."""

import re
from decimal import Decimal

from workbench.scoring.matching.dates import find_dates
from workbench.scoring.matching.numbers import Token, requested_scale, rounds_to
from workbench.scoring.matching.parsed_response import ParsedResponse
from workbench.scoring.words import AnalysedText, number_tokens

_MAX_EXPECTED_NUMBERS = 20
_MAX_GIVEN_NUMBERS = 200
_NEARLY_EQUAL = 0.01  # a relative gap
_WORKED_ANSWER_WORDS = 12


def _is_year(number: Token) -> bool:
    return number.end - number.start == 4 and not number.unit and 1000 <= (number.value or 0) <= 2100


def _is_negative(number: Token) -> bool:
    return (number.value or 0) < 0


def _readings(expected: Token, given: Token, scale: int) -> list[tuple[Decimal, Decimal]]:
    """Return the ways to compare two numbers, as pairs of the expected and the given magnitude."""
    expected_value = abs(expected.value or Decimal())
    given_value = abs(given.value or Decimal())
    readings = [(expected_value, given_value)]
    if expected.value == expected.mantissa or given.value == given.mantissa:  # one may leave out its "million"
        readings.append((abs(expected.mantissa or expected_value), abs(given.mantissa or given_value)))
    if scale:
        readings.append((expected_value.scaleb(scale), given_value))
    if expected.unit == "%" and given.unit != "%":
        readings.append((expected_value.scaleb(-2), given_value))
    if given.unit == "%" and expected.unit != "%":
        readings.append((expected_value, given_value.scaleb(-2)))
    return readings


def _relative_gap(expected: Decimal, given: Decimal) -> float:
    is_plain_integer = expected.as_tuple().exponent == 0
    if expected == given or (not is_plain_integer and rounds_to(given, expected)):
        return 0.0
    return float(abs(expected - given) / (max(expected, given) or 1))


def _gap(expected: Token, given: Token, scale: int) -> float:
    """Return 0 if the numbers are equal at the expected one's precision, or else their smallest relative distance."""
    if abs(expected.value or 0) == abs(given.value or 0):
        return 0.0
    if _is_year(expected):
        return 1.0
    return min(_relative_gap(*reading) for reading in _readings(expected, given, scale))


def _implies_year(year: Token, expected: str, response: str) -> bool:
    """Return whether the response has the year in a form that does not parse as that number. Both texts are folded."""
    digits = expected[year.start : year.end]
    with_footnote_number = rf"(?<![\d.,]){digits}[1-9]\d?(?=[.,](?!\d)|$)"
    end_of_range = rf"\b{digits[:2]}\d\d[-/]{digits[2:]}\b(?![-/])"  # as in "1946-47"
    forms = [with_footnote_number, end_of_range]
    is_decade = expected.startswith("s", year.end)
    if is_decade:
        forms.append(rf"\b{digits[:3]}\d\b")
    return bool(re.search("|".join(forms), response))


def _date_features(expected: AnalysedText, response: ParsedResponse) -> dict[str, float]:
    expected_dates = list(find_dates(expected.folded)) if len(expected.folded) < 200 else []
    given_dates = response.dates if expected_dates else []
    expected_months = {date.month for date in expected_dates}
    in_expected_month = [date for date in given_dates if date.month in expected_months]

    expected_days = {date.day for date in expected_dates}
    given_days = {date.day for date in in_expected_month}
    all_have_days = all(expected_days) and all(given_days)
    return {
        "month found": bool(in_expected_month),
        "month clash": bool(given_dates) and not in_expected_month,
        "day clash": bool(in_expected_month) and all_have_days and expected_days.isdisjoint(given_days),
    }


def _numbers_beyond(question: AnalysedText, numbers: list[Token]) -> list[Token]:
    """Return the numbers that do not merely repeat one of the question's."""
    in_question = {number.value for number in question.numbers}
    return [number for number in numbers if number.value not in in_question]


def _implied_years(
    years: list[Token], expected: AnalysedText, question: AnalysedText, response: ParsedResponse
) -> set[Decimal | None]:
    if not question.question_kinds["asks when"]:
        return set()
    return {year.value for year in years if _implies_year(year, expected.folded, response.text)}


def number_features(
    expected: AnalysedText, question: AnalysedText, response: ParsedResponse, response_length: int
) -> dict[str, float]:
    """Return the number features, or nothing if the expected answer has no number that is not in the question.

    `response_length` is the number of content words.
    """
    wanted = _numbers_beyond(question, expected.numbers)[:_MAX_EXPECTED_NUMBERS]
    if not wanted:
        return {}

    given = _numbers_beyond(question, number_tokens(response.tokens, response.text))[-_MAX_GIVEN_NUMBERS:]
    if len(expected.words) == 1:
        given = [number for number in given if response.is_quantity(number)]
        if response_length < _WORKED_ANSWER_WORDS:  # a worked answer may drop or add a sign
            given = [number for number in given if _is_negative(number) == _is_negative(wanted[0])]

    expected_years = [number for number in wanted if _is_year(number)]
    implied_years = _implied_years(expected_years, expected, question, response)
    given_years = {number.value for number in given if _is_year(number)} | implied_years
    year_found = any(year.value in given_years for year in expected_years)

    scale = requested_scale(question.folded)
    least_gaps = []  # for each wanted number, the gap to the nearest given one
    last_match = -1  # the index of the last given number that is nearly a wanted one
    for number in wanted:
        is_implied = number.value in implied_years
        gaps = [0.0 if is_implied else _gap(number, other, scale) for other in given]
        least_gaps.append(min(gaps, default=1.0))
        matches = [index for index, gap in enumerate(gaps) if gap < _NEARLY_EQUAL]
        last_match = max([last_match, *matches])

    return {
        "numbers expected": len(wanted),
        "numbers found": sum(gap == 0 for gap in least_gaps) / len(wanted),
        "numbers nearly found": sum(gap < _NEARLY_EQUAL for gap in least_gaps) / len(wanted),
        "first number found": least_gaps[0] < _NEARLY_EQUAL,
        "nearest number": 1 - min(1.0, *least_gaps),
        "numbers given": len(given),
        "numbers after the match": len(given) - 1 - last_match,
        "year found": year_found,
        "year clash": bool(expected_years and given_years) and not year_found,
        **_date_features(expected, response),
    }
