"""Passing a file through the three stages, and noting each guess that the user should check."""

import json
import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from workbench.datasets.html import is_page
from workbench.datasets.reading.candidates import MissingRoleError, text_fields
from workbench.datasets.reading.columns import ReadOptions, plain_name, role_of
from workbench.datasets.reading.fields.flattening import flattened
from workbench.datasets.reading.fields.layout import Layout, infer_layout
from workbench.datasets.reading.fields.unwrapping import several_responses, unwrapped
from workbench.datasets.reading.files import Note, Record
from workbench.datasets.reading.records.containers import read_records
from workbench.datasets.reading.records.continuations import merge_continuations
from workbench.datasets.reading.records.headers import is_header
from workbench.datasets.reading.records.traces import without_inner_spans
from workbench.datasets.reading.report import Reading
from workbench.datasets.reading.samples.row import Row
from workbench.errors import WorkbenchError
from workbench.steps import stop_if_cancelled

_ROWS_FOR_LAYOUT = 100
_ROWS_FOR_UNREAD_FIELDS = 10
_METRIC_NAME = re.compile("faithfulness|answerrelevan|context(?:precision|recall|relevan)|groundedness")
_ROLES_WITH_EXPECTATION = ("answer", "assertion", "aliases", "instruction_id_list", "unanswerable")
_EXPECTS_REFUSAL = (
    "the expected answer is a refusal, so any rejection counts as right for such questions. "
    "If it is a real answer, pass --unanswerable none."
)
_READ_AS_PARTS = (
    "a list of answers was read as parts that must all appear. If any one of them is right, pass --answers any."
)


def _missing_role(layout: Layout, records: Sequence[Record], options: ReadOptions, for_responses: bool) -> str | None:
    """Return the first role that the file needs and has no column for."""
    if for_responses:
        given = (record.fields.get(name) for record in records for name in layout.columns("response"))
        has_text = any(unwrapped(value, "response") is not None for value in given)
        has_failed = layout.columns("response") and any("error" in path for path, _ in text_fields(records[0].fields))
        return None if has_text or has_failed or "all_rate" in records[0].fields else "response"
    if not layout.columns("question"):
        return "question"
    has_expectation = any(map(layout.columns, _ROLES_WITH_EXPECTATION))
    return None if has_expectation or options.unanswerable else "answer"


def _answer_column_guess(layout: Layout, for_responses: bool) -> str | None:
    """Describe a guess about a column named `answer`, which is expected in some files and a response in others."""
    answer_columns = layout.columns("answer")
    if "answer" in map(plain_name, layout.columns("response")):
        instead = f'"{answer_columns[0].strip()}" as the expected answer' if answer_columns else "no answer is expected"
        return f'"answer" is read as the response, and {instead}. To change this, use --column answer=HEADER.'

    if not for_responses and answer_columns and role_of(answer_columns[0].rpartition(".")[0]) == "response":
        return f'"{answer_columns[0]}" is read as the expected answer. If it is a response, use `import`.'

    unused = [plain_name(name) for name in (*layout.tags, *layout.ignored)]
    for name in unused:
        if name in ("reference", "references", "gold", "truth"):
            return f'"{name}" does not seem to contain expected answers. To use it anyway, pass --column answer=HEADER.'

    has_metrics = any(map(_METRIC_NAME.match, unused))
    if has_metrics and not for_responses and "answer" in map(plain_name, answer_columns):
        return '"answer" is read as the expected answer, but the file looks like results. If it is, use `import`.'
    return None


def _guesses(layout: Layout, options: ReadOptions, for_responses: bool) -> Iterator[str]:
    """Describe the guesses in a layout that the user should check."""
    if layout.first_choice is not None:
        yield f"the answers are read as option numbers, starting at {layout.first_choice}. If not, use letters."
    if layout.joined_answers:
        yield "the answers are read as lists, with items separated by semicolons or bars."
    if "answer" in options.columns or "response" in options.columns:
        return
    if guess := _answer_column_guess(layout, for_responses):
        yield guess


def _check_answer_columns_kept(before: Layout, after: Layout, place: str) -> None:
    """Raise if a column that first appears late in the file changes which column holds the expected answer."""
    displaced = [name for name in before.columns("answer") if name not in after.columns("answer")]
    if not displaced:
        return
    newcomer = next((f'"{name}"' for name in after.columns("answer") if role_of(name)), "a new column")
    raise WorkbenchError(
        f'{place}: {newcomer} first appears here, so "{displaced[0]}" may not be the expected answer. '
        "Choose with --column answer=HEADER."
    )


