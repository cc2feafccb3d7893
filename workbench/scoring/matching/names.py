"""Matching other ways to write a name: misspelt, reordered, joined, lengthened or shortened."""

import re
from collections.abc import Iterable, Iterator
from typing import NamedTuple

from rapidfuzz import fuzz, process
from rapidfuzz.distance import OSA

from workbench.scoring.matching.hits import Hit
from workbench.scoring.matching.normalise import fold, has_chinese
from workbench.scoring.matching.numbers import Token
from workbench.scoring.matching.parsed_response import ParsedResponse
from workbench.scoring.matching.spellings import PreparedSpelling

_NEAR_MISS_SCORE = 75.0
_MAX_NAME_LENGTH = 120  # characters
_ROMAN_NUMERAL = re.compile(r"[ivxlc]+")
_DIGITS = re.compile("[0-9零一二三四五六七八九十]+")
# Words that say what kind of thing a name is, and so cannot stand for it.
GENERIC_WORDS = frozenset(
    re.findall(
        r"\w+",
        "university college institute school group inc corp corporation company co ltd limited llc holdings "
        "entertainment city county state states kingdom republic island islands river lake park stadium arena "
        "center centre hall hotel museum party club fc team united award awards prize bridge street station "
        "airport studios games systems technologies labs bank ocean sea valley bay north south east west new "
        "the of and jr sr pro max plus",
    )
)
# Capitalised words that may stand beside a surname without being another first name.
_TITLES = frozenset(["the", "mr", "ms", "mrs", "dr", "president", "professor", "coach", "ceo", "answer", "sir"])


class _Name(NamedTuple):
    """An expected name, in the forms that the comparisons need."""

    spelling: str
    words: list[str]
    with_spaces: str
    without_spaces: str
    is_alphabetic: bool


def _words_of(tokens: Iterable[Token]) -> list[str]:
    """Return each token's word, or the digits of its number."""
    return [token.word or str(token.value) for token in tokens]


def _as_name(expected: PreparedSpelling) -> _Name:
    words = _words_of(expected.tokens)
    return _Name(
        spelling=expected.written,
        words=words,
        with_spaces=" ".join(words),
        without_spaces="".join(words),
        is_alphabetic=all(word.isalpha() for word in words),
    )


def _is_typo(expected: str, given: str, is_whole_name: bool) -> bool:
    """Return whether `given` is a forgivable misspelling of one word, by optimal string alignment distance."""
    if expected[0].isdigit() or _ROMAN_NUMERAL.fullmatch(expected):
        return False
    if min(len(expected), len(given)) < 3:
        return False
    if expected[0] != given[0] and (is_whole_name or len(expected) < 6):
        return False
    # One letter turns Iceland into Ireland, so a word on its own must be long to be forgiven.
    if is_whole_name and max(len(expected), len(given)) < 8:
        return False
    max_edits = 2 if len(expected) >= 10 else 1
    return OSA.distance(expected, given) <= max_edits


def _is_misspelling(name: _Name, window: list[str]) -> bool:
    is_whole_name = len(name.words) == 1
    pairs = zip(name.words, window, strict=True)
    return all(expected == given or _is_typo(expected, given, is_whole_name) for expected, given in pairs)


def _spells_out_initials(name: _Name, window: list[str]) -> bool:
    """Return whether the window is like "Bram Roald Venn" for "B. R. Venn"."""
    if not name.is_alphabetic or len(window) != len(name.words):
        return False
    if len(name.words) < 3 or len(name.words[-1]) < 3:
        return False
    pairs = zip(name.words, window, strict=True)
    return all(expected == given or (expected == given[0] and len(given) > 2) for expected, given in pairs)


def _rearranged_hit(name: _Name, window: list[str], hit: Hit) -> Hit | None:
    """Return the hit if the window is the name reversed, or with a middle word added or left out."""
    if not name.is_alphabetic or len(name.words) < 2 or len(window) < 2:
        return None
    if len(name.words) == 2 and window == name.words[::-1]:
        return hit._replace(score=95.0)
    if window[0] != name.words[0] or window[-1] != name.words[-1]:
        return None
    without_initials = [word for word in name.words if len(word) > 1]
    if window == without_initials:
        return hit._replace(score=92.0)
    if len(name.words) == 2 and len(window) == 3 and window[1] not in ("and", "or"):
        return hit._replace(score=92.0, doubt=f'contains "{name.spelling}" with a word added')
    if len(name.words) == 3 and len(window) == 2 and name.spelling.istitle():
        return hit._replace(score=90.0, doubt=f'contains "{name.spelling}" with a word left out')
    return None


