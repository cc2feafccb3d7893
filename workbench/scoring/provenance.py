"""Relating documents to an answer: whether they contain the right one, and where a wrong one came from."""

import re
from collections.abc import Sequence
from dataclasses import replace
from functools import lru_cache

from workbench.records import Answer, Diagnostic, Document, Sample
from workbench.scoring.matching.finding import contains_parts
from workbench.scoring.matching.normalise import fold
from workbench.scoring.words import content_words, is_long

_MAX_RESPONSE_LENGTH = 600  # characters; a response's answer comes early
_MAX_TERMS = 30
_MOST_EXTRA_TERMS = 3
_MIN_WORD_RECALL = 0.6
# A number, a run of capitalised words, or (overlapping) any three Chinese characters
_TERM = re.compile(r"\d+(?:[.,]\d+)*|[A-Z][^\W\d_]{2,}(?: [A-Z][^\W\d_]+)*|(?=([\u3400-\u9fff]{3}))")
_CITATION = re.compile(r"(?i)(?:documents?|passages?|sources?|文档) ?#?\d+|\[\d+\]")
# These words are capitalised because they start a sentence. They are not names.
_SENTENCE_OPENER_LIST = """the this that there these they according based however answer question document documents
from for and but yes sure note please also while although therefore unfortunately his her its she"""
_SENTENCE_OPENERS = frozenset(_SENTENCE_OPENER_LIST.split())
_CHINESE_LEAD_IN = re.compile(r"(?:^|(?<=[，。]))(?:[根依]?据|基于|按照)[^，,。]{1,12}[，,]|答案[是为：:]")
_NEEDS_FOLDING = re.compile(r"[^\x00-\x7f\u3400-\u9fff]")
_YES_NO_OR_LETTER = re.compile(r"(?i:yes|no|true|false)\.?|[A-J]|是|否")


def _traceable_terms(response: str, question: str) -> list[str]:
    """Return the response's names and numbers, folded, apart from those that the question gives."""
    folded_question = fold(question)
    opening = _CITATION.sub("", response[:_MAX_RESPONSE_LENGTH])
    terms = []
    for match in _TERM.finditer(opening):
        term = fold(match[0] or match[1])
        words = [word for word in term.split() if word not in _SENTENCE_OPENERS]
        if any(word not in folded_question for word in words):
            terms.append(" ".join(words))
    return list(dict.fromkeys(terms))[:_MAX_TERMS]


@lru_cache(maxsize=4096)
def _fold_character(character: str) -> str:
    return " " if character.isspace() else fold(character)


def _fold_quickly(text: str) -> str:
    """Fold only the characters that need it, which is several times quicker than `fold`."""
    lowered = text.lower()
    if lowered.isascii():
        return lowered
    return _NEEDS_FOLDING.sub(lambda match: _fold_character(match[0]), lowered)


def _terms_in(text: str, terms: list[str]) -> set[str]:
    """Return the terms that folded `text` has. A number does not count inside a longer one."""
    present = set()
    for term in terms:
        if term not in text:
            continue
        if not term[0].isdigit() or re.search(rf"(?<![\d.,]){re.escape(term)}(?![.,]?\d)", text):
            present.add(term)
    return present


def _is_noise(document: Document, answer: Answer) -> bool:
    if document.role == "unknown":
        return not any(contains_parts(document.text, answer))
    return document.role == "noise"


def source_of_wrong_answer(sample: Sample, response: str, documents: Sequence[Document]) -> Diagnostic | None:
    """Return the kind of document that a wrong response took its names and numbers from, if any."""
    terms = _traceable_terms(response, sample.question)
    if not terms:
        return None

    if not sample.fake_answer:  # an import may have false documents, and not say which answer was planted
        for document in documents:
            if document.role == "false" and _terms_in(fold(document.text), terms):
                return Diagnostic.FALSE_ANSWER

    in_noise: set[str] = set()
    in_relevant: set[str] = set()
    for document in documents:
        present = _terms_in(_fold_quickly(document.text), terms)
        if not present:
            continue
        if _is_noise(document, sample.answer):
            in_noise |= present
        else:
            in_relevant |= present
    if in_noise - in_relevant:
        return Diagnostic.FROM_NOISE
    if in_relevant:
        return Diagnostic.FROM_RELEVANT
    return None


