"""Reading a file row by row, and reporting to the user how it was read."""

import re
from collections.abc import Collection, Iterator
from dataclasses import dataclass, field, replace
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from workbench.datasets.columns import ReadOptions, missing_column_error, plain_name, role_of
from workbench.datasets.containers import read_records
from workbench.datasets.continuations import merge_continuations
from workbench.datasets.files import Note
from workbench.datasets.flattening import flattened
from workbench.datasets.headers import is_header
from workbench.datasets.layout import Layout, infer_layout
from workbench.datasets.samples import Row
from workbench.datasets.traces import without_inner_spans
from workbench.datasets.unwrapping import several_responses
from workbench.errors import WorkbenchError
from workbench.records import Sample
from workbench.text import one_line, plural

_ROWS_FOR_LAYOUT = 100
_METRIC_NAME = re.compile("faithfulness|answerrelevan|context(?:precision|recall|relevan)|groundedness")
_ROLES_WITH_EXPECTATION = ("answer", "assertion", "aliases", "instruction_id_list", "unanswerable")
_ROLE_TITLES = {
    "positive": "relevant documents",
    "negative": "noise documents",
    "positive_wrong": "false documents",
    "assertion": "answer",
    "document_ids": "document ids",
}


def _describe_layout(layout: Layout) -> Iterator[str]:
    assignments = [
        f"{_ROLE_TITLES.get(role, role)} ← {one_line(', '.join(names), 80)}" for role, names in layout.roles.items()
    ]
    yield f"Columns: {'; '.join(assignments)}."
    if layout.tags:
        yield f"Tags: {one_line(', '.join(layout.tags))}."
    if layout.ignored:
        yield f"Ignored: {one_line(', '.join(layout.ignored))}."


def _describe_answer(sample: Sample) -> str:
    if sample.unanswerable:
        return "unanswerable"
    parts = [" | ".join(spellings[:4]) for spellings in sample.answer]
    return " + ".join(parts) or "none"


def _describe_sample(sample: Sample) -> Iterator[str]:
    yield f"First sample: {one_line(sample.question, 120)}"
    if sample.history:
        first_turn = one_line(sample.history[0]["content"], 90)
        yield f"  after {plural(len(sample.history), 'earlier turn')}: {first_turn}"
    yield f"  expected: {one_line(_describe_answer(sample), 120)}"

    relevant = list(chain(sample.positive, *sample.groups))
    documents = [*relevant, *sample.negative]
    if not documents:
        return
    if sample.answer:
        counts = f"{len(relevant)} relevant, {len(sample.negative)} noise"
    else:
        counts = plural(len(sample.negative), "document")
    yield f"  documents: {counts}: {one_line(documents[0], 90)}"


@dataclass(slots=True)
class Reading:
    """A report of how a file was read: each column's role, and the first sample with its response."""

    layout: Layout = field(default_factory=Layout)
    first_sample: Sample | None = None
    first_response: str | None = None

    def _first_sample_data(self) -> dict[str, Any] | None:
        sample = self.first_sample
        if sample is None:
            return None
        return {
            "id": sample.id,
            "question": sample.question,
            "answer": sample.answer,
            "negative": sample.negative,
            "unanswerable": sample.unanswerable,
            "history": sample.history,
            "positive": sample.positive or sample.groups,
            "tags": dict(sample.tags),
            "response": self.first_response,
        }

    def as_data(self) -> dict[str, Any]:
        """The report, ready for JSON."""
        return {
            "columns": {role: [name.strip() for name in names] for role, names in self.layout.roles.items()},
            "tags": self.layout.tags,
            "ignored": self.layout.ignored,
            "first": self._first_sample_data(),
        }

    def lines(self) -> list[str]:
        """The report as text."""
        lines = list(_describe_layout(self.layout))
        if self.first_sample is None:
            return lines
        lines += _describe_sample(self.first_sample)
        if self.first_response is not None:
            lines.append(f"  response: {one_line(self.first_response, 120)}")
        return lines


def _missing_role(layout: Layout, names: Collection[str], options: ReadOptions, for_responses: bool) -> str | None:
    """The first role that the file needs and has no column for."""
    if for_responses:
        is_rgb_summary = "all_rate" in names
        return None if layout.columns("response") or is_rgb_summary else "response"
    if not layout.columns("question"):
        return "question"
    has_expectation = any(map(layout.columns, _ROLES_WITH_EXPECTATION))
    return None if has_expectation or options.unanswerable else "answer"


