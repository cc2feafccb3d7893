"""Deciding the role of each of a sample's documents.

A role needs evidence, and a missing answer alone is not evidence.
"""

import re
from collections.abc import Sequence

from workbench import scoring
from workbench.datasets.reading.fields.documents import ParsedDocument
from workbench.records import Answer, Role

_NAME_OR_NUMBER = re.compile(r".*\d.*|[^\Wa-z]\S*(?: (?:[^\Wa-z]\S*|of|the|de|van|von|and)){0,5}(?<![.。])")


def _holds(text: str, answer: Answer) -> bool:
    return bool(answer) and any(scoring.contains_parts(text, answer))


def _role_by_evidence(document: ParsedDocument, answer: Answer, wrong: Answer) -> Role:
    if document.role != "unknown":
        return document.role
    if _holds(document.answer or document.titled_text, answer):
        return "relevant"
    return "false" if _holds(document.answer or document.titled_text, wrong) else "unknown"


def _cannot_answer(text: str, question: str, answer: Answer, is_stated_elsewhere: bool) -> bool:
    """Return whether a document that lacks the answer's words also cannot contain a paraphrase of the answer.

    A name or a number cannot be paraphrased, if another document shows that the file copies its answers from the text.
    """
    stems = scoring.stems_of(text)
    spellings = [spelling for part in answer for spelling in part]
    if any(stems & (scoring.stems_of(spelling) - scoring.stems_of(question)) for spelling in spellings):
        return False
    has_no_paraphrase = all(len(part[0].split()) <= 6 and _NAME_OR_NUMBER.fullmatch(part[0]) for part in answer)
    return is_stated_elsewhere and (has_no_paraphrase or stems.isdisjoint(scoring.stems_of(question)))


def document_roles(documents: Sequence[ParsedDocument], question: str, answer: Answer, wrong: Answer) -> list[Role]:
    """Return each document's role, by the file's marks and then by its text. It is "unknown" without evidence."""
    searchable = answer if scoring.can_stand_in_a_text(answer) else ()
    roles = [_role_by_evidence(document, searchable, wrong) for document in documents]
    asked = scoring.stems_of(question) if documents[1:] else frozenset()
    relevant = [one for one, role in zip(documents, roles, strict=True) if role == "relevant"]
    is_stated = bool(searchable) and any(not asked or asked & scoring.stems_of(one.titled_text) for one in relevant)
    return [
        "noise" if role == "unknown" and _cannot_answer(document.titled_text, question, searchable, is_stated) else role
        for document, role in zip(documents, roles, strict=True)
    ]


def texts_by_own_answer(documents: Sequence[ParsedDocument], answers: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Group the documents by the expected answer that each gives, if they give different ones. All are then needed."""
    groups = {answer: tuple(one.titled_text for one in documents if one.answer == answer) for answer in answers}
    given = [answer.casefold() for answer, texts in groups.items() if texts]
    are_different = len(given) > 1 and not any(a != b and a in b for a in given for b in given)
    return groups if are_different else {}
