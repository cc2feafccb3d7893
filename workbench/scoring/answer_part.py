"""Finding the part of a response that is its answer. Only that part is compared with the expected answer.

In order of preference, it is a declared final answer, a conclusion, the clause that answers the question, or the whole
response.
"""

import re
from collections.abc import Iterator, Sequence
from enum import Enum, auto
from typing import NamedTuple

from workbench.records import Sample, Span
from workbench.scoring.matching.cues import sentences
from workbench.scoring.matching.normalise import fold
from workbench.scoring.words import WORD, analyse, content_words, is_sentence

_TAGGED = re.compile(r"(?i)<(answer|final[_ ]?answer|solution)>((?:(?!<\1>).){0,8000}?)(?:</\1>|\Z)", re.DOTALL)
_BOXED = re.compile(r"\\(?:boxed|fbox) ?\{((?:[^{}]|\{(?:[^{}]|\{[^{}]{0,200}\}){0,200}\}){1,400})\}")
_FINAL = r"(?:final|correct|right|best|short) (?:answer|guess)"
_LABEL = re.compile(
    rf"(?im)(?:^[ *_#>-]{{0,8}}|(?<=[.!?] )[*_]{{0,2}})(?:(?P<final>(?:my )?{_FINAL}|最终答案)|answer|答案)"
    r"[*_]{0,2}(?: ?[:：]|(?= *$))[ *_]*|^#### (?=[-$]?\d[\d,.]* *$)"
)
_PHRASE = re.compile(
    rf"(?i)\b(?:the|my|our) (?:(?P<final>{_FINAL})|answer)(?: to (?:the|your|this) question)?"
    r" (?:is|would be|must be|should be)\b(?! (?:not|based|in|provided|found|mentioned)\b):?[ *]*"
    r"|(?:正确|最终)?答案[是为]"
)
_SENTENCE_END = re.compile(r"""(?<![ .][A-Z])(?<!\b[A-Z][a-z])(?<!\be\.g)[.!?]["')*]{0,3}(?= [A-Z]|\s*$)|[。！？\n]""")
_CONCLUDES = re.compile(
    r"(?i)(?:^\W*|[,;] (?:and )?)(?:therefore|thus|hence|so(?! far| that)|in conclusion|in short|to conclude"
    r"|(?:that|which) (?:gives|leaves|makes)(?= \W?\d))\b|因此|所以|综上"
)
_RETRACTS = re.compile(
    r"(?i)(?:^|[.!?\n] ?|\bbut |\bno, )(?:wait\b|hold on|on (?:second thought|reflection)|correction:|scratch that"
    r"|i was wrong|my mistake|let me (?:re\w+|correct)|actually,? no\b)"
)
_CONDITION = re.compile(r"(?i)\b(?:if|unless|otherwise)\b[^.\n]*$")
_CLAUSE_BREAK = re.compile(r", (?:and|but|while|whereas|then|although) |; | (?:and|but) (?=(?:it|the|was|then)\b)")
_ASIDE = re.compile(
    r", (?:an?|the|who|whose|which|once|unlike)\b[^,.;]{0,60}\b(?:of|to|with|under|after|than) [^,.;]{1,40}[,.]"
)
_PREDICATE = re.compile(
    r"^who (?!is|was|are|were|has|had)(\w+)|\bhow many (\w+)|(?:\bwhen|\byear) (?:did|was|will) .* (\w+)\W*$"
)
_REFERS_BACK = re.compile(r"\b(?:he|she|they|his|her|their|its|also|role|with|both)\b|^\W*(?:it|this|that)\b")
_NAME = re.compile(r"[A-ZÀ-Þ][^\W\d_]+(?: (?:(?:van|von|de|da|of) )?[A-ZÀ-Þ][^\W\d_]+)*")
_NUMBER = re.compile(r"(?<![\w.,])\d+(?:[.,]\d+)*")
_YEAR = re.compile(r"1\d{3}|20\d\d")
_NEGATION = re.compile(r"(?i)\b(?:not|never|no|cannot)\b|n['’]t")
_LONGEST_DECLARATION = 600  # characters
_LONGEST_ENDING = 3000  # the number of final characters that are searched for a conclusion or an answering clause
_STEM_LENGTH = 5
_MOST_SENTENCES = 4
_SHORT_CLAUSE = 8  # content words


