"""An expected answer's spellings, prepared once for the search."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from workbench.scoring.matching.dates import Date, find_dates
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.numbers import Token, tokenise

_BRACKETS_OR_NICKNAME = re.compile(r'(?<=\w) \([^()]*\)| "\w+"(?= )')
_YEAR_RANGE = re.compile(r"\b(\d\d)\d\d[-–](\1)?(\d\d)\b(?![-–/])")
_NUMBERED_ITEM = re.compile(r"(?i)(?:in )?(season|series|episode|chapter|round|grade|floor) (\w+)")


@dataclass(frozen=True, slots=True)
class PreparedSpelling:
    """One spelling of an expected answer, folded and tokenised."""

    written: str
    folded: str
    tokens: tuple[Token, ...]
    dates: tuple[Date, ...]
    """The possible dates, if the whole spelling is a date. A spelling like 01/02/2024 has two."""


def _date_readings(folded: str, tokens: list[Token]) -> tuple[Date, ...]:
    """Return the ways to read the text as a date, or nothing unless the text is exactly one date."""
    has_number = any(not token.word for token in tokens)
    if len(folded) >= 40 or not has_number:
        return ()
    dates = tuple(find_dates(folded))
    is_one_date = len(dates) == 1 or (len(dates) == 2 and dates[0].ambiguous)
    if is_one_date and dates[0].start == 0 and dates[0].end == len(folded):
        return dates
    return ()


@lru_cache(maxsize=4096)
def _prepare(spelling: str) -> PreparedSpelling:
    folded = fold(spelling).strip(" .,;\"'。《》") or fold(spelling)
    tokens = tokenise(folded)
    if len(tokens) > 1 and tokens[0].word == "the":
        del tokens[0]
    return PreparedSpelling(spelling, folded, tuple(tokens), _date_readings(folded, tokens))


def _rewordings(spelling: str) -> Iterator[str]:
    """Yield "1951–1952" for "1951–52" and the reverse, and "2 season" for "season 2", to match "2nd season"."""
    if years := _YEAR_RANGE.search(spelling):
        century, repeated_century, _ = years.groups()
        up_to_dash = spelling[: years.start() + len("1951–")]
        last_digits_on = spelling[years.start(3) :]
        if repeated_century:
            yield up_to_dash + last_digits_on
        else:
            yield up_to_dash + century + last_digits_on
    if item := _NUMBERED_ITEM.fullmatch(spelling):
        noun, number = item.groups()
        yield f"{number} {noun}"


@lru_cache(maxsize=4096)
def _expand(spelling: str) -> tuple[str, ...]:
    if len(spelling) > 80:
        return (spelling,)
    bare = _BRACKETS_OR_NICKNAME.sub("", spelling)
    forms = (spelling, bare, *bare.split(", or "), *_rewordings(bare))
    return tuple(dict.fromkeys(form for form in forms if form.strip()))


def expand_spellings(spellings: tuple[str, ...]) -> list[str]:
    """Return each spelling and the forms it implies: X for "X (Y)", both for "X, or Y", a name without its nickname."""
    return [form for spelling in spellings for form in _expand(spelling)]


def distinct_spellings(spellings: tuple[str, ...]) -> list[PreparedSpelling]:
    """Return the expanded spellings in reverse order. If several fold alike or are the same date, keep the first."""
    distinct: dict[object, PreparedSpelling] = {}
    for form in reversed(expand_spellings(spellings)):
        prepared = _prepare(form)
        if prepared.dates:
            date = prepared.dates[0]
            distinct[date.year, date.month, date.day] = prepared
        elif prepared.folded:
            distinct[prepared.folded] = prepared
    return list(distinct.values())


@lru_cache(maxsize=4096)
def prefilter_fragments(spellings: tuple[str, ...]) -> tuple[str, ...]:
    """Return the first and last four letters of the answer's words. A text with none of them lacks the answer.

    The result is empty if a spelling has a number or only short words, which can be written in too many ways.
    """
    fragments: list[str] = []
    for form in expand_spellings(spellings):
        words = [token.word for token in _prepare(form).tokens]
        has_number = not all(words)
        long_words = [word for word in words if len(word) > 3 and word.isascii()]
        if has_number or not long_words:
            return ()
        for word in long_words:
            fragments += [word[:4], word[-4:]]
    return tuple(fragments)
