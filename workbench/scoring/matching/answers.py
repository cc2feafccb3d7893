"""Finding an expected answer in a response. Names may vary in spelling; numbers and dates may not in value."""

import re
from collections.abc import Iterator
from decimal import Decimal
from functools import cached_property

from rapidfuzz import fuzz

from workbench.scoring.matching.dates import Date, find_dates
from workbench.scoring.matching.denials import final_number, is_denied
from workbench.scoring.matching.measures import Measure, converts, measure_at
from workbench.scoring.matching.names import Hit, name_variants
from workbench.scoring.matching.normalise import Folded
from workbench.scoring.matching.numbers import Token, rounds_to, scale_asked, tokenise
from workbench.scoring.matching.packs import PACKS, languages_of
from workbench.scoring.matching.spellings import Wanted, clues_to, prepared, unmarked

_MOST_HITS = 50
_TO_DENY = "only to deny it"
_CITATION = re.compile(
    r"(?:\b(?:documents?|docs?|sources?|passages?|step|page|pp?\.) #?|\[\^?|【|文档)(?:\d\d?(?:, ?| and ))*$"
)
_NOT_A_COUNT = re.compile(r"one (?:of|another)\b|\w+ (?P<what>document|source|passage)s?\b|一[些般定直起样]")
_ORDINARY_WORDS = frozenset(
    ["us", "it", "who", "in", "or", "me", "am", "as", "at", "be", "so", "on", "is", "an", "may", "can"]
)
_GLUED = re.compile(r"\b(?:v|the|of|in|on|is|was)$")  # as in "v3", or where a space was lost
_GROUPED = re.compile(r"(?<![\d.,])(?<!\d )\d{1,3}(?:[ .]\d{3})+(?![.,]?\d)")
_LIST_MARKER = re.compile(r"(?m)^[0-9]{1,2}[.)](?![0-9])")


def _same_number(wanted: Token, found: Token) -> bool:
    bare = wanted.value == wanted.mantissa and not wanted.unit
    if found.value != wanted.value and not (bare and found.mantissa == wanted.value):
        return False
    return found.unit == wanted.unit or not wanted.unit or (not found.unit and wanted.unit not in "%‰")


def _same(wanted: Token, found: Token) -> bool:
    if not wanted.word:
        return _same_number(wanted, found)
    shorter, longer = sorted((wanted.word, found.word), key=len)
    return shorter == longer or (len(shorter) > 3 and longer in (shorter + "s", shorter + "es", shorter + "ism"))