def _answer_column_guess(layout: Layout, for_responses: bool) -> str | None:
    """Describe a guess about a column named `answer`, which is expected in some files and a response in others."""
    answer_columns = layout.columns("answer")
    if "answer" in map(plain_name, layout.columns("response")):
        instead = f'"{answer_columns[0].strip()}" the expected answer' if answer_columns else "nothing is expected"
        return f'"answer" is taken to be a response, and {instead}. --column answer=HEADER changes that.'

    if not for_responses and answer_columns and role_of(answer_columns[0].rpartition(".")[0]) == "response":
        return f'"{answer_columns[0]}" is taken to be the expected answer. If it is a response, use `import`.'

    unused = [plain_name(name) for name in (*layout.tags, *layout.ignored)]
    for name in unused:
        if name in ("reference", "references", "gold", "truth"):
            return f'"{name}" does not look like expected answers, so is not read as them. Use --column answer=HEADER.'

    has_metrics = any(map(_METRIC_NAME.match, unused))
    if has_metrics and not for_responses and "answer" in map(plain_name, answer_columns):
        return '"answer" is taken to be the expected one, but the file looks like results. `import` reads them as such.'
    return None


def _guesses(layout: Layout, options: ReadOptions, for_responses: bool) -> Iterator[str]:
    """Describe the guesses in a layout that the user should check."""
    if layout.first_choice is not None:
        yield f"the answers are taken to count the choices from {layout.first_choice}. If they do not, write letters."
    if layout.joined_answers:
        yield "the answers are taken to be lists, with semicolons or bars between their items."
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


def _note_parts(row: Row) -> str | None:
    """For an answer that is a list that is read as parts, though its author may have meant alternatives."""
    is_list = any(_is_flat_list_of_several(value) for _, value in row.fields("answer", parse_lists=True))
    if is_list and len(row.answer()[0]) > 1:
        return (
            "a list of answers was read as parts that must all appear. If any one of them is right, pass --answers any."
        )
    return None


def _note_checks(row: Row) -> str | None:
    checks = row.assertions_without_answer()
    return f"{checks[0]}. Such checks state no answer, and are left out." if checks else None


def _note_repeats(row: Row) -> str | None:
    count = len(_each_response(row))
    return f"holds {count} responses. Those of one model are read as repeats." if count > 1 else None


def _each_response(row: Row) -> list[Row]:
    """A row for each response that the record holds."""
    name, value = row.field("response")
    records = (row.record._replace(fields=row.record.fields | {name: item}) for item in several_responses(value))
    return [replace(row, record=record) for record in records] or [row]


def read_rows(
    path: Path, options: ReadOptions, note: Note, reading: Reading, for_responses: bool = False
) -> Iterator[Row]:
    """The rows of a file. Its layout is inferred from the first rows, and stored in `reading`.

    The layout is inferred again whenever a later row brings a new column.
    """
    finds_header = partial(is_header, options=options, for_responses=for_responses)
    whole_records = without_inner_spans(read_records(path, finds_header, note, options.records), note)
    records = (flattened(record, options.columns.values()) for record in merge_continuations(whole_records, note))
    examined = list(islice(records, _ROWS_FOR_LAYOUT))
    if not examined:
        raise WorkbenchError(f"{path}: holds no {'responses' if for_responses else 'samples'}.")
    layout = infer_layout(examined, options, for_responses, str(path))
    reading.layout = layout

    names = [name for record in examined for name in record.fields]
    known_names = set(names)
    if role := _missing_role(layout, known_names, options, for_responses):
        raise missing_column_error(f"{path}: no column was recognised as the {role}", dict.fromkeys(names))
    for guess in _guesses(layout, options, for_responses):
        note(f"{path}: {guess}")

    is_rgb_file = any(plain_name(name) in ("positive", "ans") for name in known_names)
    checks = [_note_checks] if layout.columns("assertion") else []
    if options.answers is None and not is_rgb_file:
        checks.append(_note_parts)
    if for_responses:
        checks.append(_note_repeats)

    for position, record in enumerate(chain(examined, records), 1):
        if not known_names.issuperset(record.fields):
            known_names.update(record.fields)
            examined.append(record)
            layout = infer_layout(examined, options, for_responses, str(path))
            _check_answer_columns_kept(reading.layout, layout, record.place)
            reading.layout = layout
        row = Row(record, layout, options, position)
        for check in list(checks):
            if remark := check(row):  # each is given once, at the first row that it applies to
                checks.remove(check)
                note(f"{record.place}: {remark}")
        yield from _each_response(row) if for_responses else [row]