class Basis(Enum):
    """Why a part of the response counts as its answer."""

    WHOLE = auto()
    DECLARED = auto()
    CONCLUSION = auto()
    CLAUSE = auto()


class AnswerPart(NamedTuple):
    start: int
    end: int
    basis: Basis


def _stripped(text: str, start: int, end: int) -> Span:
    piece = text[start:end]
    return start + len(piece) - len(piece.lstrip()), start + len(piece.rstrip())


def _rest_of_paragraph(text: str, start: int) -> int:
    """Return the end of the paragraph, or of the next one if this one only introduces it."""
    position = _stripped(text, start, min(len(text), start + _LONGEST_DECLARATION))[0]
    end = text.find("\n\n", position)
    if end >= 0 and text[position:end].rstrip(" *").endswith(":"):
        return len(text)
    return len(text) if end < 0 else end


def _rest_of_sentence(text: str, start: int) -> int:
    if not text[start:].partition("\n")[0].strip():
        return _rest_of_paragraph(text, start)
    end = _SENTENCE_END.search(text, start + 1)
    return end.end() if end else len(text)


def _declarations(text: str, needs_final: bool) -> Iterator[list[Span]]:
    """Yield the spans that each way of declaring an answer finds, the most explicit way first."""
    lowered = text.lower()
    if "<" in text:
        yield [found.span(2) for found in _TAGGED.finditer(text)]
    if "box" in text:
        yield [found.span(1) for found in _BOXED.finditer(text)]
    if not any(word in lowered for word in ("answer", "guess", "答案", "####")):
        return
    labels = [found for found in _LABEL.finditer(text) if found["final"] or not needs_final][-20:]
    phrases = [found for found in _PHRASE.finditer(text) if not needs_final or "final" in found[0].lower()][-20:]
    phrases = [
        found
        for found in phrases
        if not (labels and _CONDITION.search(text, max(0, found.start() - 120), found.start()))
    ]
    spans = [(found.end(), _rest_of_paragraph(text, found.end())) for found in labels]
    spans += [(found.end(), _rest_of_sentence(text, found.end())) for found in phrases]
    yield sorted(spans)


def declared_answer(text: str, sample: Sample) -> AnswerPart | None:
    """Return the last answer that the response declares. For an answer in several parts, it spans all of them."""
    expected = [part[0] for part in sample.answer]
    has_several_parts = len(expected) > 1 or len(_NUMBER.findall(expected[0])) > 1
    for spans in _declarations(text, needs_final=any(map(is_sentence, expected)) or len(expected) > 1):
        filled = [
            _stripped(text, *span) for span in spans if WORD.search(text, *span) or text[slice(*span)].strip(" \n*.:")
        ]
        if not filled:
            continue
        start, end = filled[-1]
        is_box = text[max(0, start - 8) : start].rstrip().endswith("{")
        if has_several_parts and (is_box or len(expected) > 1):
            start = filled[0][0]
        if not _RETRACTS.search(text, end):
            return AnswerPart(start, end, Basis.DECLARED)
    return None


def _candidates(clause: str, spelling: str, question: str) -> list[re.Match[str]]:
    """Return the clause's numbers or names, whichever the expected answer is.

    Those that appear in the question or in the expected answer are left out.
    """
    known = set(WORD.findall(fold(f"{question} {spelling}")))
    if _NUMBER.match(spelling.lstrip("$€£")):
        is_year = bool(_YEAR.fullmatch(spelling))
        found = [one for one in _NUMBER.finditer(clause) if bool(_YEAR.fullmatch(one[0])) == is_year]
    elif _NAME.fullmatch(spelling):
        found = [one for one in _NAME.finditer(clause) if one.start() or " " in one[0]]
    else:
        return []
    return [one for one in found if known.isdisjoint(WORD.findall(fold(one[0]))) and content_words(fold(one[0]))]


def _clauses(text: str, spans: Sequence[Span]) -> Iterator[Span]:
    for start, end in spans:
        starts = [start, *(gap.end() for gap in _CLAUSE_BREAK.finditer(text, start, end))]
        yield from zip(starts, [*starts[1:], end], strict=True)


