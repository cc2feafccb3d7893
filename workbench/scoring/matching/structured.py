"""Responses in JSON, which are read by their answer field alone."""

import json
import re

_USUAL = ("answer", "finalanswer", "response", "result", "output", "text")
_OPENING = re.compile(r'([^\n{\[`]{0,80}[\n:])?\s{0,20}(?:```\w*\s{0,20})?(\[\s{0,20})?(\{)\s{0,40}"')
_KEY = re.compile(r'[\s,]*"((?:[^"\\]|\\.){0,100})"\s*:\s*')
_ESCAPE = re.compile(r"\\(?:u[0-9a-fA-F]{4}|.)")
_SAYS_SO = re.compile(r"(?i)insufficient.information|factual.errors|unanswerable")
_DECODER = json.JSONDecoder(strict=False)


def _fields(text: str, opening: int) -> dict[str, tuple[int, int, int]]:
    """Where each key, its value and the value's end lie in the object that opens here."""
    found, position = {}, opening + 1
    while key := _KEY.match(text, position):
        try:
            position = _DECODER.raw_decode(text, key.end())[1]
        except (ValueError, RecursionError):
            break
        found[re.sub(r"[\W_]", "", key[1].lower())] = key.start(1), key.end(), position
    return found


def _unescaped(escape: re.Match[str]) -> str:
    """At the same length: folding drops the NULs."""
    char = (
        chr(int(escape[0][2:], 16))
        if len(escape[0]) == 6
        else {"n": "\n", "t": " ", "r": " "}.get(escape[0][1], escape[0][1])
    )
    return char.ljust(len(escape[0]), "\0")


def answer_field(text: str, field: str = "") -> str:
    """`text` at the same length. If it is a JSON object with an answer, line breaks stand in place of all the rest."""
    if "{" not in text:
        return text
    given = text
    if re.match(r"\s*\{'\w+': ", text):  # as Python prints it
        text = re.sub(r"(?<=[{\[])'|(?<=[,:] )'|'(?=[:,\]}])", '"', text)
    if not (opening := _OPENING.match(text, len(text) - len(text.lstrip()))):
        return given
    top = fields = _fields(text, opening.start(3))
    if (opening[1] or opening[2]) and not (field or top.keys() & set(_USUAL[:2])):
        return given  # after words or in a list, a "text" is more likely a cited source's
    *outer, last = (re.sub(r"[\W_]", "", name.lower()) for name in field.split("."))
    for name in outer:
        fields = _fields(text, fields[name][1]) if name in fields else {}
    place = fields.get(last) if field else None
    if (place := place or next((top[name] for name in _USUAL if name in top), None)) is None:
        return given
    _, start, end = place
    while text[start] == "{" and (inner := next(filter(None, map(_fields(text, start).get, _USUAL)), None)):
        _, start, end = inner
    start, end = (start + 1, end - 1) if text[start] == '"' else (start, end)
    kept = list("\n" * start + _ESCAPE.sub(_unescaped, text[start:end]) + "\n" * (len(text) - end))
    for key, value, value_end in top.values():
        if text[value:value_end] == "true" and (said := _SAYS_SO.search(text, key, value)):
            kept[said.start() : said.end()] = said[0].replace("_", " ")
    return "".join(kept)
