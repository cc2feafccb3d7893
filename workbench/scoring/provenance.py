"""What documents have to do with an answer: whether they hold the right one, and where a wrong one came from."""

import re
from collections.abc import Sequence
from functools import lru_cache

from workbench.records import Answer, Diagnostic, Document, Sample
from workbench.scoring.features import content_words, is_long
from workbench.scoring.matching.finding import holds
from workbench.scoring.matching.normalise import fold

_LONGEST = 600  # characters of the response; its answer comes early
_TERM = re.compile(r"\d+(?:[.,]\d+)*|[A-Z][^\W\d_]{2,}(?: [A-Z][^\W\d_]+)*|(?=([\u3400-\u9fff]{3}))")
_CITATION = re.compile(r"(?i)(?:documents?|passages?|sources?|文档) ?#?\d+|\[\d+\]")
_NO_NAMES = """the this that there these they according based however answer question document documents from for and
but yes sure note please also while although therefore unfortunately his her its she"""
_OPENERS = frozenset(_NO_NAMES.split())
_ENOUGH_WORDS = 0.6
_NOT_ASCII = re.compile(r"[^\x00-\x7f\u3400-\u9fff]")


def _terms(answer: str, question: str) -> list[str]:
    asked, terms = fold(question), []
    for hit in _TERM.finditer(_CITATION.sub("", answer[:_LONGEST])):
        words = [word for word in fold(hit[0] or hit[1]).split() if word not in _OPENERS]
        if words and not all(word in asked for word in words):
            terms.append(" ".join(words))
    return list(dict.fromkeys(terms))[:30]


@lru_cache(maxsize=4096)
def _folded(character: str) -> str:
    return " " if character.isspace() else fold(character)


def _has(text: str, term: str) -> bool:
    return term in text and (
        not term[0].isdigit() or bool(re.search(rf"(?<![\d.,]){re.escape(term)}(?![.,]?\d)", text))
    )


def source_of(sample: Sample, answer: str, documents: Sequence[Document]) -> Diagnostic | None:
    terms = _terms(answer, sample.question)
    if not terms:
        return None
    in_noise: set[str] = set()
    in_relevant: set[str] = set()
    if not sample.fake_answer and any(
        one.role == "false" and any(_has(fold(one.text), term) for term in terms) for one in documents
    ):
        return Diagnostic.FALSE_ANSWER  # an import that does not say which answer was planted
    for document in documents:
        text = document.text.lower()
        if not text.isascii():  # folding only the characters that need it is several times quicker
            text = _NOT_ASCII.sub(lambda run: _folded(run[0]), text)
        if found := [term for term in terms if _has(text, term)]:
            noise = document.role == "noise" or (
                document.role == "unknown" and not any(holds(document.text, sample.answer))
            )
            (in_noise if noise else in_relevant).update(found)
    if in_noise - in_relevant:
        return Diagnostic.FROM_NOISE
    return Diagnostic.FROM_RELEVANT if in_relevant else None


def share_of_words(text: str, spelling: str, question: str) -> float:
    """How many of a sentence's own words, those that the question lacks, the text has."""
    wanted = set(content_words(fold(spelling)))
    wanted = wanted - set(content_words(fold(question))) or wanted
    return len(wanted & _words_of(text)) / (len(wanted) or 1)


@lru_cache(maxsize=4096)
def _words_of(text: str) -> frozenset[str]:
    return frozenset(content_words(fold(text)))


def parts_in(text: str, sample: Sample) -> list[bool]:
    """For each part of the answer, whether the text holds it. A sentence is held by most of its words."""
    return [
        any(share_of_words(text, one, sample.question) >= _ENOUGH_WORDS for one in part)
        if all(map(is_long, part))
        else holds(text, (part,))[0]
        for part in sample.answer
    ]


def can_stand_in_a_text(answer: Answer) -> bool:
    """A yes, a no or a choice's letter cannot."""
    return bool(answer) and not re.fullmatch(r"(?i:yes|no|true|false)\.?|[A-J]|是|否", answer[0][0].strip())


def contains_answer(documents: Sequence[str], sample: Sample) -> bool | None:
    """Whether the documents, between them, hold the answer. None where that cannot be told."""
    if not can_stand_in_a_text(sample.answer):
        return None
    return bool(documents) and all(map(any, zip(*(parts_in(text, sample) for text in documents), strict=True)))
