"""Parsing a field's value: blanks, booleans, text, and lists that are written as text."""

import ast
import json
import re
import warnings
from contextlib import suppress
from typing import Any

from workbench.datasets.reading.columns import plain_name
from workbench.datasets.reading.files import Numeral
from workbench.errors import WorkbenchError
from workbench.text import encodable

_BOOLEANS = {
    **dict.fromkeys(("true", "yes", "1", "1.0", "answerable"), True),
    **dict.fromkeys(("false", "no", "0", "0.0", "unanswerable"), False),
}
_LOOKS_LIKE_LIST = re.compile(r"""\[\s*(?:["'\[{]|\]$|array\(|np\.\w+\(|-?[\d.]+\s*(?:,.*)?\]$)""", re.DOTALL)
_LOOKS_LIKE_OBJECT = re.compile(r"""\{\s*["']""")
_QUOTED = r"'(?:[^'\\]|\\.)*+'" + r'|"(?:[^"\\]|\\.)*+"'
# A NumPy array, as `array(['a', 'b'])` or as `[1 2 3]`, or a tuple of strings.
_ARRAY_OR_TUPLE = re.compile(
    r"array\(\[(?P<items>.+)\](?:,\s*dtype=[^()]*)?\)|\[(?P<numbers>(?: *-?[\d.]+\b){2,}+)\]"
    rf"|\((?P<tuple>(?:(?:{_QUOTED}),\s*)+(?:{_QUOTED})?)\)",
    re.DOTALL,
)
_NUMPY_CALL_OR_DTYPE = re.compile(r"\b(?:array|np\.\w+)\(|,\s*dtype=\w*")
_SPACE_BETWEEN_BRACKETS = re.compile(r"(?<=[\]})])\s+(?=[\[{(])")


def is_nan(value: Any) -> bool:
    """Return whether the value is NaN, which is how data frames write a missing value."""
    return bool(value != value)


def is_blank(value: Any) -> bool:
    """Return whether the value is null, NaN or only whitespace."""
    if isinstance(value, str):
        return not value.strip()
    return value is None or is_nan(value)


def as_bool(value: Any) -> bool | None:
    """Return the boolean that the value represents, or None if it is not a boolean."""
    return _BOOLEANS.get(str(value).strip("[]'\" ").lower())


def as_text(value: Any, name: str, place: str) -> str:
    """Return text unchanged, and a number as it was written. `name` and `place` identify the field in an error."""
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, Numeral):
        return value.text
    if isinstance(value, int):
        return json.dumps(value)
    raise WorkbenchError(f'{place}: "{name}" must be text or a number, not {json.dumps(value)[:40]}.')


def as_id(value: Any, name: str, place: str) -> str:
    if isinstance(value, float) and value.is_integer():  # data frames write the id 12 as 12.0
        value = int(value)
    return as_text(value, name, place)


def as_list(value: Any) -> list[Any]:
    """Return a list unchanged, and wrap anything else in a list."""
    return value if isinstance(value, list) else [value]


def with_plain_keys(fields: dict[str, Any]) -> dict[str, Any]:
    return {plain_name(key): value for key, value in fields.items()}


def _parse_json(text: str) -> Any:
    return json.loads(text, parse_float=Numeral, strict=False)


def _without_numpy_syntax(code: str) -> str:
    """Drop `array` and `dtype=` from code that holds no strings, and put commas between nested arrays."""
    code = _NUMPY_CALL_OR_DTYPE.sub(lambda match: "(" if match[0].endswith("(") else "", code)
    return _SPACE_BETWEEN_BRACKETS.sub(",", code)


def _parse_python(text: str) -> Any:
    """Parse a literal as Python or NumPy prints it, into the types that JSON would give."""
    pieces = re.split(f"({_QUOTED})", text, flags=re.DOTALL)  # code and quoted strings, in turn
    for index, piece in enumerate(pieces):
        is_string = index % 2 == 1
        if is_string:
            pieces[index] = piece.replace("\r", "\\r").replace("\n", "\\n")
            continue
        code = _without_numpy_syntax(piece)
        is_between_strings = 0 < index < len(pieces) - 1
        if is_between_strings and not code.strip():
            code = ","  # NumPy prints no commas between items, where Python would join two strings into one
        pieces[index] = code
    return _parse_json(json.dumps(ast.literal_eval("".join(pieces))))


def _in_list_syntax(text: str) -> str:
    """Rewrite a NumPy array or a tuple as a list. Other text is returned as it is."""
    match = _ARRAY_OR_TUPLE.fullmatch(text)
    if not match:
        return text
    items = match["items"] or match["tuple"] or ", ".join(match["numbers"].split())
    return f"[{items}]"


def _encoded_once(text: str) -> str:
    """Decode text that was JSON-encoded twice, as some tools do with lists and objects."""
    if text.startswith(('"[', '"{')):
        with suppress(ValueError):
            return str(_parse_json(text))
    return text


def _is_truncated_list(text: str) -> bool:
    starts_with_string = text[1] in "'\""
    return starts_with_string and (not text.endswith("]") or "..." in text)


def parse_literal(value: Any, name: str, place: str, strict: bool) -> Any:
    """Parse a list or an object that is written as text, as JSON, Python or NumPy prints it.

    Any other value is returned as it is. With `strict` only lists are parsed, and every broken one is an error.
    Without it, a broken list is an error only if it looks truncated.
    """
    if not isinstance(value, str):
        return value
    text = _encoded_once(value.strip())
    has_plural_name = name.endswith("s")
    if not strict and (has_plural_name or text.startswith("array(")):
        text = _in_list_syntax(text)

    is_list = _LOOKS_LIKE_LIST.match(text)
    is_object = not strict and _LOOKS_LIKE_OBJECT.match(text)
    if not (is_list or is_object):
        return value
    for parse in (_parse_json, _parse_python):
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(text)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue

    if is_list and (strict or _is_truncated_list(text)):
        raise WorkbenchError(
            f'{place}: "{name}" starts like a JSON list, but is not one. Check its quotes and brackets.'
        )
    return value


def structure_in(value: Any) -> Any:
    """Parse a list or an object that is written as text. Any other value is returned unchanged."""
    try:
        return parse_literal(value, "", "", strict=False)
    except WorkbenchError:
        return value


def value_at(value: Any, path: str) -> Any:
    """Follow a path such as `turns[0].text` or `turns.0.text`, through JSON that is written as text too.

    At a list without an index, the path continues in each item. Return None if nothing is found.
    """
    path = re.sub(r"\[(-?\d+)\]", r".\1", path).replace("[]", "").replace("[*]", "")
    if not path:
        return value
    value = structure_in(value)
    step, _, rest = path.partition(".")
    if isinstance(value, dict):
        keys = (key for key in value if path == key or path.startswith(f"{key}."))  # a key may hold dots itself
        found = (value_at(value[key], path[len(key) + 1 :]) for key in keys)
        return next((item for item in found if item is not None), None)
    if not isinstance(value, list):
        return None
    if re.fullmatch(r"-?\d+", step):
        return value_at(value[int(step)], rest) if -len(value) <= int(step) < len(value) else None
    items = [item for item in (value_at(item, path) for item in value) if item is not None]
    return items or None
