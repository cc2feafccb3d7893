"""Rewording a sentence-long expected answer to use the response's units and abbreviations, before comparing them."""

import re
from decimal import Decimal
from functools import lru_cache
from typing import NamedTuple

from workbench.records import Span
from workbench.scoring.matching.normalise import Folded
from workbench.scoring.matching.numbers import tokenise
from workbench.scoring.matching.parsed_response import ParsedResponse
from workbench.scoring.matching.units import Unit, is_conversion, unit_after

_NAME_OF_SEVERAL_WORDS = re.compile(r"(?<= )[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_UNIT_WORD = re.compile(r"[ -]?[a-z]+")


class _Amount(NamedTuple):
    value: Decimal
    unit: Unit
    span: Span
    """Where the number and its unit are in the spelling."""


@lru_cache(maxsize=2048)
def _amounts_in(spelling: str) -> list[_Amount]:
    folded = Folded(spelling)
    amounts = []
    for token in tokenise(folded.text):
        if not token.value:
            continue
        unit = unit_after(folded.text, token.end)
        unit_word = _UNIT_WORD.match(folded.text, token.end)
        if unit and unit_word:
            amounts.append(_Amount(token.value, unit, folded.span(token.start, unit_word.end())))
    return amounts


def _find_conversion(amount: _Amount, response: ParsedResponse) -> str | None:
    """Return the response's words for the same amount in another unit, such as "one year" for "12 months"."""
    for token in response.tokens[:500]:
        if not token.value:
            continue
        if is_conversion(token.value, unit_after(response.text, token.end), amount.value, amount.unit):
            unit_word = _UNIT_WORD.match(response.text, token.end)
            end = unit_word.end() if unit_word else token.end
            return response.text[token.start : end]
    return None


def _as_abbreviated_in(response: str, name: str) -> str:
    """Return the name's initials if the response uses only those, or else the name.

    "USA" counts for "United States".
    """
    if name in response:
        return name
    initials = "".join(word[0] for word in name.split())
    abbreviation = re.search(rf"\b{initials}A?\b", response[:3000])
    return abbreviation[0] if abbreviation else name


def reword_like_response(spelling: str, response: ParsedResponse) -> str:
    """Rewrite the amounts and names in a spelling of five or more words as the response writes them."""
    if spelling.count(" ") < 4:
        return spelling
    for amount in reversed(_amounts_in(spelling)):  # from the end, so that the earlier spans stay valid
        if converted := _find_conversion(amount, response):
            start, end = amount.span
            spelling = spelling[:start] + converted + spelling[end:]
    return _NAME_OF_SEVERAL_WORDS.sub(lambda name: _as_abbreviated_in(response.original, name[0]), spelling)
