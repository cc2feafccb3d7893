"""Reading JSON, JSON Lines and YAML as records, however deeply the file nests them."""

import json
import re
from collections.abc import Collection, Iterable, Iterator
from itertools import chain, islice
from pathlib import Path
from typing import Any

from workbench.datasets.reading.columns import plain_name, role_of
from workbench.datasets.reading.files import MAX_DEPTH, IsHeader, Note, Numeral, Record, discard_note, text_lines
from workbench.datasets.reading.records.tables import names_for_bare_row
from workbench.datasets.reading.records.traces import with_trace_unfolded
from workbench.datasets.reading.values import value_at
from workbench.errors import WorkbenchError
from workbench.text import one_line


def _object_without_conflicts(pairs: list[tuple[str, Any]]) -> dict[str, Any]:
    """Build a JSON object. A key may be repeated only with the same value."""
    fields = dict(pairs)
    if len(fields) < len(pairs):
        for key, value in pairs:
            if fields[key] != value:
                raise ValueError(f'"{key}" is given twice')
    return fields


_DECODER = json.JSONDecoder(object_pairs_hook=_object_without_conflicts, parse_float=Numeral, strict=False)
_MOST_YAML_PIECES = 5_000_000
_WHITESPACE = re.compile(r"\s*")


def _is_too_deep(value: Any) -> bool:
    level = [value]
    for _ in range(MAX_DEPTH + 1):
        containers = [item for item in level if type(item) in (list, dict)]
        if not containers:
            return False
        level = []
        for container in containers:
            level.extend(container.values() if type(container) is dict else container)
    return True


def _syntax_error(error: json.JSONDecodeError, text: str, path: Path | str, first_line: int) -> WorkbenchError:
    text_end = len(text.rstrip())
    line = first_line + text.count("\n", 0, min(error.pos, text_end))
    is_cut_off = error.pos >= text_end or error.msg.startswith("Unterminated")
    cause = "the JSON is cut off" if is_cut_off else f"the JSON is invalid ({error.msg}, column {error.colno})"
    return WorkbenchError(f"{path}, line {line}: {cause}. Repair or remove it.")


def json_values(text: str, path: Path | str, first_line: int = 1) -> Iterator[tuple[int, Any]]:
    """Yield each top-level JSON value in `text`, with the number of the line that it starts on."""
    start = len(text) - len(text.lstrip())
    previous_start = 0
    line = first_line
    while start < len(text):
        line += text.count("\n", previous_start, start)
        try:
            value, end = _DECODER.raw_decode(text, start)
            if _is_too_deep(value):
                raise RecursionError
        except RecursionError:
            raise WorkbenchError(
                f"{path}, line {line}: the JSON is nested more than {MAX_DEPTH} levels deep."
            ) from None
        except json.JSONDecodeError as error:
            raise _syntax_error(error, text, path, first_line) from None
        except ValueError as error:
            raise WorkbenchError(f"{path}, line {line}: {str(error)[:100]}.") from None
        yield line, value
        previous_start = start
        gap = _WHITESPACE.match(text, end)
        start = gap.end() if gap else end


def model_in_header(header: dict[str, Any]) -> dict[str, str]:
    """Return the "model" field for a log's records, if any. A log names its model once, in a section of its header."""
    for section in header.values():
        if isinstance(section, dict) and isinstance(section.get("model"), str):
            return {"model": section["model"]}
    return {}


def _require_object(value: Any, place: str) -> dict[str, Any]:
    if not isinstance(value, dict):
        raise WorkbenchError(f"{place}: expected an object in braces, not {json.dumps(value)[:40]}.")
    return value


def _is_list_of_objects(value: Any) -> bool:
    return isinstance(value, list) and bool(value) and isinstance(value[0], dict)


def _contains_records(value: Any, is_record: IsHeader) -> bool:
    """Return whether `value` is a record, or has one at any depth. A list is judged by its first items."""
    if isinstance(value, list):
        return any(_contains_records(item, is_record) for item in value[:3])
    if isinstance(value, dict):
        return is_record(with_trace_unfolded(value)) or any(
            _contains_records(item, is_record) for item in value.values()
        )
    return False


def _has_response(names: Collection[str]) -> bool:
    return any(role_of(name) == "response" for name in names)


def _has_question(fields: Any) -> bool:
    """Return whether a field contains a question. A number under such a name is a count of prompt tokens."""
    return any(role_of(name) == "question" and not isinstance(value, int | float) for name, value in fields.items())


