"""Reading the documents that an application says it retrieved, in the shapes that retrieval libraries use."""

import math
import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import replace
from numbers import Real
from typing import Any

from workbench.keys import redact
from workbench.records import Document
from workbench.text import encodable, one_line

# The names are written without case and punctuation, and the preferred ones come first.
_TEXT_FIELDS = ("text", "pagecontent", "content", "chunktext", "chunk", "passage", "document", "body", "snippet")
_CHUNK_ID_FIELDS = ("chunkid", "segmentid", "passageid", "nodeid", "id", "sourceid")
_FILE_FIELDS = (
    "docid",
    "documentid",
    "fileid",
    "filename",
    "documentname",
    "filepath",
    "source",
    "path",
    "url",
    "title",
)
_SCORE_FIELDS = ("score", "relevancescore", "similarity")
_HOLDERS = (
    "node",
    "document",
    "doc",
    "chunk",
    "content",
    "payload",
    "source",
    "metadata",
    "fields",
    "properties",
    "entity",
    "kwargs",
)
_ATTRIBUTES = (
    "text",
    "page_content",
    "content",
    "id",
    "node_id",
    "doc_id",
    "chunk_id",
    "score",
    "metadata",
    "node",
    "payload",
)
_DEEPEST = 3
_SHORTEST_PROSE = 8  # words


class UnreadableDocument(Exception):
    pass


def _fields_by_level(item: object, depth: int = 0) -> Iterator[dict[str, Any]]:
    """Yield the fields of an object or a dict, and then those of the objects that it wraps."""
    given = item if isinstance(item, Mapping) else {name: getattr(item, name, None) for name in _ATTRIBUTES}
    plain = {re.sub(r"[\W_]", "", str(name).lower()): value for name, value in given.items()}
    yield plain
    for name in _HOLDERS if depth < _DEEPEST else ():
        if not isinstance(plain.get(name), str | Real | list | None):
            yield from _fields_by_level(plain[name], depth + 1)


def _values(levels: Sequence[Mapping[str, Any]], names: Sequence[str]) -> list[str]:
    found = (level.get(name) for name in names for level in levels)
    return [encodable(str(value)) for value in found if isinstance(value, str | int) and not isinstance(value, bool)]


def _joined_parts(level: Mapping[str, Any]) -> list[str]:
    """Return the texts that come as a list of parts, each part a text or an object with one."""
    lists = [level[name] for name in _TEXT_FIELDS if isinstance(level.get(name), list)]
    parts = [[part.get("text") if isinstance(part, Mapping) else part for part in listed] for listed in lists]
    return [
        encodable("\n\n".join(map(str, own))) for own in parts if own and all(isinstance(part, str) for part in own)
    ]


def _score(levels: Sequence[Mapping[str, Any]]) -> float | None:
    found = (level.get(name) for level in levels for name in _SCORE_FIELDS)
    return next((float(score) for score in found if isinstance(score, Real) and math.isfinite(score)), None)


def _read_document(item: object) -> Document:
    """Read a text, an id, a (document, score) pair, a dict or an object."""
    if isinstance(item, str):
        return Document(encodable(item))
    if isinstance(item, int) and not isinstance(item, bool):
        return Document("", id=str(item))
    if isinstance(item, tuple | list) and len(item) == 2 and isinstance(item[1], Real):
        return replace(_read_document(item[0]), score=float(item[1]) if math.isfinite(item[1]) else None)
    levels = list(_fields_by_level(item))
    texts = [text for level in levels for text in (*_values([level], _TEXT_FIELDS), *_joined_parts(level))]
    names = [name for name in dict.fromkeys(_values(levels, (*_CHUNK_ID_FIELDS, *_FILE_FIELDS))) if name]
    others = [str(value) for level in levels for value in level.values() if isinstance(value, str | list)]
    has_unread_prose = any(len(value.split()) >= _SHORTEST_PROSE and value not in names for value in others)
    if not texts and (has_unread_prose or not names):
        lack = "no field that is known to hold its text" if names else "neither a text nor an id"
        raise UnreadableDocument(f"a retrieved document has {lack}: {one_line(redact(str(item)), 200)}")
    text = max(texts, key=lambda text: bool(text.strip()), default="")
    return Document(text, id=names[0] if names else None, score=_score(levels), aliases=tuple(names[1:]))


def retrieved_documents(returned: object) -> tuple[Document, ...]:
    """Read one document or a list of them. Raises UnreadableDocument."""
    return tuple(map(_read_document, returned if isinstance(returned, list | tuple) else [returned]))


def merged_documents(lists: Sequence[Sequence[Any]]) -> tuple[Document, ...]:
    """Merge the document lists of a stream.

    A later list adds to the earlier ones, or replaces them if it repeats them in a reranked form.
    """
    merged: tuple[Document, ...] = ()
    for documents in map(retrieved_documents, lists):
        earlier = {(document.id, document.text) for document in merged}
        is_repeated = [(document.id, document.text) in earlier for document in documents]
        if sum(is_repeated) > 1 or (any(is_repeated) and len(earlier) == 1):
            merged = documents
        else:
            merged += tuple(document for document, repeated in zip(documents, is_repeated, strict=True) if not repeated)
    return merged
