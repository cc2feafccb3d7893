"""JSON files as records, wherever in the file they lie."""

import json
import re
from collections.abc import Collection, Iterator
from itertools import chain
from pathlib import Path
from typing import Any

from workbench.datasets.columns import role_of
from workbench.datasets.files import MAX_DEPTH, IsRecord, Note, Numeral, Record, text_lines
from workbench.errors import WorkbenchError


def _object(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for key, value in pairs:
            if fields[key] != value:
                raise ValueError(f'"{key}" is given twice')
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_object, parse_float=Numeral, strict=False)
_SPACE = re.compile(r"\s*")


def _too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        level = [item for item in level if type(item) in (list, dict)]
        if not level:
            return False
        level = [inner for item in level for inner in (item.values() if type(item) is dict else item)]
    return True


def json_values(text: str, path: Path | str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Each value in `text`, with the line that it starts on."""
    start, line, counted = len(text) - len(text.lstrip()), first_line, 0
    while start < len(text):
        line, counted = line + text.count("\n", counted, start), start
        try:
            value, end = _DECODER.raw_decode(text, start)
            if _too_deep(value):
                raise RecursionError
        except RecursionError:
            raise WorkbenchError(f"{path}, line {line}: nested deeper than the limit of {MAX_DEPTH} levels.") from None
        except json.JSONDecodeError as error:
            cut = error.pos >= len(text.rstrip()) or error.msg.startswith("Unterminated")
            where = first_line + text.count("\n", 0, min(error.pos, len(text.rstrip())))
            cause = "the JSON is cut off" if cut else f"not valid JSON ({error.msg}, column {error.colno})"
            raise WorkbenchError(f"{path}, line {where}: {cause}. Repair or remove it.") from None
        except ValueError as error:
            raise WorkbenchError(f"{path}, line {line}: {str(error)[:100]}.") from None
        yield line, value
        gap = _SPACE.match(text, end)
        start = gap.end() if gap else end


def _record(place: str, value: Any) -> Record:
    if not isinstance(value, dict):
        raise WorkbenchError(f"{place}: expected an object in braces, not {json.dumps(value)[:40]}.")
    return Record(place, value)


def _lists_in(value: dict[str, Any]) -> dict[str, list[Any]]:
    return {key: item for key, item in value.items() if isinstance(item, list) and item and isinstance(item[0], dict)}


def _leads_to_records(value: Any, is_record: IsRecord) -> bool:
    if isinstance(value, list):
        return any(_leads_to_records(item, is_record) for item in value[:3])
    return isinstance(value, dict) and (
        is_record(value) or any(_leads_to_records(one, is_record) for one in value.values())
    )


def _asks(names: Collection[str]) -> bool:
    return any((role_of(name) or ("",))[0] == "question" for name in names)


def _as_rows(value: dict[str, Any]) -> list[dict[str, Any]] | None:
    """A table that is written column by column, as data frames do."""
    columns = list(value.values())
    if len(columns) < 2:
        return None
    if all(isinstance(one, dict) and one and one.keys() == columns[0].keys() for one in columns):
        by_id = "0" in columns[0] or "queries" in value
        return [{name: one[row] for name, one in value.items()} for row in columns[0]] if by_id else None
    if all(isinstance(one, list) and len(one) == len(columns[0]) for one in columns) and not _lists_in(
        dict(list(value.items())[:1])
    ):
        return [dict(zip(value, row, strict=True)) for row in zip(*columns, strict=True)]
    return None


def _nested(place: str, value: Any, is_record: IsRecord, around: dict[str, Any]) -> Iterator[Record]:
    """The records in `value`, however deep they lie. Each also gets the plain fields of the objects around it."""
    if isinstance(value, list):
        for index, item in enumerate(value, 1):
            yield from _nested(
                f"{place}.{index}" if ", item " in place else f"{place}, item {index}", item, is_record, around
            )
        return
    fields = _record(place, value).fields
    inner = {} if is_record(fields) else {key: one for key, one in fields.items() if _leads_to_records(one, is_record)}
    if len(inner) > 1 and all(isinstance(one, dict) and is_record(one) for one in inner.values()):
        for key, one in inner.items():  # keyed by their ids
            yield Record(f'{place}, key "{key}"', around | {"id": key} | one)
        return
    asking = {key: one for key, one in inner.items() if _leads_to_records(one, _asks)}
    inner = asking if len(inner) > 1 and len(asking) == 1 else inner  # the others hold scores or summaries
    if len(inner) > 1:
        raise WorkbenchError(f"{place}: holds several lists ({', '.join(inner)}). Keep one in the file.")
    elif inner:
        plain = {key: one for key, one in fields.items() if isinstance(one, str) and key not in ("id", "key")}
        yield from _nested(place, next(iter(inner.values())), is_record, around | plain | stated_model(fields))
    else:
        yield Record(place, around | fields if around else fields)


def stated_model(header: dict[str, Any]) -> dict[str, str]:
    """A log names its model once, in its header."""
    named = (one.get("model") for one in header.values() if isinstance(one, dict))
    return next(({"model": name} for name in named if isinstance(name, str)), {})


def _is_whole(line: str) -> bool:
    try:
        return isinstance(json.loads(line, strict=False), dict)
    except (ValueError, RecursionError):
        return False


def json_records(path: Path, is_record: IsRecord, note: Note) -> Iterator[Record]:
    """From JSON Lines, which is read a line at a time, or from one JSON document."""
    lines = enumerate(text_lines(path, note), 1)
    opening: list[tuple[int, str]] = []
    for number, line in lines:
        if line.strip():
            opening.append((number, line))
        if len(opening) == 2:
            break
    if len(opening) == 2 and (_is_whole(opening[0][1]) or (opening[0][1][0] == "{" and _is_whole(opening[1][1]))):
        for number, line in chain(opening, lines):
            for _, value in json_values(line, path, number):
                yield from _nested(
                    f"{path}, line {number}", _record(f"{path}, line {number}", value).fields, is_record, {}
                )
        return
    values = list(json_values("".join(text_lines(path, lambda _: None)), path))
    for number, value in values:
        if len(values) > 1:
            yield from _nested(f"{path}, line {number}", value, is_record, {})
        elif isinstance(value, dict) and (rows := _as_rows(value)) and is_record(rows[0]):
            yield from _nested(str(path), rows, is_record, {})
        elif isinstance(value, dict) and not _leads_to_records(value, is_record) and (lists := _lists_in(value)):
            yield from _nested(str(path), max(lists.values(), key=len), is_record, {})  # so that its headers are listed
        else:
            yield from _nested(
                f"{path}, line {number}" if isinstance(value, dict) and is_record(value) else str(path),
                value,
                is_record,
                {},
            )