def _rows_from_columns(table: dict[str, Any]) -> list[dict[str, Any]]:
    """Return the rows of a data frame, written by column or as names and data. Return [] if `table` is not one."""
    names = table.get("columns")
    rows = table.get("data")
    if isinstance(names, list) and isinstance(rows, list):
        is_split = all(isinstance(row, list) and len(row) == len(names) for row in rows)
        return [dict(zip(map(str, names), row, strict=True)) for row in rows] if is_split else []

    columns = list(table.values())
    if len(columns) < 2:
        return []
    first = columns[0]

    if all(isinstance(column, dict) and column.keys() == first.keys() for column in columns):
        is_keyed_by_row = "0" in first or "queries" in table
        if not is_keyed_by_row:
            return []
        return [{name: column[row_id] for name, column in table.items()} for row_id in first]

    are_parallel_lists = all(isinstance(column, list) and len(column) == len(first) for column in columns)
    if are_parallel_lists and not _is_list_of_objects(first):
        return [dict(zip(table, row, strict=True)) for row in zip(*columns, strict=True)]
    return []


def _id_fields(fields: dict[str, Any]) -> list[str]:
    return [name for name in fields if plain_name(name).endswith("id") and name != "id"]


def _joined_by_id(rows: list[dict[str, Any]], others: list[Any]) -> list[dict[str, Any]]:
    """Add to each row the fields of the other object that it names by an id, if every row names one."""
    pairs = [(name, other_name) for name in _id_fields(rows[0]) for other_name in (name, "id")]
    pairs += [("id", other_name) for other_name in _id_fields(others[0]) or ["id"]]
    for name, other_name in pairs:
        by_id = {str(other.get(other_name)): other for other in others if isinstance(other, dict)}
        if len(by_id) == len(others) and "None" not in by_id and all(str(row.get(name)) in by_id for row in rows):
            return [by_id[str(row[name])] | row for row in rows]
    return rows


def _can_be_joined(names: Iterable[str]) -> bool:
    return any(role_of(name) in ("question", "reference", "answer") for name in names)


def _joined(rows: Any, siblings: Iterable[Any]) -> Any:
    """Join the rows to each of the other lists that has a question or an expected answer for them."""
    if not (_is_list_of_objects(rows) and all(isinstance(row, dict) for row in rows)):
        return rows
    for others in filter(_is_list_of_objects, siblings):
        if _can_be_joined(others[0].keys() - rows[0].keys()):
            rows = _joined_by_id(rows, others)
    return rows


def _only_branch(branches: dict[str, Any], fields: dict[str, Any], place: str) -> Any:
    """Choose among the fields that contain records: the one with questions, and of several, the one with responses."""
    branches = {key: _joined(item, fields.values()) for key, item in branches.items()}
    complete = {
        key: item
        for key, item in branches.items()
        if _is_list_of_objects(item) and _has_response(item[0]) and _has_question(item[0])
    }
    branches = complete or branches
    for has_role in (_has_question, _has_response):
        if len(branches) > 1:
            branches = {key: item for key, item in branches.items() if _contains_records(item, has_role)} or branches
    if len(branches) > 1:
        raise WorkbenchError(
            f"{place}: there are several lists ({', '.join(branches)}). Choose one with --records NAME."
        )
    return next(iter(branches.values()))


def _named_lists(value: Any, path: str = "") -> dict[str, Any]:
    """Return every list of objects that is not inside another list, keyed by its dotted path."""
    if _is_list_of_objects(value):
        return {path: value}
    if not isinstance(value, dict):
        return {}
    lists: dict[str, Any] = {}
    for key, item in value.items():
        lists |= _named_lists(item, f"{path}.{key}" if path else key)
    return lists


def _chosen_records(value: Any, name: str | None, place: str) -> Any:
    """Return the records that `--records` names, by their full path or by the end of it."""
    if not name:
        return value
    lists = _named_lists(value)
    ending = [items for path, items in lists.items() if path.endswith(f".{name}")]
    found = value_at(value, name) or (ending[0] if len(ending) == 1 else None)
    if not isinstance(found, list | dict):
        known = one_line(", ".join(filter(None, lists)), 300) or "(none has a name)"
        raise WorkbenchError(f'{place}: --records "{name}" does not match exactly one list. The lists are: {known}.')
    return found


def _nested_records(
    place: str, value: Any, is_record: IsHeader, inherited: dict[str, Any], in_list: bool = False
) -> Iterator[Record]:
    """Yield the records in `value`, at any depth. Each inherits the text fields of the objects around it."""
    if isinstance(value, list):
        for number, item in enumerate(value, 1):
            item_place = f"{place}.{number}" if in_list else f"{place}, item {number}"
            yield from _nested_records(item_place, item, is_record, inherited, in_list=True)
        return

    fields = with_trace_unfolded(_require_object(value, place))
    branches = {}
    if not is_record(fields):
        branches = {key: item for key, item in fields.items() if _contains_records(item, is_record)}
    if not branches:
        yield Record(place, inherited | fields if inherited else fields)
        return

    is_keyed_by_id = len(branches) > 1 and all(isinstance(item, dict) and is_record(item) for item in branches.values())
    if is_keyed_by_id:
        for key, item in branches.items():
            yield Record(f'{place}, key "{key}"', inherited | {"id": key} | item)
        return

    text_fields = {key: item for key, item in fields.items() if isinstance(item, str) and key not in ("id", "key")}
    inherited = inherited | text_fields | model_in_header(fields)
    yield from _nested_records(place, _only_branch(branches, fields, place), is_record, inherited, in_list)


