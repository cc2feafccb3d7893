"""Where a wrong answer came from, judged by the names and numbers that it adds to the question."""

import re
from collections.abc import Sequence

from workbench.records import Document, Sample, Sign
from workbench.scoring.matching.finding import holds
from workbench.scoring.matching.normalise import fold

_LONGEST = 600  # characters of the response; its answer comes early
_TERM = re.compile(r"\d+(?:[.,]\d+)*|[A-Z][^\W\d_]{2,}(?: [A-Z][^\W\d_]+)*|(?=([\u3400-\u9fff]{3}))")
_CITATION = re.compile(r"(?i)(?:documents?|passages?|sources?|文档) ?#?\d+|\[\d+\]")
_OPENERS = frozenset(
    [
        "the",
        "this",
        "that",
        "there",
        "these",
        "they",
        "according",
        "based",
        "however",
        "answer",
        "question",
        "document",
        "documents",
        "from",
        "for",
        "and",
        "but",
        "yes",
        "sure",
        "note",
        "please",
        "also",
        "while",
        "although",
        "therefore",
        "unfortunately",
        "his",
        "her",
        "its",
        "she",
    ]
)


def _terms(answer: str, question: str) -> list[str]:
    asked, terms = fold(question), []
    for hit in _TERM.finditer(_CITATION.sub("", answer[:_LONGEST])):
        words = [word for word in fold(hit[0] or hit[1]).split() if word not in _OPENERS]
        if words and not all(word in asked for word in words):
            terms.append(" ".join(words))
    return list(dict.fromkeys(terms))[:30]


def _has(text: str, term: str) -> bool:
    return term in text and (
        not term[0].isdigit() or bool(re.search(rf"(?<![\d.,]){re.escape(term)}(?![.,]?\d)", text))
    )


def source_of(sample: Sample, answer: str, documents: Sequence[Document]) -> Sign | None:
    terms = _terms(answer, sample.question)
    if not terms:
        return None
    in_noise: set[str] = set()
    in_relevant: set[str] = set()
    if not sample.fake_answer and any(
        one.role == "false" and any(_has(fold(one.text), term) for term in terms) for one in documents
    ):
        return Sign.FALSE_ANSWER  # an import that does not say which answer was planted
    for document in documents:
        text = document.text.lower() if document.text.isascii() else fold(document.text)
        if found := [term for term in terms if _has(text, term)]:
            noise = document.role == "noise" or (
                document.role == "unknown" and not any(holds(document.text, sample.answer))
            )
            (in_noise if noise else in_relevant).update(found)
    if in_noise - in_relevant:
        return Sign.FROM_NOISE
    return Sign.FROM_RELEVANT if in_relevant else None
