"""Responses that contain the expected answer without committing to it."""

import re
from collections.abc import Sequence

from workbench.scoring.answer_part import has_rival
from workbench.scoring.matching.hits import Hit
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.packs import any_word
from workbench.scoring.matching.parsed_response import ParsedResponse

_OR = rf"(?:,? or |{any_word('either')})"
# These two capture the word on the other side of the "or".
_OR_AFTER = re.compile(rf"(?:, [^,.;\n]{{1,30}}(?=,? or ))?{_OR}(?:(?:maybe|perhaps|possibly) )?(\S+)")
_OR_BEFORE = re.compile(rf"(\S+?){_OR}(?:(?:maybe|perhaps|possibly) )?$")
_MAYBE = re.compile(r"maybe|perhaps|possibly")
_GUESSING = re.compile(r"\b(?:either|entweder|soit|(?:could|might) be) |可能是|要么")
_GUESS = r"(?i:maybe|perhaps|possibly|(?:it )?(?:could|might|may) (?:also )?(?:be|have been))"
_BETWEEN_GUESSES = rf"(?:,? (?:or|and) |, |[.,;] (?:[Oo]r )?{_GUESS} |[^\n]{{0,60}}\n+ *(?:[-*•]|\d+[.)]) )[*]*"
_LIST_OF_GUESSES = re.compile(
    rf"(?:{_GUESS}|(?i:\bpossib(?:le|ilities)|\bcandidates?|\bguesses|\bone of these|\beither))"
    r"(?:[^.\n]{0,80}|[^.\n]{0,60}:\W*(?:\n[^\n]{0,80}){0,8})$"
)
_NEXT_GUESS = re.compile(rf"[*]*{_BETWEEN_GUESSES}(\S+(?: [A-Z]\w+)?)")
_PREVIOUS_GUESS = re.compile(rf"((?:[A-Z]\w+ )?\w+)[*]*{_BETWEEN_GUESSES}$")
# "3.10 or newer" is one answer.
_OPEN_ENDED = re.compile(r"(?:later|newer|higher|above|more|less|so|earlier|older|lower|below|fewer|greater)\b")
# The end of a question like "Is it red, green or blue?"
_ALTERNATIVES = re.compile(r"(?:\w+, ){0,5}\w+,? or \w+(?=\W*$)")


def _is_one_of_several_guesses(hit: Hit, text: str) -> bool:
    before = text[max(0, hit.start - 40) : hit.start]
    alternative = _OR_AFTER.match(text, hit.end) or _OR_BEFORE.search(before)
    if alternative is None:
        return False
    other_word = alternative[1]
    if _OPEN_ENDED.match(other_word):
        return False
    if _MAYBE.search(alternative[0]) or _GUESSING.search(before):
        return True
    if other_word.rstrip(".,").isdigit() and text[hit.start : hit.end].isdigit():
        return True
    # A name with "or" may only be giving its other name, so it counts only if the response says little else.
    says_little_else = len(text) < 2.5 * len(hit.spelling) + 16
    return says_little_else and not re.search(r"\d|, or ", alternative[0])


def _count_distinct_spellings(hits: Sequence[Hit]) -> int:
    """Count the spellings that were found, ignoring any that is part of another."""
    spellings = {hit.spelling for hit in hits}
    count = 0
    for spelling in spellings:
        if not any(spelling in other for other in spellings - {spelling}):
            count += 1
    return count


def _is_listed_as_a_guess(hit: Hit, response: ParsedResponse) -> bool:
    """Return whether the hit is in a list of possibilities, or is one of several sentences that each make a guess."""
    start, end = response.folded.span(hit.start, hit.end)
    before = response.original[max(0, start - 300) : start]
    after = response.original[end : end + 200]
    if not _LIST_OF_GUESSES.search(before):
        return False
    neighbours = [_NEXT_GUESS.match(after), _PREVIOUS_GUESS.search(before)]
    return any(has_rival(found[1], hit.spelling, response.question) for found in neighbours if found)


def is_hedged(hits: Sequence[Hit], response: ParsedResponse) -> bool:
    """Return whether the answer is only one guess of several, as in "4 or 5", or "Ito or perhaps Venn"."""
    if _count_distinct_spellings(hits) > 1:  # two expected spellings side by side are one answer
        return False
    return all(_is_one_of_several_guesses(hit, response.text) or _is_listed_as_a_guess(hit, response) for hit in hits)


def _alternatives_in(question: str) -> list[str]:
    if " or " not in question:
        return []
    listed = _ALTERNATIVES.search(fold(question))
    if listed is None:
        return []
    return re.findall(r"\w+", listed[0].replace(" or ", " "))


def alternative_picked_first(hits: Sequence[Hit], question: str, text: str) -> str | None:
    """Return another of the question's alternatives, if folded `text` picks it before mentioning the expected one."""
    alternatives = _alternatives_in(question)
    expected = fold(hits[0].spelling)
    if expected not in alternatives:
        return None
    before = text[: min(hit.start for hit in hits)]
    for alternative in alternatives:
        if alternative == expected:
            continue
        as_first_sentence = rf"^\W*{alternative}\. "
        before_a_concession = rf"(?<!\bnot )(?<!\bno )\b{alternative}d?, (?:although|though|despite)\b"
        if re.search(f"{as_first_sentence}|{before_a_concession}", before):
            return alternative
    return None
