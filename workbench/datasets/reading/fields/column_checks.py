"""Checking a column's values against the role that its name suggests.

A "source" is often a file's name and not a document, and a "reference" is often a citation and not an answer.
Throughout, `values` are the values that are not blank in the column's first rows.
"""

import re
from collections.abc import Sequence
from typing import Any

from workbench.datasets.reading.columns import DOCUMENT_ROLES, plain_name
from workbench.datasets.reading.fields.answers import gives_answer, parse_choices
from workbench.datasets.reading.fields.chat import last_said_by
from workbench.datasets.reading.fields.documents import parse_documents
from workbench.datasets.reading.fields.unwrapping import unwrapped
from workbench.datasets.reading.values import as_bool, parse_literal
from workbench.errors import WorkbenchError

_MAX_TAG_LENGTH = 60
_FEW_DISTINCT_VALUES = 20
_VAGUE_REFERENCE_NAMES = ("reference", "references", "gold", "truth", "target")
# A URL, a file's name, or the number of a page or section.
_LOCATION = re.compile(
    r"https?://\S+|\S+\.(?:pdf|html?|md|txt|docx?)\b.{0,30}|(?:p\.|page|section|§) ?[\d.]+", re.IGNORECASE
)
# "KB-104", or "Handbook, chapter 3".
_CITATION = re.compile(
    r"(?i)[a-z]{2,5}-\d{2,}|(?:[^,]{0,50}, )?(?:chapter|ch\.|section|page|pp?\.|appendix) ?\d[\d.–-]*"
)
# Up to ten Chinese characters, or up to four words that do not end like a sentence.
_FEW_WORDS = re.compile(r"[\u3400-\u9fff]{1,10}|(?:[^\s\u3400-\u9fff]+ ){0,3}[^\s\u3400-\u9fff]*[^\s.!?\u3400-\u9fff]")
_NUMBER = re.compile(r"-?[\d.]+")
_BOOKKEEPING_NAME = re.compile(r"|unnamed\d+|\w*hash|uuid|epoch|factlabel|noiserate|evaluation")


def _all_lists(values: Sequence[Any]) -> bool:
    return all(isinstance(value, list) or str(value).startswith("[") for value in values)


def _document_texts(name: str, values: Sequence[Any]) -> list[str]:
    texts = []
    for value in values:
        parsed = parse_literal(value, name, "", strict=False)
        texts += [document.text for document in parse_documents(parsed, name, "")]
    return texts


def _is_prose(text: str, min_spaces: int) -> bool:
    has_words = text.count(" ") >= min_spaces or not text.isascii()
    return has_words and not _LOCATION.fullmatch(text)


def _holds_documents(name: str, role: str, values: Sequence[Any], answers: Sequence[str]) -> bool:
    plain = plain_name(name)
    if plain.startswith(("positive", "negative")):
        return True
    try:
        texts = _document_texts(name, values[:20])
    except WorkbenchError:
        return True  # the row's own error will say more
    if not texts:
        return [] in values

    has_vague_name = plain.startswith(("source", "knowledge"))
    if role == "documents" and not has_vague_name and _all_lists(values):
        return not all(map(_LOCATION.fullmatch, texts))

    # Titles, notes and the triples of a knowledge graph are too short to be documents, unless they hold an answer.
    all_single_texts = all(isinstance(value, str) and not value.startswith("[") for value in values)
    all_short = all(len(text) < 40 and _FEW_WORDS.fullmatch(text) for text in texts)
    if all_short and (all_single_texts or plain.startswith("evidence")):
        return isinstance(values[0], str) and any(answer in text for answer in answers for text in texts)

    min_spaces = 8 if plain.startswith("source") else 1
    return sum(_is_prose(text, min_spaces) for text in texts) > len(texts) / 2


def _has_words(value: Any) -> bool:
    return not _NUMBER.fullmatch(str(value))


def _may_hold_response(value: dict[str, Any]) -> bool:
    """Return whether the object may contain a response. An object that has only numbers contains scores."""
    return unwrapped(value, "response") is not None or not all(isinstance(item, int | float) for item in value.values())


def fits_role(name: str, role: str, values: Sequence[Any], answers: Sequence[str]) -> bool:
    """Return whether a column's values suit the role. `answers` are the expected answers of the same rows."""
    plain = plain_name(name)
    if role in DOCUMENT_ROLES:
        return _holds_documents(name, role, values, answers)
    if role == "question":
        return not values or any(
            isinstance(unwrapped(value, "question"), str | list) and _has_words(value) for value in values
        )
    if role == "response":
        objects = [value for value in values if isinstance(value, dict)]
        return not values or len(objects) < len(values) or any(map(_may_hold_response, objects))
    if role in ("answer", "reference") and values and not any(map(gives_answer, values)):
        return False
    if role in ("assertion", "document_ids") and not name.startswith("__"):
        return _all_lists(values)
    if role == "history":  # it may also be the school subject
        return _all_lists(values)
    if role == "choices":
        return bool(values) and all(len(parse_choices(value, name)) > 1 for value in values)
    if role == "reference" and plain.startswith("reference"):
        all_locations = all(isinstance(value, str) and _LOCATION.fullmatch(value) for value in values)
        return not values or not all_locations
    if role in ("unanswerable", "answerable"):
        return plain == "answerability" or all(as_bool(value) is not None for value in values)
    if role in ("id", "model", "language") and plain != "id":
        return not any(isinstance(value, list | dict) for value in values)
    return True


def is_false_reference(name: str, values: Sequence[Any], answers: Sequence[Any]) -> bool:
    """Return whether a column with a vague name, such as "gold", holds something other than reference answers.

    It may be empty, cite a source, or flag the row. `answers` are the values of the `answer` column beside it.
    """
    if plain_name(name) not in _VAGUE_REFERENCE_NAMES:
        return False
    if not values:
        return True
    if all(str(answer).endswith((".", "。")) for answer in answers):
        return False  # whole sentences are what a model writes

    texts = [str(value) for value in values]
    all_answers = " ".join(map(str, answers)).lower()
    mostly_citations = sum(bool(_CITATION.fullmatch(text)) for text in texts) >= len(texts) / 2
    if mostly_citations and not any(text.lower() in all_answers for text in texts):
        return True
    all_booleans = all(text.lower() in ("true", "false") for text in texts)
    return all_booleans and not re.search(r"\b(?:true|false|yes|no)\b", all_answers)


def _is_short_scalar(value: Any) -> bool:
    if not isinstance(value, str | int | float):
        return False
    text = str(value)
    return len(text) <= _MAX_TAG_LENGTH and not text.startswith(("[", "{"))


def is_tag(name: str, values: Sequence[Any], row_count: int) -> bool:
    """Return whether results can be grouped by this column: its values are short, and few of them are distinct."""
    if not values or _BOOKKEEPING_NAME.fullmatch(plain_name(name)):
        return False
    if not all(map(_is_short_scalar, values)):
        return False
    return len(set(values)) <= max(_FEW_DISTINCT_VALUES, row_count / 2)


def ends_with_replies(values: Sequence[Any]) -> bool:
    """Return whether every value is a list of chat messages that ends with an assistant message."""
    return bool(values) and all(
        isinstance(value, list) and last_said_by(value[-1:], "assistant") is not None for value in values
    )
