"""Finding an expected answer in a response. Names may vary in spelling; numbers and dates may not in value."""

from collections.abc import Iterator
from itertools import islice

from rapidfuzz import fuzz

from workbench.scoring.matching.amounts import equal_number_hit, find_amount, is_same_number, veto_other_version
from workbench.scoring.matching.dates import Date
from workbench.scoring.matching.denials import is_denied
from workbench.scoring.matching.hits import Hit
from workbench.scoring.matching.marks import has_other_marks, has_other_sign, sign_of
from workbench.scoring.matching.names import name_variants
from workbench.scoring.matching.normalise import Folded, has_chinese
from workbench.scoring.matching.numbers import Token
from workbench.scoring.matching.parsed_response import ParsedResponse, is_inside_word
from workbench.scoring.matching.spellings import PreparedSpelling, distinct_spellings, prefilter_fragments

_MAX_HITS = 50  # for each spelling
# Once case is folded, names such as "US", "WHO" and "May" look like these.
_ORDINARY_WORDS = frozenset(
    ["us", "it", "who", "in", "or", "me", "am", "as", "at", "be", "so", "on", "is", "an", "may", "can"]
)


def _is_same_token(expected: Token, given: Token) -> bool:
    """Return whether the tokens are the same number, or the same word apart from a plural or "-ism"."""
    if not expected.word:
        return is_same_number(expected, given)
    shorter, longer = sorted((expected.word, given.word), key=len)
    if shorter == longer:
        return True
    return len(shorter) > 3 and longer in (shorter + "s", shorter + "es", shorter + "ism")


def _is_name(expected: PreparedSpelling) -> bool:
    """Return whether the answer is a name, such as "Apollo 11" or "20th Century Studios", rather than an amount."""
    if expected.tokens[0].word:
        return True
    if len(expected.tokens) == 1:
        return False
    return expected.folded[0] not in "0123456789$€£¥" or expected.written.istitle()


