"""Responses in JSON, which are scored by their answer field alone."""

import json
import re
from typing import NamedTuple

# Keys are compared in lower case and without punctuation. The first that an object has is taken.
_CLEAR_ANSWER_KEYS = ("answer", "finalanswer")
_ANSWER_KEYS = (*_CLEAR_ANSWER_KEYS, "response", "result", "output", "text")
_OBJECT_START = re.compile(
    r'(?P<preamble>[^\n{\[`]{0,80}[\n:])?\s{0,20}(?:```\w*\s{0,20})?(?P<list>\[\s{0,20})?(?P<brace>\{)\s{0,40}"'
)
_KEY = re.compile(r'[\s,]*"((?:[^"\\]|\\.){0,100})"\s*:\s*')
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")
_ESCAPED_WHITE_SPACE = {"n": "\n", "t": " ", "r": " "}
_PYTHON_DICT_START = re.compile(r"\s*\{'\w+': ")
_PYTHON_QUOTE = re.compile(r"(?<=[{\[])'|(?<=[,:] )'|'(?=[:,\]}])")
_REJECTION_OR_FLAG_KEY = re.compile(r"(?i)insufficient.information|factual.errors|unanswerable")
_DECODER = json.JSONDecoder(strict=False)


class _Field(NamedTuple):
    """The offsets of one field of a JSON object."""

    key_start: int
    value_start: int
    value_end: int


def _normalise_key(key: str) -> str:
    return re.sub(r"[\W_]", "", key.lower())


def _read_fields(text: str, brace: int) -> dict[str, _Field]:
    """Return the fields of the object that opens at `brace`, by normalised key, up to the first malformed value."""
    fields = {}
    position = brace + 1
    while key := _KEY.match(text, position):
        try:
            _, position = _DECODER.raw_decode(text, key.end())
        except (ValueError, RecursionError):
            break
        fields[_normalise_key(key[1])] = _Field(key.start(1), key.end(), position)
    return fields


def _field_at_path(text: str, fields: dict[str, _Field], path: str) -> _Field | None:
    """Return the field that a dotted path, such as "result.answer", names."""
    if not path:
        return None
    *outer_keys, last_key = map(_normalise_key, path.split("."))
    for key in outer_keys:
        if key not in fields:
            return None
        fields = _read_fields(text, fields[key].value_start)
    return fields.get(last_key)


def _usual_answer_field(fields: dict[str, _Field]) -> _Field | None:
    for key in _ANSWER_KEYS:
        if key in fields:
            return fields[key]
    return None


def _innermost_answer(text: str, field: _Field) -> _Field:
    """Descend through nested objects for as long as each has an answer field."""
    while text[field.value_start] == "{":
        inner = _usual_answer_field(_read_fields(text, field.value_start))
        if inner is None:
            break
        field = inner
    return field


def _unescape(match: re.Match[str]) -> str:
    """Return the character of an escape, padded to the same length with NULs, which folding drops."""
    escape = match[0]
    if len(escape) == len(r"\u0000"):
        return chr(int(escape[2:], 16)).ljust(len(escape), "\0")
    return _ESCAPED_WHITE_SPACE.get(escape[1], escape[1]) + "\0"


def _blank_all_but(text: str, answer: _Field) -> str:
    """Return `text` with the field's value unescaped, and everything else replaced by line breaks."""
    start = answer.value_start
    end = answer.value_end
    if text[start] == '"':
        start += 1
        end -= 1
    return "\n" * start + _ESCAPE.sub(_unescape, text[start:end]) + "\n" * (len(text) - end)


def _restore_true_flags(blanked: str, text: str, fields: dict[str, _Field]) -> str:
    """Put back the words of a key like `"insufficient_information": true`, so that they count as a phrase."""
    for field in fields.values():
        if text[field.value_start : field.value_end] != "true":
            continue
        if key := _REJECTION_OR_FLAG_KEY.search(text, field.key_start, field.value_start):
            blanked = blanked[: key.start()] + key[0].replace("_", " ") + blanked[key.end() :]
    return blanked


def keep_answer_field(response: str, path: str = "") -> str:
    """Blank all of a JSON response but its answer field, keeping offsets the same. Any other response stays as it is.

    `path` names the field. Without it, or if the response lacks that field, the usual keys are tried.
    """
    if "{" not in response:
        return response
    text = response
    if _PYTHON_DICT_START.match(text):
        text = _PYTHON_QUOTE.sub('"', text)
    indent = len(text) - len(text.lstrip())
    opening = _OBJECT_START.match(text, indent)
    if opening is None:
        return response

    fields = _read_fields(text, opening.start("brace"))
    is_embedded = opening["preamble"] or opening["list"]
    has_clear_answer = any(key in fields for key in _CLEAR_ANSWER_KEYS)
    if is_embedded and not path and not has_clear_answer:
        return response  # after other words or in a list, a "text" field probably belongs to a cited source

    answer = _field_at_path(text, fields, path) or _usual_answer_field(fields)
    if answer is None:
        return response
    blanked = _blank_all_but(text, _innermost_answer(text, answer))
    return _restore_true_flags(blanked, text, fields)
