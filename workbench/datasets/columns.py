"""The names that a sample's fields go by in users' files."""

import re
from collections.abc import Iterable
from functools import lru_cache

_ALIASES = {
    "question": ("question", "query", "input", "prompt"),
    "answer": ("answer", "expectedanswer", "expected"),
    "id": ("id", "key"),
    "fakeanswer": ("fakeanswer",),
    "instruction_id_list": ("instructionidlist",),
    "kwargs": ("kwargs",),
    "language": ("language",),
}
_FIELDS = {alias: field for field, aliases in _ALIASES.items() for alias in aliases}
DOCUMENT_FIELDS = {"positive": "positive", "negative": "negative", "positivewrong": "positive_wrong"}
FALLBACKS = ("prompt", "key")
"""IFEval's names. Other files use them for other things, so they count only when nothing else does."""


@lru_cache(maxsize=1024)
def plain_name(name: str) -> str:
    return re.sub(r"[\W_]+", "", name.casefold())


@lru_cache(maxsize=1024)
def field_of(name: str) -> tuple[str, int] | None:
    """The field that a column fills, and the column's number if it has one."""
    plain = plain_name(name)
    if plain in _FIELDS:
        return _FIELDS[plain], 0
    numbered = re.fullmatch(r"([a-z]+?)s?([0-9]{0,6})", plain)
    if numbered and numbered[1] in DOCUMENT_FIELDS:
        return DOCUMENT_FIELDS[numbered[1]], int(numbered[2] or 0)
    return None


def fields_of(names: Iterable[str]) -> set[str]:
    return {found[0] for name in names if (found := field_of(name))}