def _misspelt_hit(name: _Name, window: list[str], hit: Hit, threshold: float) -> Hit | None:
    """Return the hit if the window is a misspelling of the name, or a near miss."""
    if len(window) != len(name.words):
        return None
    score = round(fuzz.ratio(name.with_spaces, " ".join(window)), 1)
    if not _NEAR_MISS_SCORE <= score < 100:
        return None
    if score >= threshold and _is_misspelling(name, window):
        doubt = "" if score >= 92 else f'contains a variant spelling of "{name.spelling}"'
        return hit._replace(score=score, doubt=doubt)
    if name.is_alphabetic:
        return hit._replace(score=score, accepted=False, near_miss=True, doubt=f'nearly matches "{name.spelling}"')
    return None


def _compare_window(name: _Name, window: list[str], hit: Hit, threshold: float) -> Iterator[Hit]:
    """Yield the hits for one run of the response's words, whose span is that of `hit`."""
    if "".join(window) == name.without_spaces:
        yield hit
    elif _spells_out_initials(name, window):
        yield hit._replace(score=90.0, doubt=f'spells out the initials of "{name.spelling}"')
        return
    elif rearranged := _rearranged_hit(name, window, hit):
        yield rearranged
    if misspelt := _misspelt_hit(name, window, hit, threshold):
        yield misspelt


def _similar_window_starts(name: _Name, words: list[str]) -> set[int]:
    """Return the start indexes of the runs of words that resemble the name and have as many words as it has."""
    size = len(name.words)
    windows = [" ".join(words[index : index + size]) for index in range(len(words) - size + 1)]
    cutoff = _NEAR_MISS_SCORE - 1
    similar = process.extract(name.with_spaces, windows, scorer=fuzz.ratio, score_cutoff=cutoff, limit=None)
    return {index for _, _, index in similar}


def _find_in_windows(name: _Name, tokens: list[Token], threshold: float) -> Iterator[Hit]:
    """Slide a window over the response's words, from two words shorter than the name to two words longer."""
    words = _words_of(tokens)
    size = len(name.words)
    similar_starts = _similar_window_starts(name, words)
    for index, word in enumerate(words):
        may_start_name = (
            index in similar_starts
            or name.without_spaces.startswith(word)
            or word.startswith(name.words[0])
            or word == name.words[-1]
        )
        if not may_start_name:
            continue
        shortest = max(1, size - 2)
        longest = min(size + 2, len(words) - index)
        for length in range(shortest, longest + 1):
            if word[0] != name.without_spaces[0] and length != size:
                continue
            hit = Hit(tokens[index].start, tokens[index + length - 1].end, name.spelling)
            yield from _compare_window(name, words[index : index + length], hit, threshold)


def _short_form(name: _Name, question: str) -> str | None:
    """Return the one word that can stand for a proper name, such as a surname, unless the question gives it away."""
    is_capitalised = all(word[0].isupper() for word in name.spelling.split())
    if not (2 <= len(name.words) <= 4 and is_capitalised and name.is_alphabetic):
        return None
    distinctive = [word for word in name.words if word not in GENERIC_WORDS]
    if not distinctive:
        return None
    short_form = distinctive[-1]
    if len(short_form) < 3 or short_form in fold(question):
        return None
    is_between_generic_words = short_form != name.words[-1] and distinctive[0] != name.words[0]
    return None if is_between_generic_words else short_form


def _is_capitalised(token: Token, response: ParsedResponse) -> bool:
    return response.original[response.folded.offset(token.start)].isupper()


