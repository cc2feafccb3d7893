"""A file, row by row, with an account of how it was read."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import partial
from itertools import chain, islice
from pathlib import Path
from typing import Any

from workbench.datasets.columns import ReadOptions, plain_name, role_of, unknown_headers
from workbench.datasets.containers import read_records
from workbench.datasets.files import Note
from workbench.datasets.layout import Layout, flattened, is_header, layout_of
from workbench.datasets.samples import Row
from workbench.errors import WorkbenchError
from workbench.records import Sample
from workbench.text import one_line, plural

_LOOKED_AT = 100
_METRIC = re.compile("faithfulness|answerrelevan|context(?:precision|recall|relevan)|groundedness")
_SHOWN_AS = {
    "positive": "relevant documents",
    "negative": "noise documents",
    "positive_wrong": "false documents",
    "assertion": "answer",
}


@dataclass(slots=True)
class Reading:
    """Which column became what, what was ignored, and the first sample."""

    layout: Layout = field(default_factory=Layout)
    first: Sample | None = None
    response: str | None = None

    def as_data(self) -> dict[str, Any]:
        one = self.first
        first = one and {
            **{
                name: getattr(one, name) for name in ("id", "question", "answer", "negative", "unanswerable", "history")
            },
            "positive": one.positive or one.groups,
            "tags": dict(one.tags),
            "response": self.response,
        }
        columns = {role: [name.strip() for name in names] for role, names in self.layout.roles.items()}
        return {"columns": columns, "tags": self.layout.tags, "ignored": self.layout.ignored, "first": first}

    def lines(self) -> list[str]:
        layout, one = self.layout, self.first
        parts = [
            f"{_SHOWN_AS.get(role, role)} ← {one_line(', '.join(names), 80)}" for role, names in layout.roles.items()
        ]
        lines = [f"Columns: {'; '.join(parts)}."]
        lines += [
            f"{title}: {one_line(', '.join(names))}."
            for title, names in (("Tags", layout.tags), ("Ignored", layout.ignored))
            if names
        ]
        if one:
            expected = (
                "unanswerable"
                if one.unanswerable
                else " + ".join(" | ".join(part[:4]) for part in one.answer) or "none"
            )
            relevant = len(one.positive) + sum(map(len, one.groups))
            lines.append(f"First sample: {one_line(one.question, 120)}")
            if one.history:
                lines.append(
                    f"  after {plural(len(one.history), 'earlier turn')}: {one_line(one.history[0]['content'], 90)}"
                )
            lines.append(f"  expected: {one_line(expected, 120)}")
            if relevant or one.negative:
                roles = (
                    f"{relevant} relevant, {len(one.negative)} noise"
                    if one.answer
                    else plural(len(one.negative), "document")
                )
                lines.append(
                    f"  documents: {roles}: {one_line(next(chain(one.positive, *one.groups, one.negative)), 90)}"
                )
            if self.response is not None:
                lines.append(f"  response: {one_line(self.response, 120)}")
        return lines


def _doubts(layout: Layout, options: ReadOptions, responses: bool) -> Iterator[str]:
    """A column named `answer` is expected in some files and a response in others, so a guess about it is told."""
    expected, others = layout.of("answer"), [plain_name(name) for name in (*layout.tags, *layout.ignored)]
    if layout.first_choice is not None:
        yield f"the answers are taken to count the choices from {layout.first_choice}. If they do not, write letters."
    if "answer" in options.columns or "response" in options.columns:
        return
    if "answer" in map(plain_name, layout.of("response")):
        instead = f'"{expected[0].strip()}" the expected answer' if expected else "nothing is expected"
        yield f'"answer" is taken to be a response, and {instead}. --column answer=HEADER changes that.'
    elif passed := next((name for name in others if name in ("reference", "references", "gold", "truth")), None):
        yield f'"{passed}" does not look like expected answers, so it is not. --column answer=HEADER changes that.'
    elif not responses and "answer" in map(plain_name, expected) and any(map(_METRIC.match, others)):
        yield '"answer" is taken to be the expected one, but the file looks like results. `import` reads them as such.'


def read_rows(path: Path, options: ReadOptions, note: Note, reading: Reading, responses: bool = False) -> Iterator[Row]:
    """The layout is that of the first rows, and is kept in `reading`."""
    records = map(flattened, read_records(path, partial(is_header, options=options, responses=responses), note))
    opening = list(islice(records, _LOOKED_AT))
    if not opening:
        raise WorkbenchError(f"{path}: holds no {'responses' if responses else 'samples'}.")
    layout = reading.layout = layout_of(opening, options, responses, str(path))
    known = {name for record in opening for name in record.fields}
    if responses:
        needed: dict[str, object] = {"response": layout.of("response") or "all_rate" in known}
    else:
        expected = any(map(layout.of, ("answer", "assertion", "aliases", "instruction_id_list", "unanswerable")))
        needed = {"question": layout.of("question"), "answer": expected or options.unanswerable}
    for role in (role for role, there in needed.items() if not there):
        raise unknown_headers(
            f"{path}: no column is known as the {role}",
            dict.fromkeys(chain.from_iterable(one.fields for one in opening)),
        )
    for doubt in _doubts(layout, options, responses):
        note(f"{path}: {doubt}")
    checked = not layout.of("assertion")
    told = options.answers is not None or any(plain_name(name) in ("positive", "ans") for name in known)  # RGB's own
    for record in chain(opening, records):
        if not known.issuperset(record.fields):
            known.update(record.fields)
            opening.append(record)
            before, layout = layout, layout_of(opening, options, responses, str(path))
            if moved := [name for name in before.of("answer") if name not in layout.of("answer")]:
                late = next(name for name in layout.of("answer") if role_of(name))
                raise WorkbenchError(
                    f'{record.place}: "{late}" first appears here, so "{moved[0]}" may be no expected answer. '
                    "Choose with --column answer=HEADER."
                )
            reading.layout = layout
        row = Row(record, layout, options)
        if (
            not told
            and any(
                isinstance(value, list) and len(value) > 1 and not any(isinstance(one, list | dict) for one in value)
                for _, value in row.given("answer", as_lists=True)
            )
            and len(row.answer()[0]) > 1
        ):
            told = True
            note(
                f"{record.place}: a list of answers was read as parts that must all appear. "
                "If any one of them is right, pass --answers any."
            )
        if not checked and (checks := row.checks()):
            checked = True
            note(f"{record.place}: {checks[0]}. Such checks state no answer, and are left out.")
        yield row
