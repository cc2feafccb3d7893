"""Merging the rows that continue one record, as when a table has a row for each retrieved passage."""

import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from workbench.datasets.reading.columns import DOCUMENT_ROLES, plain_name, role_of
from workbench.datasets.reading.files import Note, Record
from workbench.datasets.reading.values import is_blank

_ABOUT_A_PASSAGE = re.compile("passage|chunk|doc|context|source|page|url|title|rank|score|position|relevan|^unnamed")


def _passage_columns(fields: dict[str, Any]) -> list[str]:
    """Return the columns that hold one passage, as plain text."""
    return [
        name
        for name, value in fields.items()
        if role_of(name) in DOCUMENT_ROLES
        and isinstance(value, str)
        and not value.startswith(("[", "{"))
        and (value.count(" ") >= 3 or not value.isascii())
    ]


def _is_about_a_passage(name: str) -> bool:
    if role_of(name) in ("question", "reference", "answer", "response"):
        return False
    return role_of(name) in DOCUMENT_ROLES or _ABOUT_A_PASSAGE.search(plain_name(name)) is not None


def _continues(record: Record, first: Record) -> bool:
    """Return whether the record adds another passage, while its other cells repeat the first row or are empty."""
    columns = _passage_columns(record.fields)
    if all(record.fields[name] == first.fields.get(name) for name in columns):
        return False
    others = ((name, value) for name, value in record.fields.items() if not _is_about_a_passage(name))
    return all(is_blank(value) or value == first.fields.get(name) for name, value in others)


def _passage(fields: dict[str, Any], column: str) -> dict[str, Any]:
    details = {name: value for name, value in fields.items() if _is_about_a_passage(name) and not is_blank(value)}
    return details | {"text": fields[column]}


def _merged(rows: Sequence[Record]) -> Record:
    if len(rows) == 1:
        return rows[0]
    columns = dict.fromkeys(name for row in rows for name in _passage_columns(row.fields))
    fields = {
        name: value
        for name, value in rows[0].fields.items()
        if not _is_about_a_passage(name) or all(row.fields.get(name) in (value, "", None) for row in rows)
    }
    for column in columns:
        filled = {str(row.fields[column]): row.fields for row in rows if not is_blank(row.fields.get(column))}
        fields[column] = [_passage(row, column) for row in filled.values()]
    return rows[0]._replace(fields=fields)


def merge_continuations(records: Iterable[Record], note: Note) -> Iterator[Record]:
    rows: list[Record] = []
    has_merged = False
    for record in records:
        if rows and not _continues(record, rows[0]):
            yield _merged(rows)
            rows = []
        elif rows and not has_merged:
            has_merged = True
            note(f"{record.place} only adds a passage to the row before. Such rows are read as one record.")
        rows.append(record)
    if rows:
        yield _merged(rows)
