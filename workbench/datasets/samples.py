"""Turning a file's record into a sample, or saying exactly why it is not one."""

import ast
import json
import re
import warnings
from collections.abc import Iterator
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.datasets.columns import DOCUMENT_FIELDS, FALLBACKS, field_of, fields_of, plain_name
from workbench.datasets.files import Note, Numeral, Record, format_of, json_records
from workbench.datasets.tables import csv_records, xlsx_records
from workbench.errors import WorkbenchError
from workbench.records import Answer, Instruction, Sample
from workbench.suites.ifeval.instructions import read_instructions
from workbench.text import encodable

_HAN = re.compile("[\u3400-\u9fff]")
_LATIN_WORD = re.compile("[A-Za-z]+")
_LOOKS_LIKE_LIST = re.compile(r"""\[\s*(?:["'\[{]|\]$|-?[\d.]+\s*(?:,.*)?\]$)""", re.DOTALL)
_EMPTY: tuple[Any, ...] = (None, "")


def sample_records(path: Path, note: Note) -> Iterator[Record]:
    kind = format_of(path)
    if kind == "json":
        return json_records(path, lambda fields: "question" in fields_of(fields), note)
    return xlsx_records(path, note) if kind == "xlsx" else csv_records(path, note)


def as_text(value: Any, name: str, place: str) -> str:
    if isinstance(value, str):
        return encodable(value)
    if isinstance(value, int | Numeral):
        return value.text if isinstance(value, Numeral) else json.dumps(value)
    raise WorkbenchError(f'{place}: "{name}" must be text or a number, not {json.dumps(value)[:40]}.')


def as_id(value: Any, name: str, place: str) -> str:
    """Data frames write the id 12 as 12.0."""
    return as_text(int(value) if isinstance(value, float) and value.is_integer() else value, name, place)


def _from_json(text: str) -> Any:
    return json.loads(text, parse_float=Numeral, strict=False)


def _unpacked(value: Any, name: str, place: str) -> Any:
    """A list written in a cell, as JSON or as Python prints it."""
    if not isinstance(value, str) or not _LOOKS_LIKE_LIST.match(value.strip()):
        return value
    for parse in (_from_json, lambda text: _from_json(json.dumps(ast.literal_eval(text)))):
        try:
            with warnings.catch_warnings(action="ignore"):
                return parse(value.strip())
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            continue
    raise WorkbenchError(f'{place}: "{name}" starts like a JSON list, but is not one. Check its quotes and brackets.')


def read_answer(value: Any, name: str, place: str) -> Answer:
    parts = value if isinstance(value, list) else [value]
    answer = tuple(tuple(as_text(one, name, place) for one in (p if isinstance(p, list) else [p])) for p in parts)
    if not answer or not all(part and all(map(str.strip, part)) for part in answer):
        raise WorkbenchError(f'{place}: "{name}" is empty, or has an empty part. Fill it in or remove the row.')
    return answer


def language_of(question: str, document: str = "") -> str:
    """Chinese if the question has some, and it or its first document is mostly so."""
    texts = (question, document[:300]) if _HAN.search(question) else ()
    return "zh" if any(len(_HAN.findall(text)) > len(_LATIN_WORD.findall(text)) for text in texts) else "en"


def _by_field(record: Record, in_cells: bool) -> dict[str, Any]:
    found: dict[str, list[tuple[int, str, Any]]] = {}
    for name, value in record.fields.items():
        if (field := field_of(name)) and value not in _EMPTY:
            if field[0] in ("instruction_id_list", "kwargs") or (in_cells and field[0] not in ("question", "id")):
                value = _unpacked(value, name.strip(), record.place)
            found.setdefault(field[0], []).append((field[1], name, value))
    values: dict[str, Any] = {}
    for key, columns in found.items():
        if key in DOCUMENT_FIELDS.values():
            ordered = [value for _, _, value in sorted(columns, key=lambda column: column[0])]
            values[key] = [item for value in ordered for item in (value if isinstance(value, list) else [value])]
            continue
        columns = [column for column in columns if plain_name(column[1]) not in FALLBACKS] or columns
        if any(value != columns[0][2] for _, _, value in columns):
            names = " and ".join(f'"{name}"' for _, name, _ in columns)
            raise WorkbenchError(f"{record.place}: {names} both give the {key}, and differ. Rename one.")
        values[key] = columns[0][2]
    return values


def _texts(values: list[Any], name: str, place: str) -> tuple[str, ...]:
    return tuple(as_text(value, name, place) for value in values)


def read_sample(record: Record, position: int, dataset: str, in_cells: bool = False) -> Sample:
    """`position` stands in for a missing id. `in_cells` says that lists may be written as text."""
    place, values = record.place, _by_field(record, in_cells)
    question = as_text(values.get("question", ""), "question", place)
    if not question.strip():
        raise WorkbenchError(f'{place}: "question" (or query, input) is empty. Fill it in or remove the row.')
    instructions: tuple[Instruction, ...] = ()
    if "instruction_id_list" in values:
        instructions = read_instructions(values["instruction_id_list"], values.get("kwargs"), _keyed(place, values))
    positive = values.get("positive", [])
    if "answer" not in values and (positive or not instructions):
        raise WorkbenchError(
            f'{place}: "answer" (or expected_answer, expected) is empty. Fill it in or remove the row.'
        )
    grouped = any(isinstance(item, list) for item in positive)
    if grouped and not all(isinstance(group, list) and group for group in positive):
        raise WorkbenchError(f'{place}: "positive" must be all documents, or all groups with a document in each.')
    groups = tuple(_texts(group, "positive", place) for group in positive) if grouped else ()
    relevant = () if grouped else _texts(positive, "positive", place)
    stated = values.get("language")
    return Sample(
        id=as_id(values.get("id", position), "id", place),
        question=question,
        answer=read_answer(values["answer"], "answer", place) if "answer" in values else (),
        fake_answer=read_answer(values["fakeanswer"], "fakeanswer", place)
        if values.get("fakeanswer", []) != []
        else (),
        language=stated
        if stated in ("en", "zh")
        else language_of(question, next(iter(groups[0] if groups else relevant), "")),
        instructions=instructions,
        positive=relevant,
        groups=groups,
        negative=_texts(values.get("negative", []), "negative", place),
        positive_wrong=_texts(values.get("positive_wrong", []), "positive_wrong", place),
        dataset=dataset,
        answer_as_given=values.get("answer") if isinstance(values.get("answer"), str | list) else None,
    )


def _keyed(place: str, values: dict[str, Any]) -> str:
    return f"{place} (key {values['id']})" if "id" in values else place


class Twins:
    """Tells apart a file's samples that ask the same question and expect different things."""

    def __init__(self) -> None:
        self._expected: dict[str, list[object]] = {}

    def numbered(self, sample: Sample) -> Sample:
        seen, own = self._expected.setdefault(sample.question, []), (sample.answer, sample.instructions)
        if own not in seen:
            seen.append(own)
        return replace(sample, twin=seen.index(own)) if own != seen[0] and sample.question.strip() else sample
