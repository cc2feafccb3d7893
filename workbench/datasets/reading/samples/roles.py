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


def _closeness(text: str, asked: frozenset[str]) -> int:
    """Return the largest number of the question's words in one sentence of the text."""
    return max((len(asked & scoring.stems_of(sentence)) for sentence in scoring.sentences_of(text)), default=0)


def _cannot_answer(text: str, question: str, answer: Answer, closeness_of_answer: int) -> bool:
    """Return whether a document that lacks the answer's words also cannot contain a paraphrase of the answer.

    `closeness_of_answer` is that of the documents that do state the answer. A sentence that is as close to the question
    may give a name or a number in another form, such as "1 TB" for "1,000 GB".
    """
    stems = scoring.stems_of(text)
    spellings = [spelling for part in answer for spelling in part]
    if any(stems & (scoring.stems_of(spelling) - scoring.stems_of(question)) for spelling in spellings):
        return False
    is_name_or_number = all(len(part[0].split()) <= 6 and _NAME_OR_NUMBER.fullmatch(part[0]) for part in answer)
    return _closeness(text, scoring.stems_of(question)) < (closeness_of_answer if is_name_or_number else 1)


def document_roles(documents: Sequence[ParsedDocument], question: str, answer: Answer, wrong: Answer) -> list[Role]:
    """Return each document's role, by the file's marks and then by its text. It is "unknown" without evidence."""
    searchable = answer if scoring.can_stand_in_a_text(answer) else ()
    roles = [_role_by_evidence(document, searchable, wrong) for document in documents]
    asked = scoring.stems_of(question)
    relevant = [one for one, role in zip(documents, roles, strict=True) if role == "relevant"]
    if not (searchable and "unknown" in roles):
        return roles
    closeness = max((_closeness(one.titled_text, asked) if asked else 1 for one in relevant), default=0)
    if not closeness:  # nothing shows that the file copies its answers from the text
        return roles
    return [
        "noise" if role == "unknown" and _cannot_answer(document.titled_text, question, searchable, closeness) else role
        for document, role in zip(documents, roles, strict=True)
    ]


def texts_by_own_answer(documents: Sequence[ParsedDocument], answers: Sequence[str]) -> dict[str, tuple[str, ...]]:
    """Group the documents by the expected answer that each gives, if they give different ones. All are then needed."""
    groups = {answer: tuple(one.titled_text for one in documents if one.answer == answer) for answer in answers}
    given = [answer.casefold() for answer, texts in groups.items() if texts]
    are_different = len(given) > 1 and not any(a != b and a in b for a in given for b in given)
    return groups if are_different else {}