def _is_flat_list_of_several(value: Any) -> bool:
    return isinstance(value, list) and len(value) > 1 and not any(isinstance(item, list | dict) for item in value)


def _remarks(row: Row, is_rgb_file: bool) -> Iterator[tuple[str, str]]:
    """Yield the kind and the text of each remark on how the row was read."""
    if checks := row.assertions_without_answer():
        yield "checks", f"{checks[0]}. Checks like this give no expected answer, so they are ignored."
    if not is_rgb_file:
        answer, _ = row.answer()
        if row.expects_refusal(answer, row.question()):
            yield "refusal", _EXPECTS_REFUSAL
        is_list = any(_is_flat_list_of_several(value) for _, value in row.fields("answer", parse_lists=True))
        if is_list and len(answer) > 1 and row.options.answers is None:
            yield "parts", _READ_AS_PARTS
    if row.layout.for_responses and (count := len(_each_response(row))) > 1:
        yield "repeats", f"the row has {count} responses. Responses from one model are read as repeats."


class _UnreadFields:
    """The texts inside columns with a role that are not used in any part of a sample."""

    def __init__(self) -> None:
        self._paths: dict[str, None] = {}
        self._shapes: set[frozenset[str]] = set()

    def look_in(self, row: Row) -> None:
        """Check the first rows, and then each row that has a new combination of nested fields."""
        columns = {name: row.record.fields.get(name) for names in row.layout.roles.values() for name in names}
        structured = {name: value for name, value in columns.items() if isinstance(value, list | dict)}
        texts = [(path, text.strip()) for path, text in text_fields(structured) if " " in text.strip()]
        shape = frozenset(path for path, _ in texts)
        if not texts or (shape in self._shapes and row.position > _ROWS_FOR_UNREAD_FIELDS):
            return
        self._shapes.add(shape)
        responses = [unwrapped(one.value("response"), "response") for one in _each_response(row)]
        used = json.loads(json.dumps([asdict(row.sample("")), responses], default=dict))
        read = " ".join(text for _, text in text_fields(used))
        self._paths |= {path: None for path, text in texts if text[:40] not in read and not is_page(text)}

    def add_to(self, layout: Layout) -> None:
        layout.ignored = list(dict.fromkeys([*layout.ignored, *self._paths]))


def _each_response(row: Row) -> list[Row]:
    """Return a row for each response that the record holds."""
    name, value = row.field("response")
    records = (row.record._replace(fields=row.record.fields | {name: item}) for item in several_responses(value))
    return [replace(row, record=record) for record in records] or [row]


def read_rows(
    path: Path, options: ReadOptions, note: Note, reading: Reading, for_responses: bool = False
) -> Iterator[Row]:
    """Yield the rows of a file. Its layout is inferred from the first rows, and stored in `reading`.

    The layout is inferred again whenever a later row brings a new column.
    """
    finds_header = partial(is_header, options=options, for_responses=for_responses)
    whole_records = without_inner_spans(read_records(path, finds_header, note, options.records), note)
    records = (flattened(record, options.columns.values()) for record in merge_continuations(whole_records, note))
    examined = list(islice(records, _ROWS_FOR_LAYOUT))
    if not examined:
        raise WorkbenchError(f"{path} contains no {'responses' if for_responses else 'samples'}.")
    layout = infer_layout(examined, options, for_responses, str(path))
    reading.layout = layout

    known_names = {name for record in examined for name in record.fields}
    if role := _missing_role(layout, examined, options, for_responses):
        taken = layout.columns("question") + layout.columns("answer")
        error = MissingRoleError(f"{path}: no field was recognised as the {role}", role, examined, taken)
        error.also_missing = [name for name in ("question", "answer") if for_responses and not layout.columns(name)]
        raise error
    for guess in _guesses(layout, options, for_responses):
        note(f"{path}: {guess}")

    is_rgb_file = any(plain_name(name) in ("positive", "ans") for name in known_names)
    remarked: set[str] = set()
    unread = _UnreadFields()
    for position, record in enumerate(chain(examined, records), 1):
        if not known_names.issuperset(record.fields):
            known_names.update(record.fields)
            examined.append(record)
            layout = infer_layout(examined, options, for_responses, str(path))
            _check_answer_columns_kept(reading.layout, layout, record.place)
            reading.layout = layout
        stop_if_cancelled()
        row = Row(record, layout, options, position)
        if not is_rgb_file:
            unread.look_in(row)
        for kind, remark in _remarks(row, is_rgb_file):
            if kind not in remarked:
                remarked.add(kind)
                note(f"{record.place}: {remark}")
        yield from _each_response(row) if for_responses else [row]
    unread.add_to(layout)