@lru_cache(maxsize=4096)
def _stems_of(text: str) -> frozenset[str]:
    return frozenset(content_words(fold(text)))


def _word_recall(text: str, spelling: str, question: str) -> float:
    """Return the share of the spelling's words that the text has, apart from those that the question gives."""
    stems = set(content_words(fold(spelling)))
    beyond_question = stems - set(content_words(fold(question)))
    key_stems = beyond_question or stems
    return len(key_stems & _stems_of(text)) / (len(key_stems) or 1)


def _contains_part(text: str, part: tuple[str, ...], question: str) -> bool:
    if all(map(is_long, part)):
        return any(_word_recall(text, spelling, question) >= _MIN_WORD_RECALL for spelling in part)
    return contains_parts(text, (part,))[0]


def parts_in(text: str, sample: Sample) -> list[bool]:
    """Return whether the text contains each part of the answer. For a sentence, most of its words are enough."""
    return [_contains_part(text, part, sample.question) for part in sample.answer]


def can_stand_in_a_text(answer: Answer) -> bool:
    """Return whether a document can be searched for this answer. That is not so for a yes, a no or an option letter."""
    if not answer:
        return False
    first_spelling = answer[0][0]
    return not _YES_NO_OR_LETTER.fullmatch(first_spelling.strip())


def contains_answer(documents: Sequence[str], sample: Sample) -> bool | None:
    """Return whether the documents together contain every part of the answer, or None if it cannot be searched for."""
    if not can_stand_in_a_text(sample.answer):
        return None
    if not documents:
        return False
    by_document = [parts_in(text, sample) for text in documents]
    by_part = zip(*by_document, strict=True)
    return all(any(in_each_document) for in_each_document in by_part)


def took_conflicting_answer(sample: Sample, response: str, documents: Sequence[Document]) -> bool:
    """Return whether a wrong answer comes from a document that fits the question as well as the right one does."""
    terms = _traceable_terms(response, sample.question)
    asked = _stems_of(sample.question)
    missed = tuple(part for part in sample.answer if not _contains_part(response, part, sample.question))
    lacking = replace(sample, answer=missed or sample.answer)
    right = [document.text for document in documents if any(parts_in(document.text, lacking))]
    if not right:
        return False
    topic = max((asked & _stems_of(text) for text in right), key=len)
    in_right = set[str]().union(*(_terms_in(_fold_quickly(text), terms) for text in right))
    rivals = [
        document.text for document in documents if document.text not in right and topic <= _stems_of(document.text)
    ]
    return any(_terms_in(_fold_quickly(text), terms) - in_right for text in rivals)


def _own_content(response: str, question: str) -> set[str]:
    """Return what a response adds to its question: its names and numbers if it has any, and otherwise its words."""
    response = _CHINESE_LEAD_IN.sub(" ", response)
    terms = {word for term in _traceable_terms(response, question) for word in term.split()}
    words = terms or content_words(fold(_CITATION.sub("", response[:_MAX_RESPONSE_LENGTH])))
    return set(words) - _SENTENCE_OPENERS - _stems_of(question) - set(fold(question).split())


def gives_same_answer(question: str, first: str, second: str) -> bool:
    """Return whether two responses give the same answer: one adds to the question only what the other adds too."""
    smaller, larger = sorted((_own_content(first, question), _own_content(second, question)), key=len)
    if not smaller:
        return content_words(fold(first)) == content_words(fold(second)) and fold(first)[:3] == fold(second)[:3]
    return smaller <= larger and (len(larger) <= _MOST_EXTRA_TERMS + len(smaller) or not "".join(smaller).isascii())


def documents_drawn_on(sample: Sample, response: str, documents: Sequence[Document]) -> list[int]:
    """Return the indexes of the documents that have the most of what a wrong response adds to the expected answer."""
    known = " ".join([sample.conversation, *(spelling for part in sample.answer for spelling in part)])
    if terms := _traceable_terms(response, known):
        counts = [len(_terms_in(_fold_quickly(document.text), terms)) for document in documents]
    else:
        stems = _stems_of(response[:_MAX_RESPONSE_LENGTH]) - _stems_of(known)
        counts = [len(stems & _stems_of(document.text)) for document in documents]
        counts = [count if 2 * count > len(stems) else 0 for count in counts]
    return [index for index, count in enumerate(counts) if count and count == max(counts)]
