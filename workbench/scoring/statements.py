"""Checking that a response makes the same statement as an expected sentence, and does not only share its words."""

import re
from collections import defaultdict
from collections.abc import Sequence
from itertools import combinations

from workbench.scoring.matching.cues import sentences
from workbench.scoring.matching.parsed_response import ParsedResponse
from workbench.scoring.words import WORD, analyse, content_words, stem_of

_NEGATION = re.compile(r"\b(?:not|no|never|cannot|without|neither|nor|rather than|instead of)\b|n't|[不没未无]")
_LIST = re.compile(r"(?:\b\w+(?: \w+)?(?:, (?:and |or )?| and | or |[、和]))+\w+")
_INTRODUCTION = re.compile(r"^[^:.]{1,80}: ")
_REASON = re.compile(r"([^.]{1,120}?) (?:because|due to|for) (?![^.]*(?:reasons?|factors?|following)\b)([^.]{1,60})\.")
_QUALIFIER = re.compile(r"\b(?:must|may(?! \d)|no longer|all but|except|unless)\b")
_DIRECTION = re.compile(r"\b(from|to|into|before|after|than) ")
_NUMBERED = re.compile(r"([a-z ]{1,40})[$€£]?(\d+(?:[.,]\d+)*)")
_PASSIVE = re.compile(r"\b(?:is|are|was|were|been) \w+(?:ed|en|t) by\b")
_MOST_WORDS = 60
_LONGEST_READ = 4000  # characters


def _written_form(stem: str, folded: str) -> str:
    return next((word for word in WORD.findall(folded) if stem_of(word) == stem), stem)


def _swaps_terms(expected: str, given: Sequence[str]) -> bool:
    """Return whether two words have changed sides around a third. The items of a list may come in any order."""
    listed = {stem for items in _LIST.findall(expected) for stem in content_words(items)}
    in_order = list(dict.fromkeys(content_words(expected)))[:_MOST_WORDS]
    places = [given.index(stem) for stem in in_order if stem in given and stem not in listed]
    return any(first > middle > last for first, middle, last in combinations(places, 3))


def _relations(text: str) -> dict[str, set[str]]:
    """Return the word after each preposition of direction, and the two content words before each number."""
    relations = defaultdict(set)
    for found in _DIRECTION.finditer(text):
        relations[found[1]].update(content_words(text[found.end() : found.end() + 30])[:1])
    for before, number in _NUMBERED.findall(text):
        relations[number].update(content_words(before)[-2:])
    return relations


def _pairs_differently(expected: str, given: str) -> bool:
    """Return whether a direction, a number or the passive voice now goes with another of the expected words."""
    stems = set(content_words(expected))
    wanted, found = _relations(expected), _relations(given)
    for key in wanted.keys() & found.keys():
        if not wanted[key] <= found[key] and (found[key] & stems) - wanted[key]:
            return True
    has_same_order = [stem for stem in content_words(given) if stem in stems] == content_words(expected)
    return has_same_order and bool(_PASSIVE.search(expected)) != bool(_PASSIVE.search(given))


def _negated_words(text: str) -> set[str]:
    return {
        stem for found in _NEGATION.finditer(text) for stem in content_words(text[found.end() : found.end() + 30])[:1]
    }


def gives_another_reason(spelling: str, response: ParsedResponse) -> bool:
    """Return whether the response starts by answering "why" with a reason that shares no word with the expected one."""
    question = analyse(response.question)
    opening = _REASON.match(response.text)
    if not question.folded.startswith("why") or opening is None:
        return False
    added = analyse(spelling).stems - question.stems
    restates_question = 2 * len(question.stems.intersection(content_words(opening[1]))) > len(question.stems)
    lacking = added.difference(content_words(response.text[:_LONGEST_READ]))
    return restates_question and added.isdisjoint(content_words(opening[2])) and len(lacking) > len(added) / 4


def missing_from_statement(spelling: str, response: ParsedResponse) -> str | None:
    """Describe why the response may not make the expected statement, or return None if it clearly does."""
    expected = analyse(spelling).folded
    asked = analyse(response.question).stems
    text = response.text[:_LONGEST_READ]
    given = set(content_words(text))
    added = [stem for stem in dict.fromkeys(content_words(_INTRODUCTION.sub("", expected))) if stem not in asked]
    if missing := [stem for stem in added if stem not in given]:
        example = _written_form(missing[0], expected)
        return f'matches {len(added) - len(missing)} of {len(added)} key words, but not "{example}"'
    stating = [
        text[start:end] for start, end in sentences(text) if not set(added).isdisjoint(content_words(text[start:end]))
    ]
    statement = " ".join(stating) or text
    if _negated_words(expected) != _negated_words(statement) & analyse(spelling).stems:
        return "contains the expected words, but with different negation"
    if set(_QUALIFIER.findall(expected)) != set(_QUALIFIER.findall(statement)):
        return 'contains the expected words, but differs in a word like "must", "may" or "except"'
    if _swaps_terms(expected, content_words(statement)) or _pairs_differently(expected, statement):
        return "contains the expected words, but relates them differently"
    return None