def _conclusion(text: str, spans: Sequence[Span], mentions: Sequence[Span], sample: Sample) -> Span | None:
    """Return the conclusion or the correction that follows the last mention, if it gives another answer."""
    last_mention = max(end for _, end in mentions)
    spelling = sample.answer[0][0]
    question = analyse(sample.question)
    if retraction := _RETRACTS.search(text, last_mention):
        rest = text[retraction.end() :]
        if _candidates(rest, spelling, sample.question):
            return retraction.end(), len(text)
    start, end = spans[-1]
    markers = list(_CONCLUDES.finditer(text[start:end]))
    if not markers or start + markers[-1].start() < last_mention:
        return None
    start += markers[-1].end()
    conclusion = text[start:end]
    stems = set(content_words(fold(conclusion)))
    is_on_topic = bool(stems & question.stems) or len(stems) <= 2
    is_word = not (_NUMBER.search(spelling) or _NAME.fullmatch(spelling)) or bool(
        analyse(spelling).stems & question.stems
    )
    offers_another = _candidates(conclusion, spelling, sample.question) or (
        is_word and 0 < len(stems - analyse(spelling).stems) <= 3
    )
    return (start, end) if is_on_topic and offers_another else None


def _predicate(question: str) -> str | None:
    """Return the stem of the word that an answer appears next to: the question's verb, or the thing it counts."""
    found = _PREDICATE.search(fold(question))
    words = content_words(found[found.lastindex or 0]) if found else []
    return words[0][:_STEM_LENGTH] if words else None


def _fills_the_gap(predicate: str, clause: str, candidate: re.Match[str]) -> bool:
    """Return whether the candidate is in the position of the answer, as in "designed by X" or "X designed"."""
    word = rf"\b{re.escape(predicate)}\w*"
    before = clause[: candidate.start()].lower()
    after = clause[candidate.end() :].lower()
    return bool(re.search(rf"{word}(?: \w+)? (?:by|in|on|is|was) $", before) or re.match(rf" +{word}", after))


def _has_own_object(predicate: str, folded: str) -> bool:
    return re.search(rf"\b{re.escape(predicate)}\w* (?:the|an?) \w+\W*$", folded) is not None


def _answering_clause(text: str, spans: Sequence[Span], mentions: Sequence[Span], sample: Sample) -> Span | None:
    """Return the clause that gives another answer, if the expected answer is only mentioned in passing."""
    predicate = _predicate(sample.question)
    if predicate is None or len(spans) > _MOST_SENTENCES:
        return None
    asked = analyse(sample.question).stems
    answering = None
    for start, end in _clauses(text, spans):
        clause = _ASIDE.sub(lambda aside: " " * len(aside[0]), text[start:end])
        folded = fold(clause)
        stems = set(content_words(folded))
        if any(start <= first < end and clause[first - start : last - start].strip() for first, last in mentions):
            is_in_passing = predicate not in folded and not _REFERS_BACK.search(folded) and len(stems) <= _SHORT_CLAUSE
            is_about_another_thing = (
                predicate in folded and len(stems & asked) == 1 < len(asked) and _has_own_object(predicate, folded)
            )
            if not is_about_another_thing and (not is_in_passing or len(stems & asked) > len(asked) / 2):
                return None
        elif not _NEGATION.search(clause) and (2 * len(stems & asked) >= len(asked) or len(stems) <= 3):
            candidates = _candidates(clause, sample.answer[0][0], sample.question)
            is_only_a_name = clause != text[start:end] and any(one[0] == clause.strip() for one in candidates)
            if is_only_a_name or any(_fills_the_gap(predicate, clause, candidate) for candidate in candidates):
                answering = (start, end)
    return answering


def other_answer(text: str, mentions: Sequence[Span], sample: Sample) -> AnswerPart | None:
    """Return the part that answers the question, if the response mentions a short expected answer only elsewhere."""
    offset = max(0, len(text.rstrip()) - _LONGEST_ENDING)
    spans = [(offset + start, offset + end) for start, end in sentences(text[offset:].lower())]
    spans = [span for span in spans if WORD.search(text, *span)]
    if not spans:
        return None
    if conclusion := _conclusion(text, spans, mentions, sample):
        return AnswerPart(*_stripped(text, *conclusion), Basis.CONCLUSION)
    clause = None if offset else _answering_clause(text, spans, mentions, sample)
    return AnswerPart(*_stripped(text, *clause), Basis.CLAUSE) if clause else None


def has_rival(clause: str, spelling: str, question: str) -> bool:
    """Return whether the clause has another number or name that could be the answer."""
    return bool(_candidates(f" {clause}", spelling, question))