def _is_beside_another_name(name: _Name, index: int, response: ParsedResponse) -> bool:
    """Return whether the token at `index` is next to a capitalised word that is not part of the name."""
    token = response.tokens[index]
    for neighbour in response.tokens[max(0, index - 1) : index + 2]:
        gap = response.text[min(neighbour.end, token.end) : max(neighbour.start, token.start)]
        if not neighbour.word or gap != " ":
            continue
        if _is_capitalised(neighbour, response) and neighbour.word not in _TITLES and neighbour.word not in name.words:
            return True
    return False


def _find_short_form(name: _Name, response: ParsedResponse, question: str) -> Iterator[Hit]:
    """Find a surname or a team's name alone. It is vetoed if it comes with another first name."""
    short_form = _short_form(name, question)
    if short_form is None:
        return
    for index, token in enumerate(response.tokens):
        if token.word != short_form or not _is_capitalised(token, response):
            continue
        hit = Hit(token.start, token.end, name.spelling, score=85.0)
        if _is_beside_another_name(name, index, response):
            doubt = f'gives a different name that ends like "{name.spelling}"'
            yield hit._replace(accepted=False, vetoed=True, near_miss=True, doubt=doubt)
        else:
            yield hit._replace(doubt=f'gives only part of "{name.spelling}"')


def _find_acronym(spelling: str, response: ParsedResponse, question: str) -> Iterator[Hit]:
    """Find the name's initials in capitals, with or without dots, unless the question gives them away."""
    acronym = "".join(word[0] for word in spelling.split() if word not in ("of", "the", "and", "for"))
    if not re.fullmatch("[A-Z]{2,6}", acronym):
        return
    question_words = re.findall(r"\w+", question.lower().replace(".", ""))
    if acronym.lower() in question_words:
        return
    for form in (".".join(acronym) + ".", acronym):
        if form not in response.original:
            continue
        if match := re.search(rf"(?<![\w.]){re.escape(form.lower())}(?!\w)", response.text):
            yield Hit(match.start(), match.end(), spelling, score=90.0, doubt=f'gives the initials of "{spelling}"')


def _find_chinese_surname(spelling: str, text: str, question: str) -> Iterator[Hit]:
    """Find the surname alone of a transliterated name, whose parts are joined by "·"."""
    _, dot, surname = fold(spelling).rpartition("·")
    if not dot or len(surname) < 2 or surname in question:
        return
    start = text.find(surname)
    if start >= 0 and text[start - 1 : start] != "·":
        yield Hit(start, start + len(surname), spelling, score=85.0, doubt=f'gives only part of "{spelling}"')


def _find_chinese_variant(spelling: str, text: str, threshold: float) -> Iterator[Hit]:
    """Find the span that is most like the name. It is accepted only if it keeps the name's numbers."""
    name = fold(spelling)
    if len(name) < 4 or len(text) < len(name) - 1:
        return
    alignment = fuzz.partial_ratio_alignment(name, text, score_cutoff=_NEAR_MISS_SCORE)
    if not alignment:
        return
    hit = Hit(alignment.dest_start, alignment.dest_end, spelling, score=round(alignment.score, 1))
    with_margin = text[max(0, hit.start - 1) : hit.end + 1]
    keeps_numbers = set(_DIGITS.findall(name)) <= set(_DIGITS.findall(with_margin))
    # A character carries more than a letter, so the same threshold allows a little more.
    if alignment.score >= threshold - 5 and keeps_numbers:
        yield hit._replace(doubt=f'contains a variant spelling of "{spelling}"')
    else:
        yield hit._replace(accepted=False, near_miss=True, doubt=f'nearly matches "{spelling}"')


def name_variants(
    expected: PreparedSpelling, response: ParsedResponse, question: str, threshold: float
) -> Iterator[Hit]:
    """Find other ways to write a name. `threshold` is the lowest similarity, out of 100, to accept a misspelling."""
    spelling = expected.written
    if len(spelling) > _MAX_NAME_LENGTH:
        return
    if has_chinese(spelling):
        yield from _find_chinese_surname(spelling, response.text, question)
        yield from _find_chinese_variant(spelling, response.text, threshold)
        return
    name = _as_name(expected)
    yield from _find_in_windows(name, response.tokens, threshold)
    yield from _find_acronym(spelling, response, question)
    yield from _find_short_form(name, response, question)
