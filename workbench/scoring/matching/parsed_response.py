"""A response's tokens and dates, parsed on first use and shared by all the matchers."""

import re
from functools import cached_property

from workbench.scoring.matching.dates import Date, find_dates
from workbench.scoring.matching.normalise import Folded
from workbench.scoring.matching.numbers import Token, tokenise

_CITATION_BEFORE = re.compile(
    r"(?:\b(?:documents?|docs?|sources?|passages?|step|page|pp?\.) #?|\[\^?|【|文档)(?:\d\d?(?:, ?| and ))*$"
)
# These look like the start of a citation, but introduce an answer: "it is [3]".
_FALSE_CITATION_BEFORE = re.compile(r"(?:^|\bis |: |= )\[$|\bthe (?:document|source|passage) $")
_NOT_A_COUNT = re.compile(r"one (?:of|another)\b|\w+ (?P<noun>document|source|passage)s?\b|一[些般定直起样]")
_PREFIX_OF_A_NUMBER = re.compile(r"\b(?:v|the|of|in|on|is|was)$")  # as in "v3", or where a space was lost
_LIST_MARKER = re.compile(r"(?m)^[0-9]{1,2}[.)](?![0-9])")
_UNSPACED = re.compile("[\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u3000-\U0010ffff]")  # Thai, Lao, Burmese, Khmer, CJK


def is_inside_word(text: str, index: int) -> bool:
    """Return whether `index` falls between two characters of a word. This is never so in a script without spaces."""
    pair = text[index - 1 : index + 1] if index else ""
    return len(pair) == 2 and pair.isalnum() and not _UNSPACED.search(pair)


class ParsedResponse:
    """A folded response, or a document, with its question as written. All offsets refer to `text`."""

    def __init__(self, folded: Folded, question: str) -> None:
        self.folded = folded
        self.text = folded.text
        self.original = folded.original
        self.question = question

    @cached_property
    def tokens(self) -> list[Token]:
        return tokenise(self.text)

    @cached_property
    def dates(self) -> list[Date]:
        return list(find_dates(self.text))

    @cached_property
    def _list_marker_offsets(self) -> set[int]:
        offsets = {marker.start() for marker in _LIST_MARKER.finditer(self.text)}
        return offsets if len(offsets) > 1 else set()

    def is_quantity(self, number: Token) -> bool:
        """Return whether a number counts or measures something, unlike the 15 of "A15", a citation or the pronoun
        "one".
        """
        before = self.text[max(0, number.start - 24) : number.start]
        return not (
            self._is_part_of_a_word(number)
            or _is_citation(before)
            or self._is_part_of_a_fraction_or_version(number, before)
            or self._is_second_of_time(number, before)
            or self._is_figure_of_speech(number)
            or number.start in self._list_marker_offsets
        )

    def _is_part_of_a_word(self, number: Token) -> bool:
        start = number.start
        if not self.text[start].isdigit() or not is_inside_word(self.text, start):
            return False
        return not _PREFIX_OF_A_NUMBER.search(self.text[max(0, start - 5) : start])

    def _is_part_of_a_fraction_or_version(self, number: Token, before: str) -> bool:
        """Return whether the number is a piece of something like "1/5" or "1.2.3"."""
        if re.search(r"\d/$", before):
            return True
        after = self.text[number.end : number.end + 2]
        return number.end - number.start < 4 and bool(re.match(r"[/.]\d", after))

    def _is_second_of_time(self, number: Token, before: str) -> bool:
        if self.text[number.start : number.end] != "second":
            return False
        return before.endswith(("a ", "per ", "one ")) or "how many" in self.question.lower()

    def _is_figure_of_speech(self, number: Token) -> bool:
        """Return whether the number starts a phrase like "one of", or "two documents" in a question not about
        documents.
        """
        phrase = _NOT_A_COUNT.match(self.text, number.start)
        if phrase is None:
            return False
        noun = phrase["noun"] or "\0"  # a phrase without a noun is never what the question asks about
        return noun not in self.question.lower()


def _is_citation(before: str) -> bool:
    """Return whether the number that follows this text refers to a document, a page or a footnote."""
    return bool(_CITATION_BEFORE.search(before)) and not _FALSE_CITATION_BEFORE.search(before)
