"""A sentence reference in the response's own terms, where it gives an amount in another unit or a name by initials."""

import re
from functools import lru_cache

from workbench.scoring.matching.answers import AnswerFinder
from workbench.scoring.matching.measures import Measure, converts, measure_at
from workbench.scoring.matching.normalise import Folded
from workbench.scoring.matching.numbers import Token, tokenise

_NAME = re.compile(r"(?<= )[A-Z][a-z]+(?: [A-Z][a-z]+)+")
_UNIT = re.compile(r"[ -]?[a-z]+")


@lru_cache(maxsize=2048)
def _amounts(spelling: str) -> list[tuple[Token, Measure, tuple[int, int]]]:
    """Each with the place of its number and unit in the spelling."""
    folded = Folded(spelling)
    return [
        (token, measure, folded.span(token.start, unit.end()))
        for token in tokenise(folded.text)
        if token.value
        and (measure := measure_at(folded.text, token.end))
        and (unit := _UNIT.match(folded.text, token.end))
    ]


def in_its_terms(spelling: str, response: Folded, finder: AnswerFinder) -> str:
    if spelling.count(" ") < 4:
        return spelling
    for wanted, measure, (start, end) in reversed(_amounts(spelling)):
        for token in finder.tokens[:500]:
            given = measure_at(response.text, token.end) if token.value else None
            if given and token.value and wanted.value and converts(token.value, given, wanted.value, measure):
                unit = _UNIT.match(response.text, token.end)
                spelling = (
                    spelling[:start] + response.text[token.start : unit.end() if unit else token.end] + spelling[end:]
                )
                break

    def shortened(name: re.Match[str]) -> str:
        letters = "".join(word[0] for word in name[0].split())
        used = name[0] not in response.original and re.search(rf"\b{letters}A?\b", response.original[:3000])
        return used[0] if used else name[0]

    return _NAME.sub(shortened, spelling)
