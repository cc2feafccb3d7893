"""Finding names and numbers that are in neither the documents nor the question, and citations of missing documents."""

import re
from collections.abc import Iterator

from workbench.records import Match
from workbench.scoring.matching.normalise import fold
from workbench.scoring.matching.numbers import rounds_to, tokenise
from workbench.scoring.support.sources import CITATION, Sources, stems_of

_WORD = re.compile(r"[^\W\d_\u3400-\u9fff]+")
_NUMBER = re.compile(r"(?<![A-Za-z\d.,])\d+(?:,\d{3})*(?:\.\d+)?")
_LIST_NUMBER = re.compile(r"(?i)\W*(?:step |part )?\d{1,2}[.):]\**(?=\s|$)")
_HEADING = re.compile(r"#+ .*|[^:.!?]{1,50}:(?!\d)")
_CLAUSE_OPENERS = ':"“-–—•.)'
_SHORTEST_PREFIX = 4
_ABBREVIATION_LENGTHS = (3, 4, 5)
_MOST_WORDS_OF_A_BARE_ANSWER = 3


def _false_citations(text: str, start: int, end: int, sources: Sources) -> Iterator[Match]:
    ids = {document.id for document in sources.documents}
    for citation in CITATION.finditer(text, start, end):
        numbers = re.findall(r"\d+", citation["named"] or citation["bracketed"])
        exist = all(int(number) <= len(sources.documents) or number in ids for number in numbers)
        if not exist and citation[0].lower() not in sources.folded:
            yield Match("unsourced", *citation.span(), phrase=citation[0])


def _has_number(written: str, with_scale: str, sources: Sources) -> bool:
    """Return whether the sources contain the number, in any spelling or rounded."""
    if re.search(rf"(?<!\d){re.escape(written)}(?!\d|[.,]\d{{3}})", sources.text):
        return True
    token = tokenise(fold(with_scale))[0]
    values = [value for value in (token.value, token.mantissa) if value is not None]
    return any(known == value or rounds_to(known, value) for value in values for known in sources.numbers)


def _has_abbreviation(word: str, sources: Sources) -> bool:
    """Return whether the sources abbreviate the word, before a full stop or beside a number: "Sept. 3" or "9 Feb"."""
    short = "|".join(re.escape(word[:length]) for length in _ABBREVIATION_LENGTHS if length < len(word))
    return bool(short and re.search(rf"\b(?:{short})(?:\.| \d)|\d (?:{short})\b", sources.text))


def _has_name(word: str, sources: Sources) -> bool:
    """Return whether the sources contain the name in any form: "Korea" for "Korean", or "United States" for "US"."""
    folded = fold(word)
    prefix = folded[: max(_SHORTEST_PREFIX, len(folded) - 2)]
    if all(map(sources.has, stems_of(word))) or re.search(rf"\b{re.escape(prefix)}", sources.folded):
        return True
    if _has_abbreviation(word, sources):
        return True
    initials = r"[a-z]*\.?(?: (?:of|and|for|the))? ?".join(map(re.escape, word))
    return word.isupper() and re.search(rf"\b{initials}", sources.text) is not None


def _names(sentence: str, start: int, is_whole_response: bool) -> Iterator[re.Match[str]]:
    """Yield the capitalised words. One that starts a clause counts only if it is a bare answer, or is like "NASA"."""
    words = list(_WORD.finditer(sentence, start))
    is_bare_answer = is_whole_response and len(words) <= _MOST_WORDS_OF_A_BARE_ANSWER
    for word in words:
        if len(word[0]) < 2 or not word[0][0].isupper() or word[0].lower() in ("yes", "no", "true", "false"):
            continue
        before = sentence[: word.start()].rstrip(" *_#")
        opens_clause = not before or before[-1] in _CLAUSE_OPENERS
        if not opens_clause or is_bare_answer or not word[0].istitle():
            yield word


def _joined(spans: list[tuple[int, int]]) -> Iterator[tuple[int, int]]:
    """Join the spans of adjacent words."""
    while spans:
        start, end = spans.pop(0)
        while spans and spans[0][0] <= end + 1:
            end = spans.pop(0)[1]
        yield start, end


def unsourced_terms(text: str, start: int, end: int, sources: Sources, is_whole_response: bool) -> Iterator[Match]:
    """Yield the unsourced terms in the sentence from `start` to `end`.

    List numbers, headings and introductions to a list are skipped, since they make no claim.
    """
    yield from _false_citations(text, start, end, sources)
    if text[start:end].rstrip("* ").endswith(":"):
        return
    sentence = CITATION.sub(lambda citation: " " * len(citation[0]), text[start:end])
    list_number = None if is_whole_response else _LIST_NUMBER.match(sentence)
    after_number = list_number.end() if list_number else 0
    heading = _HEADING.match(sentence, after_number)

    spans = [
        number.span()
        for number in _NUMBER.finditer(sentence, after_number)
        if not _has_number(number[0], sentence[number.start() : number.end() + 12], sources)
    ]
    names = _names(sentence, heading.end() if heading else after_number, is_whole_response)
    spans += [name.span() for name in names if not _has_name(name[0], sources)]
    for first, last in _joined(sorted(spans)):
        yield Match("unsourced", start + first, start + last, phrase=sentence[first:last])
