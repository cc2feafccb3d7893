"""Splitting text into sentences and tokens, the same way every time and with no download."""

import re

from workbench.records import Span

_PUNCTUATION = ")\";}]*:@'({["
_END_MARK = re.compile(rf"[.?!](?=[\s{re.escape(_PUNCTUATION)}])")
_NEXT_CHARACTER = re.compile(r"\s*(\S)")
_NUMBER = re.compile(r"-?[.,]?\d[\d,.-]*")
_ABBREVIATIONS = frozenset(
    re.findall(r"\S+", "mr mrs ms dr prof sr jr st vs inc ltd co corp u.s u.k u.s.a a.m p.m ph.d d.c")
)
# The first half of a word that counts as two tokens, like "cannot" and "gonna"
_FUSED_WORD = re.compile(r"\b(can(?=not\b)|gim(?=me\b)|gon(?=na\b)|got(?=ta\b)|lem(?=me\b)|wan(?=na\b))", re.IGNORECASE)
_SEPARATOR = re.compile(r"""\s+|--|\.{2,}|[:,](?!\d)|[`;@#$%&?!*()\[\]{}<>"«»“”‘’„]""")
# An ending that counts as a token of its own
_CLITIC = re.compile(r"(?<=[^'])(?:'s|'m|'d|'ll|'re|'ve|n't|'S|'M|'D|'LL|'RE|'VE|N'T)$")


def _word_before(text: str, end: int) -> str:
    start = end
    while start and not text[start - 1].isspace() and text[start - 1] not in _PUNCTUATION:
        start -= 1
    return text[start:end]


def _period_ends_sentence(text: str, index: int) -> bool:
    """Return whether the period at `index` ends a sentence, and not an ellipsis, abbreviation, initial or number."""
    word = _word_before(text, index)
    if word.endswith(".") or word.lower() in _ABBREVIATIONS:
        return False
    following = _NEXT_CHARACTER.match(text, index + 1)
    next_character = following[1] if following else " "
    sentence_continues = next_character.islower() or next_character in ";:,.!?"
    if len(word) == 1 and word.isalpha():
        is_initial = word.isupper() and next_character.isupper()
        return not sentence_continues and not is_initial
    return not (sentence_continues and _NUMBER.fullmatch(word))


def count_sentences(text: str) -> int:
    text = text.rstrip()
    end_of_last_sentence = len(text.rstrip("\"')]}"))
    count = 1
    for mark in _END_MARK.finditer(text):
        if mark.end() >= end_of_last_sentence:
            break
        if mark[0] != "." or _period_ends_sentence(text, mark.start()):
            count += 1
    return count


def _split_off_clitic(text: str, start: int, end: int) -> list[Span]:
    clitic = _CLITIC.search(text[start:end].rstrip(".'"))
    if clitic is None:
        return [(start, end)]
    middle = start + clitic.start()
    return [(start, middle), (middle, end)]


def _token_spans(text: str) -> list[Span]:
    gaps = [separator.span() for separator in _SEPARATOR.finditer(text)]
    gaps += [(half.end(), half.end()) for half in _FUSED_WORD.finditer(text)]
    gaps.append((len(text), len(text)))
    spans = []
    start = 0
    for gap_start, gap_end in sorted(gaps):
        spans += _split_off_clitic(text, start, gap_start)
        start = gap_end
    return spans


def capital_tokens(text: str) -> list[Span]:
    """Return the spans of the tokens that are all in capitals."""
    return [(start, end) for start, end in _token_spans(text) if text[start:end].isupper()]
