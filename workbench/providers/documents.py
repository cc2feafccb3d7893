"""Reading the documents that an application says it retrieved, in the shapes that retrieval libraries use."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import replace
from numbers import Real
from types import UnionType
from typing import Any

from workbench.providers.base import Listener
from workbench.records import Document
from workbench.text import encodable

_TEXT_FIELDS = ("text", "page_content", "content")
_ID_FIELDS = ("id", "doc_id", "document_id", "chunk_id", "node_id", "_id")
_SCORE_FIELDS = ("score", "relevance_score", "similarity", "_score")


def _first_field(holder: object, names: Sequence[str], types: type | UnionType) -> Any:
    """The value of the first of these keys or attributes that has one of the types, or None."""
    for name in names:
        value = holder.get(name) if isinstance(holder, Mapping) else getattr(holder, name, None)
        if isinstance(value, types) and not isinstance(value, bool):
            return value
    return None


def _document_id(item: object) -> str | None:
    value = _first_field(item, _ID_FIELDS, str | int)
    if value is None:
        metadata = _first_field(item, ["metadata"], Mapping)
        value = _first_field(metadata, _ID_FIELDS, str | int)
    return None if value is None else encodable(str(value))


def _document_score(item: object) -> float | None:
    score = _first_field(item, _SCORE_FIELDS, Real)
    if score is None or not math.isfinite(score):
        return None
    return float(score)


def _read_document(item: object) -> Document | None:
    """Read a text, a (document, score) pair, a dict or an object. Returns None if it has neither text nor id."""
    if isinstance(item, str):
        return Document(encodable(item))
    if isinstance(item, tuple) and len(item) == 2 and isinstance(item[1], Real):
        document = _read_document(item[0])
        return replace(document, score=float(item[1])) if document else None
    text = _first_field(item, _TEXT_FIELDS, str)
    document_id = _document_id(item)
    if text is None and document_id is None:
        return None
    return Document(encodable(text or ""), id=document_id, score=_document_score(item))


def retrieved_documents(returned: object, listener: Listener) -> tuple[Document, ...] | None:
    """Read one document or a list of them. Returns None, and tells the user, if any cannot be read."""
    if returned is None:
        return None
    items = returned if isinstance(returned, list | tuple) else [returned]
    documents = [_read_document(item) for item in items]
    if None in documents:
        listener.notice(f'"documents" are not texts, and have none of {", ".join(_TEXT_FIELDS)}, so they are not kept.')
        return None
    return tuple(document for document in documents if document)