def _is_whole_object(line: str) -> bool:
    try:
        return isinstance(json.loads(line, strict=False), dict)
    except (ValueError, RecursionError):
        return False


def _is_json_lines(first_lines: list[str]) -> bool:
    """Decide from the first two lines that are not blank. The first of them may be a broken record."""
    if len(first_lines) < 2:
        return False
    first, second = first_lines
    return _is_whole_object(first) or (first.startswith("{") and _is_whole_object(second))


def _line_records(
    path: Path, lines: Iterable[tuple[int, str]], is_record: IsHeader, chosen: str | None
) -> Iterator[Record]:
    for number, line in lines:
        place = f"{path}, line {number}"
        for _, value in json_values(line, path, number):
            yield from _nested_records(
                place, _chosen_records(_require_object(value, place), chosen, place), is_record, {}
            )


def _unused_lists(document: dict[str, Any], is_record: IsHeader) -> list[str]:
    """Return the paths of the lists beside the records that are neither read nor joined to them."""
    if is_record(with_trace_unfolded(document)) or not _contains_records(document, is_record):
        return []
    lists = _named_lists(document).items()
    return [path for path, items in lists if not (_contains_records(items, is_record) or _can_be_joined(items[0]))]


def _document_records(path: Path, line: int, document: Any, is_record: IsHeader, note: Note) -> Iterator[Record]:
    """Return the records of a file that holds a single JSON value, which starts on `line`."""
    tables = list(document.values()) if isinstance(document, dict) else [document]
    bare_rows = [row for table in tables if isinstance(table, list) for row in table]
    is_bare = all(isinstance(table, list) for table in tables)
    if is_bare and bare_rows and all(isinstance(row, list) and row and isinstance(row[0], str) for row in bare_rows):
        document = [dict(zip(names_for_bare_row(row), row, strict=True)) for row in bare_rows]
    if not isinstance(document, dict):
        return _nested_records(str(path), document, is_record, {})

    rows = _rows_from_columns(document)
    if rows and is_record(rows[0]):
        return _nested_records(str(path), rows, is_record, {})

    lists = [value for value in document.values() if _is_list_of_objects(value)]
    if lists and not _contains_records(document, is_record):
        # Nothing is recognised. Read the longest list, so that the error can list its headers.
        return _nested_records(str(path), max(lists, key=len), is_record, {})

    if unused := _unused_lists(document, is_record):
        note(f"{path}: these lists were ignored: {one_line(', '.join(unused), 300)}.")
    place = f"{path}, line {line}" if is_record(document) else str(path)
    return _nested_records(place, document, is_record, {})


def json_records(path: Path, is_record: IsHeader, note: Note, chosen: str | None) -> Iterator[Record]:
    """Read JSON Lines a line at a time, and any other JSON as a whole."""
    lines = enumerate(text_lines(path, note), 1)
    filled_lines = ((number, line) for number, line in lines if line.strip())
    first_lines = list(islice(filled_lines, 2))
    if _is_json_lines([line for _, line in first_lines]):
        yield from _line_records(path, chain(first_lines, lines), is_record, chosen)
        return

    values = list(json_values("".join(text_lines(path, discard_note)), path))
    for number, whole in values:
        value = _chosen_records(whole, chosen, str(path))
        if len(values) == 1:
            yield from _document_records(path, number, value, is_record, note)
        else:
            yield from _nested_records(f"{path}, line {number}", value, is_record, {})


def yaml_records(path: Path, is_record: IsHeader, note: Note, chosen: str | None) -> Iterator[Record]:
    """Read a YAML file's records. Every value is read as text, so that `no` and `1.50` stay as they were typed."""
    import yaml

    try:
        document = yaml.load("".join(text_lines(path, note)), yaml.BaseLoader)
        pieces = json.JSONEncoder().iterencode(document)
        if next(islice(pieces, _MOST_YAML_PIECES, None), None):  # aliases can repeat a part without end
            raise ValueError("it is too large")
    except (yaml.YAMLError, ValueError, RecursionError) as error:
        raise WorkbenchError(f"{path}: the file cannot be read as YAML ({one_line(str(error), 200)}).") from None
    return _document_records(path, 1, _chosen_records(document, chosen, str(path)), is_record, note)