class AnswerFinder:
    """Looks for answers in one response, parsing it only as deeply as each answer needs."""

    def __init__(self, response: Folded, question: str = "", name_threshold: float = 85.0) -> None:
        self.response = ParsedResponse(response, question)
        self._text = response.text
        self._question = question
        self._name_threshold = name_threshold

    def find(self, spellings: tuple[str, ...]) -> list[Hit]:
        """Return the best hits for one part of an answer: certain ones, else doubtful ones, else near misses."""
        candidates = distinct_spellings(spellings)
        hits: list[Hit] = []
        for expected in candidates:
            hits += self._veto_denied(self._find_exact(expected))
        if not any(hit.accepted or hit.denied for hit in hits):
            for expected in candidates:
                hits += self._veto_denied(self._find_variants(expected))

        best_rank = max((hit.rank for hit in hits), default=None)
        best_by_start = {hit.start: hit for hit in hits if hit.rank == best_rank}
        return list(best_by_start.values())

    def may_contain(self, spellings: tuple[str, ...]) -> bool:
        """Return whether the text may contain the answer.

        This quick test rules out most documents for an answer in words.
        """
        fragments = prefilter_fragments(spellings)
        return not fragments or any(fragment in self._text for fragment in fragments)

    def _veto_denied(self, hits: Iterator[Hit]) -> Iterator[Hit]:
        """Yield the first `_MAX_HITS` hits. Veto each that is denied, or whose marks make it a different word."""
        for hit in islice(hits, _MAX_HITS):
            if hit.accepted and is_denied(self._text, hit.start, hit.end, self._question.lower()):
                doubt = f'mentions "{hit.spelling}" only to deny it'
                yield hit._replace(accepted=False, vetoed=True, denied=True, doubt=doubt)
            elif hit.accepted and self._has_other_marks(hit):
                doubt = f'contains "{hit.spelling}" with different diacritics, which makes it another word'
                yield hit._replace(accepted=False, vetoed=True, denied=True, doubt=doubt)
            elif hit.accepted and self._has_other_sign(hit):
                doubt = f'has the letters of "{hit.spelling}" with a different sign, which makes it another word'
                yield hit._replace(accepted=False, vetoed=True, denied=True, doubt=doubt)
            else:
                yield hit

    def _has_other_sign(self, hit: Hit) -> bool:
        return has_other_sign(hit.spelling, self.response.original, *self.response.folded.span(hit.start, hit.end))

    def _has_other_marks(self, hit: Hit) -> bool:
        original = self.response.original
        given = original[slice(*self.response.folded.span(hit.start, hit.end))]
        return has_other_marks(hit.spelling, given, self._question, original)

    def _find_exact(self, expected: PreparedSpelling) -> Iterator[Hit]:
        """Find the answer itself: dates and numbers by their value, and anything else by its text."""
        if expected.dates:
            for date in expected.dates:
                yield from self._find_date(expected.written, date)
        elif any(not token.word for token in expected.tokens):
            yield from self._find_tokens(expected)
        else:
            yield from self._find_text(expected)

    def _find_text(self, expected: PreparedSpelling) -> Iterator[Hit]:
        text = self._text
        # A final sign can be spelled in several ways, so `_has_other_sign` checks it.
        words = expected.folded.rstrip("+- ") if sign_of(expected.written) else expected.folded
        start = text.find(words)
        while start >= 0:
            end = start + len(words)
            if not is_inside_word(text, start) and not is_inside_word(text, end):
                hit = Hit(start, end, expected.written)
                if self._is_ordinary_word(expected, hit):
                    hit = hit._replace(
                        score=0, accepted=False, vetoed=True, doubt=f'does not contain "{expected.written}"'
                    )
                yield hit
            start = text.find(words, end)

    def _is_ordinary_word(self, expected: PreparedSpelling, hit: Hit) -> bool:
        """Return whether the hit is a word like "us" in a sentence, where the name "US" is expected."""
        if expected.folded not in _ORDINARY_WORDS or not expected.written[0].isupper():
            return False
        start, end = self.response.folded.span(hit.start, hit.end)
        written = self.response.original[start:end]
        is_whole_response = written == self.response.original.strip(" .")
        return written.islower() and not is_whole_response

    def _find_date(self, spelling: str, expected: Date) -> Iterator[Hit]:
        for given in self.response.dates:
            if given.month == expected.month and expected.day in (None, given.day):
                yield self._compare_years(spelling, expected, given)

    def _compare_years(self, spelling: str, expected: Date, given: Date) -> Hit:
        """Return the hit for a date that has the expected month and day."""
        hit = Hit(given.start, given.end, spelling)
        if expected.year is None or given.year == expected.year:
            if given.ambiguous != expected.ambiguous:
                return hit._replace(doubt="gives the date in a form that may have day and month swapped")
            return hit
        if given.year is None and expected.day:
            year = str(expected.year)
            if year in self._question or year in self._text:
                return hit
            return hit._replace(score=90.0, doubt="gives the day but not the year")
        doubt = "gives the right day or month, but not the right year"
        return hit._replace(score=80.0, accepted=False, vetoed=True, near_miss=True, doubt=doubt)

    def _find_tokens(self, expected: PreparedSpelling) -> Iterator[Hit]:
        """Find the answer's tokens in a row."""
        tokens = self.response.tokens
        size = len(expected.tokens)
        first = expected.tokens[0]
        is_lone_number = size == 1 and not first.word
        for index, token in enumerate(tokens):
            if token.word[:3] != first.word[:3]:
                continue
            window = tokens[index : index + size]
            if len(window) < size or not all(map(_is_same_token, expected.tokens, window)):
                continue
            if is_lone_number:
                if self.response.is_quantity(token):
                    yield equal_number_hit(expected.written, first, token, self.response)
                continue
            hit = Hit(token.start, window[-1].end, expected.written)
            if size > 1 and first.word:  # it may end on a version, as "Python 3.10" does
                hit = veto_other_version(hit, expected.tokens[-1], window[-1], self._question)
            yield hit

    def _find_variants(self, expected: PreparedSpelling) -> Iterator[Hit]:
        """Find the answer written in another way."""
        if expected.folded in _ORDINARY_WORDS:
            yield from self._find_dotted(expected)
            return
        if expected.dates or not expected.tokens:
            return
        if _is_name(expected):
            if self._may_contain_name(expected):
                yield from self._find_tokens(expected)
                yield from name_variants(expected, self.response, self._question, self._name_threshold)
        elif all(token.word for token in expected.tokens[1:]):
            yield from find_amount(expected, self.response)

    def _find_dotted(self, expected: PreparedSpelling) -> Iterator[Hit]:
        """Find "U.S." for "US", but not the ordinary word "us"."""
        for hit in name_variants(expected, self.response, question="", threshold=100):
            if hit.end - hit.start > len(expected.folded):
                yield hit

    def _may_contain_name(self, expected: PreparedSpelling) -> bool:
        """Return whether the text may contain the name.

        This quick test saves comparing most wrong responses word by word.
        """
        words = [token.word for token in expected.tokens]
        if all(map(has_chinese, words)):
            return 2 * sum(word in self._text for word in words) >= len(words)
        if len(expected.folded) < 6 or not all(word.isascii() and word.isalpha() for word in words):
            return True
        if any(word.removesuffix("s") in self._text for word in words if len(word) > 2):
            return True
        if len(words) > 1:
            initials = "".join(word[0] for word in words[:2]).upper()
            if initials in self.response.original or ".".join(initials) in self.response.original:
                return True
        return fuzz.partial_ratio(expected.folded, self._text, score_cutoff=60) > 0
