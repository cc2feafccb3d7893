"""An expected answer's spellings, prepared once for the search."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from functools import lru_cache

from workbench.scoring.matching.dates import Date, find_dates
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.numbers import Token, tokenise


@dataclass(frozen=True, slots=True)
class Wanted:
    spelling: str
    text: str
    tokens: tuple[Token, ...]
    date: Date | None
    other_date: Date | None = None
    """The second reading of one like 01/02/2024."""


@lru_cache(maxsize=4096)
def prepared(spelling: str) -> Wanted:
    text = fold(spelling).strip(" .,;\"'。《》") or fold(spelling)
    tokens = tokenise(text)
    if len(tokens) > 1 and tokens[0].word == "the":
        del tokens[0]
    dates = list(find_dates(text)) if len(text) < 40 and any(not t.word for t in tokens) else []
    whole = (len(dates) == 1 or (len(dates) == 2 and dates[0].ambiguous)) and (dates[0].start, dates[0].end) == (
        0,
        len(text),
    )
    return Wanted(spelling, text, tuple(tokens), *(dates if whole else [None]))


@lru_cache(maxsize=4096)
def unmarked(spelling: str) -> tuple[str, ...]:
    """The spelling, and what it stands for without its markup: "X (Y)", "X, or Y", and a nickname in quotes."""
    if len(spelling) > 80:
        return (spelling,)
    bare = re.sub(r'(?<=\w) \([^()]*\)| "\w+"(?= )', "", spelling)
    forms = (spelling, bare, *bare.split(", or "), *_reworded(bare))
    return tuple(dict.fromkeys(one for one in forms if one.strip()))


def _reworded(spelling: str) -> Iterator[str]:
    """ "1951–52" is "1951–1952", and "season 2" is the "2nd season"."""
    if years := re.search(r"\b(\d\d)\d\d[-–](\1)?(\d\d)\b(?![-–/])", spelling):
        yield f"{spelling[: years.start() + 5]}{'' if years[2] else years[1]}{spelling[years.start(3) :]}"
    if counted := re.fullmatch(r"(?i)(?:in )?(season|series|episode|chapter|round|grade|floor) (\w+)", spelling):
        yield f"{counted[2]} {counted[1]}"


@lru_cache(maxsize=4096)
def clues_to(spellings: tuple[str, ...]) -> tuple[str, ...]:
    """Empty if some spelling has a number or only short words, which can be written in too many ways."""
    clues: list[str] = []
    for wanted in (prepared(one) for spelling in spellings for one in unmarked(spelling)):
        words = [token.word for token in wanted.tokens]
        own = [piece for word in words if len(word) > 3 and word.isascii() for piece in (word[:4], word[-4:])]
        if not (own and all(words)):
            return ()
        clues += own
    return tuple(clues)
