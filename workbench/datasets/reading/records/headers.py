"""Recognising where a file's records are: a table's header row, or a JSON object that is one record."""

import re
from collections.abc import Collection
from typing import Any

from workbench.datasets.reading.columns import ReadOptions, match_role, plain_name, role_of

_VAGUE_QUESTION_RANK = 3  # "prompt" and the names below it
_RECORD_LIST_NAMES = ("questions", "queries", "responses", "predictions", "outputs")


def _roles_named(names: Collection[str]) -> set[str]:
    """Return the roles that the names suggest.

    A vague name for the question, such as "prompt", does not count alone.
    """
    roles = set()
    for name in names:
        role, rank, _ = match_role(name)
        is_vague = role == "question" and rank >= _VAGUE_QUESTION_RANK and len(names) == 1
        if role and not is_vague:
            roles.add(role)
    return roles


def _wraps_lists_of_records(fields: dict[str, Any]) -> bool:
    """Return whether the object is like {"questions": [{...}, {...}]}, whose key could be mistaken for a column."""
    lists = [
        value for name, value in fields.items() if isinstance(value, list) and plain_name(name) in _RECORD_LIST_NAMES
    ]
    return bool(lists) and all(isinstance(items[0], dict) for items in lists if items)


def _lists_questions(value: Any) -> bool:
    first_item = value[0] if isinstance(value, list) and value else None
    return isinstance(first_item, dict) and "question" in _roles_named(first_item)


def _only_instructs(fields: dict[str, Any], roles: set[str]) -> bool:
    """Return whether the object has only an instruction or prompt for the records in its list, and no question."""
    matches = map(match_role, fields)
    if "response" in roles or any(role == "question" and rank < _VAGUE_QUESTION_RANK for role, rank, _ in matches):
        return False
    return any(_lists_questions(value) for name, value in fields.items() if not role_of(name))


def _has_nested_question(fields: dict[str, Any]) -> bool:
    nested_keys = (key for value in fields.values() if type(value) is dict for key in value)
    return any(role_of(key) == "question" for key in nested_keys)


def _is_json_record(fields: dict[str, Any], for_responses: bool) -> bool:
    roles = _roles_named(fields)
    has_answer = not roles.isdisjoint(("reference", "answer", "assertion"))
    if _wraps_lists_of_records(fields) and (not has_answer or any(map(_lists_questions, fields.values()))):
        return False
    if not has_answer and _only_instructs(fields, roles):
        return False
    if "assertion" in roles or "question" in roles or type(fields.get("conversation")) is dict:
        return True
    has_answer_or_response = has_answer or "response" in roles
    if for_responses:
        is_rgb_summary = "all_rate" in fields
        return has_answer_or_response or is_rgb_summary
    return has_answer_or_response and _has_nested_question(fields)


def _is_table_header(cells: Collection[str], options: ReadOptions, for_responses: bool) -> bool:
    """Return whether the cells are a table's header.

    This test is stricter than the one for a JSON object, since a title row may contain any single word.
    """
    roles = _roles_named(cells)
    if for_responses:
        return "response" in roles or {"question", "answer"} <= roles
    if "assertion" in roles:
        return True
    return "question" in roles and (len(roles) > 1 or options.unanswerable == "all")


def is_header(names: Collection[str], options: ReadOptions, for_responses: bool) -> bool:
    """Return whether a table's row (a list) is the header, or a JSON object (a dict) is a record."""
    paths = list(filter(None, options.columns.values()))
    first_steps = [re.split(r"[.\[]", path)[0] for path in paths]
    chosen = set(filter(None, map(plain_name, paths + first_steps)))
    if chosen and not chosen.isdisjoint(map(plain_name, names)):
        return True
    if isinstance(names, dict):
        return _is_json_record(names, for_responses)
    return not chosen and _is_table_header(names, options, for_responses)