class AnswerFinder:
    """Looks for answers in one response, reading it only as deeply as each answer needs."""

    def __init__(self, response: Folded, question: str = "", name_threshold: float = 85.0) -> None:
        self._response, self._text = response, response.text
        self._question, self._threshold = question, name_threshold

    @cached_property
    def tokens(self) -> list[Token]:
        return tokenise(self._text)

    @cached_property
    def dates(self) -> list[Date]:
        return list(find_dates(self._text))

    @cached_property
    def _list_markers(self) -> set[int]:
        starts = {marker.start() for marker in _LIST_MARKER.finditer(self._text)}
        return starts if len(starts) > 1 else set()

    def find(self, spellings: tuple[str, ...]) -> list[Hit]:
        """The best hits for one part of an answer: sure ones, else doubtful ones, else near misses."""
        plain = [one for spelling in spellings for one in unmarked(spelling)]
        wanted = list({w.date[:3] if w.date else w.text: w for w in map(prepared, plain[::-1]) if w.text}.values())
        hits = [hit for one in wanted for hit in self._checked(self._spelled_out(one))]
        if not any(hit.accepted or hit.doubt.endswith(_TO_DENY) for hit in hits):
            hits += [hit for one in wanted for hit in self._checked(self._variants(one))]
        best = max((hit.rank for hit in hits), default=None)
        return list({hit.start: hit for hit in hits if hit.rank == best}.values())

    def may_hold(self, spellings: tuple[str, ...]) -> bool:
        """A quick look, which rules out most documents for an answer of words: none of them starts alike there."""
        clues = clues_to(spellings)
        return not clues or any(clue in self._text for clue in clues)

    def _checked(self, hits: Iterator[Hit]) -> Iterator[Hit]:
        for _, hit in zip(range(_MOST_HITS), hits, strict=False):
            if hit.accepted and is_denied(self._text, hit.start, hit.end, self._question.lower()):
                yield hit._replace(accepted=False, vetoed=True, doubt=f'names "{hit.spelling}" {_TO_DENY}')
            else:
                yield hit

    def _spelled_out(self, wanted: Wanted) -> Iterator[Hit]:
        if wanted.date:
            for date in filter(None, (wanted.date, wanted.other_date)):
                yield from self._find_date(wanted, date)
        elif any(not token.word for token in wanted.tokens):
            yield from self._find_tokens(wanted, wanted.tokens)
        else:
            yield from self._find_text(wanted)

    def _find_text(self, wanted: Wanted) -> Iterator[Hit]:
        text, needle = self._text, wanted.text
        start = text.find(needle)
        while start >= 0:
            end = start + len(needle)
            written = self._response.original[slice(*self._response.span(start, end))]
            other_word = (
                needle in _ORDINARY_WORDS
                and wanted.spelling[0].isupper()
                and written.islower()
                and written != self._response.original.strip(" .")
            )
            if not (_joined(text, start) or _joined(text, end) or other_word):
                yield Hit(start, end, wanted.spelling)
            elif other_word and not (_joined(text, start) or _joined(text, end)):
                yield Hit(start, end, wanted.spelling, 0, False, f'lacks "{wanted.spelling}"', vetoed=True)
            start = text.find(needle, end)

    def _find_date(self, wanted: Wanted, date: Date) -> Iterator[Hit]:
        for found in self.dates:
            if found.month != date.month or date.day not in (None, found.day):
                continue
            hit = Hit(found.start, found.end, wanted.spelling)
            if date.year is None or found.year == date.year:
                yield hit._replace(doubt="the date can be read two ways") if found.ambiguous != date.ambiguous else hit
            elif found.year is None and date.day:
                implied = str(date.year) in self._question or str(date.year) in self._text
                yield hit if implied else hit._replace(score=90.0, doubt="gives the day but not the year")
            else:
                yield hit._replace(
                    accepted=False,
                    vetoed=True,
                    score=80.0,
                    near_miss=True,
                    doubt="near miss: the day fits, not the year",
                )

    def _find_tokens(self, wanted: Wanted, needle: tuple[Token, ...]) -> Iterator[Hit]:
        tokens, size = self.tokens, len(needle)
        first = needle[0]
        for index, token in enumerate(tokens):
            if token.word[:3] != first.word[:3]:
                continue
            window = tokens[index : index + size]
            if len(window) == size and all(map(_same, needle, window)):
                if size == 1 and not first.word and not self.is_quantity(token):
                    continue
                hit = Hit(token.start, window[-1].end, wanted.spelling)
                if size == 1 and not first.word:
                    hit = self._as_result(self._as_version(hit, first, token), token)
                yield self._as_version(hit, needle[-1], window[-1]) if size > 1 and first.word else hit

    def _with_thousands(self, token: Token, wanted: Decimal) -> Token:
        """ "1 250" is one number, and outside English so is "1.250"."""
        written = _GROUPED.match(self._text, token.start) if wanted >= 1000 else None
        if not written or Decimal(re.sub(r"\D", "", written[0])) != wanted:
            return token
        foreign = "." not in written[0] or any(
            set(self._text.split()) & PACKS[code].common for code in languages_of(self._text)[1:]
        )
        return token._replace(end=written.end(), value=wanted, mantissa=wanted) if foreign else token

    def _as_result(self, hit: Hit, found: Token) -> Hit:
        """A number on the way to a stated result is no answer."""
        place = final_number(self._text)
        final = next((one for one in self.tokens[-4:] if place is not None and one.start <= place < one.end), None)
        if (
            final
            and final.value
            and found.value
            and min(abs(final.value * scale / found.value - 1) for scale in (1, 100)) > 0.01
        ):
            return hit._replace(accepted=False, vetoed=True, doubt=f'ends on another result than "{hit.spelling}"')
        return hit

    def _as_version(self, hit: Hit, wanted: Token, found: Token) -> Hit:
        """3.1 is the number 3.10, but not the version."""
        spellings = str(wanted.mantissa), str(found.mantissa)
        differ = (
            spellings[0] != spellings[1] and all("." in one for one in spellings) and not (wanted.unit or found.unit)
        )
        if differ and wanted.mantissa == found.mantissa and re.search(r"(?i)version|release|\bwhich\b", self._question):
            return hit._replace(
                accepted=False, vetoed=True, near_miss=True, doubt=f'near miss: another version than "{hit.spelling}"'
            )
        return hit

    def is_quantity(self, token: Token) -> bool:
        """False for the 15 of "A15", a citation, a list marker and the pronoun "one"."""
        text, start = self._text, token.start
        if text[start].isdigit() and _joined(text, start) and not _GLUED.search(text[max(0, start - 5) : start]):
            return False
        before, after = text[max(0, start - 24) : start], text[token.end : token.end + 2]
        if _CITATION.search(before) and not re.search(
            r"(?:^|\bis |: |= )\[$|\bthe (?:document|source|passage) $", before
        ):
            return False
        if re.search(r"\d/$", before) or (re.match(r"[/.]\d", after) and token.end - start < 4):  # 1/5, and 1.2.3
            return False
        if text[start : token.end] == "second" and (
            before.endswith(("a ", "per ", "one ")) or "how many" in self._question.lower()
        ):
            return False
        other = _NOT_A_COUNT.match(text, start)
        return not ((other and (other["what"] or "\0") not in self._question.lower()) or start in self._list_markers)

    def _may_name(self, wanted: Wanted) -> bool:
        """A quick look that spares most wrong responses the reading word by word."""
        words = [token.word for token in wanted.tokens]
        if len(wanted.text) < 6 or not all(word.isascii() and word.isalpha() for word in words):
            return True
        shares_a_word = any(word.removesuffix("s") in self._text for word in words if len(word) > 2)
        initials = "".join(word[0] for word in words[:2])
        abbreviated = len(words) > 1 and any(
            form.upper() in self._response.original for form in (initials, ".".join(initials))
        )
        return shares_a_word or abbreviated or fuzz.partial_ratio(wanted.text, self._text, score_cutoff=60) > 0

    def _variants(self, wanted: Wanted) -> Iterator[Hit]:
        if wanted.text in _ORDINARY_WORDS:  # "US" is still "U.S."
            for hit in name_variants(wanted.spelling, wanted.tokens, self._response, self.tokens, "", 100):
                if hit.end - hit.start > len(wanted.text):
                    yield hit
            return
        if wanted.date or not wanted.tokens:
            return
        first, rest = wanted.tokens[0], wanted.tokens[1:]
        if first.word or (rest and (wanted.text[0] not in "0123456789$€£¥" or wanted.spelling.istitle())):
            if not self._may_name(wanted):
                return
            yield from self._find_tokens(wanted, wanted.tokens)
            yield from name_variants(
                wanted.spelling, wanted.tokens, self._response, self.tokens, self._question, self._threshold
            )
        elif all(token.word for token in rest):
            yield from self._find_amount(wanted, first, measure_at(wanted.text, first.end))

    def _find_amount(self, wanted: Wanted, number: Token, measure: Measure | None) -> Iterator[Hit]:
        """The number of "22.99 per month" without its words, or a number that rounds to the expected one."""
        assert number.value is not None
        # "1,384" in millions is 1.384 billion, where the question asks for millions.
        asked = (
            number.value.scaleb(scale_asked(self._question.lower()))
            if number.value == number.mantissa
            else number.value
        )
        is_rate = bool(number.unit or re.search(r" per |/", wanted.text))
        for token in self.tokens:
            if token.value is None:
                continue
            token = self._with_thousands(token, number.value)
            if measure and measure.name == "m" and self._text[token.end - 1] == "m" and token.mantissa is not None:
                token = token._replace(end=token.end - 1, value=token.mantissa)  # metres, and no millions
            assert token.value is not None
            wanted_value = asked if abs(token.value - asked) < abs(token.value - number.value) else number.value
            same = token.value == wanted_value or (asked != number.value and token.mantissa == number.value)
            hit, given = (
                Hit(token.start, token.end, wanted.spelling, score=90.0),
                measure and measure_at(self._text, token.end),
            )
            if measure and given and not is_rate and converts(token.value, given, number.value, measure):
                yield hit._replace(doubt=f'gives "{wanted.spelling}" converted to another unit')
                continue
            coarser = (
                wanted_value != wanted_value.to_integral()
                and len(token.value.as_tuple().digits) > 2
                and rounds_to(wanted_value, token.value)
            )
            if not (same or coarser or rounds_to(token.value, wanted_value)) or not self.is_quantity(token):
                continue
            other = (given and given != measure) or (number.unit and token.unit and number.unit != token.unit)
            if other or not _same_number(number, token._replace(value=number.value)):
                yield hit._replace(
                    accepted=False,
                    vetoed=bool(other),
                    near_miss=True,
                    doubt=f'near miss: "{wanted.spelling}" in another unit',
                )
            elif coarser and not same:
                yield hit._replace(doubt=f'gives "{wanted.spelling}" rounded')
            elif not same:
                plain = wanted_value.as_tuple().exponent == 0 and not number.unit  # 70.5 people are not 70
                yield hit._replace(
                    accepted=not plain,
                    near_miss=plain,
                    doubt=f'{"near miss: " if plain else ""}rounds to "{wanted.spelling}"',
                )
            elif (measure and given == measure) or len(wanted.tokens) == 1:
                yield self._as_result(
                    self._as_version(Hit(token.start, token.end, wanted.spelling), number, token), token
                )
            else:
                yield hit._replace(doubt=f'gives only the number of "{wanted.spelling}"')


def _joined(text: str, index: int) -> bool:
    """Whether `index` falls inside a word. Chinese has no spaces, so never there."""
    pair = text[index - 1 : index + 1] if index else ""
    return len(pair) == 2 and pair.isalnum() and max(pair) < "\u3000"
