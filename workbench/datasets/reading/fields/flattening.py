"""Giving a record a column for each of its nested fields, such as `doc.question`."""

from collections.abc import Iterable
from typing import Any

from workbench.datasets.reading.columns import role_of
from workbench.datasets.reading.fields.unwrapping import unwrapped
from workbench.datasets.reading.files import Record
from workbench.datasets.reading.values import structure_in, value_at

# An object in a column with one of these roles is that column's value, so its fields do not all become columns.
_ROLES_WITH_OBJECT_VALUES = ("question", "reference", "answer", "documents", "support")
_ROLES_BESIDE_A_VALUE = ("documents", "positive")
# Deep in a record, an "answer" or an "id" is too often a grader's or a message's to be trusted.
_ROLES_AT_ANY_DEPTH = ("question", "documents", "model", "assertion")
_DEEPEST = 4


def _is_serialised(name: str, value: Any) -> bool:
    if not (isinstance(value, str) and value.startswith(("{", "[", '"')) and role_of(name) == "question"):
        return False
    parsed = structure_in(value)
    return isinstance(parsed, list | dict) and isinstance(unwrapped(parsed, "question"), str)


def _with_json_parsed(fields: dict[str, Any]) -> dict[str, Any]:
    """Parse the fields that are JSON text, but only if the question is JSON text too.

    A tool that serialises the question serialises its other objects as well. In other files, JSON is ordinary text.
    """
    if not any(_is_serialised(name, value) for name, value in fields.items()):
        return fields
    parsed = {}
    for name, value in fields.items():
        is_object = isinstance(value, str) and value.lstrip('["').startswith("{")
        structure = structure_in(value) if is_object or _is_serialised(name, value) else value
        is_text = role_of(name) in ("answer", "reference", "response") and unwrapped(structure, "response") is None
        parsed[name] = value if is_text else structure
    return parsed


def _deep_columns(name: str, value: Any, depth: int) -> dict[str, Any]:
    if type(value) is not dict or depth > _DEEPEST or role_of(name) == "documents":
        return {}
    columns = {}
    for key, item in value.items():
        path = f"{name}.{key}"
        if role_of(path) in _ROLES_AT_ANY_DEPTH:
            columns[path] = item
        columns |= _deep_columns(path, item, depth + 1)
    return columns


def _with_nested_columns(fields: dict[str, Any]) -> dict[str, Any]:
    objects = {name: value for name, value in fields.items() if type(value) is dict}
    if not objects:
        return fields
    fields = dict(fields)
    for name, nested in objects.items():
        columns = {f"{name}.{key}": value for key, value in nested.items()}
        if any(role_of(key) == "question" for key in nested):
            del fields[name]
        elif role_of(name) in _ROLES_WITH_OBJECT_VALUES:
            wanted = ("question", "reference") if role_of(name) == "question" else _ROLES_BESIDE_A_VALUE
            is_document = role_of(name) == "documents"
            columns = {path: value for path, value in columns.items() if role_of(path) in wanted and not is_document}
        fields |= columns
        for path, value in columns.items():
            fields |= _deep_columns(path, value, depth=3)
    return fields


def flattened(record: Record, chosen_paths: Iterable[str]) -> Record:
    """Return the record with its nested fields as columns.

    Each of the user's `chosen_paths` also becomes a column, if it leads to a value.
    """
    fields = _with_nested_columns(_with_json_parsed(record.fields))
    for path in chosen_paths:
        if path and path not in fields and (value := value_at(record.fields, path)) is not None:
            fields = fields | {path: value}
    return record if fields is record.fields else record._replace(fields=fields)
