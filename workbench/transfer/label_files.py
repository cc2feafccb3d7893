"""Reading labels from a file: our own export, or another tool's sheet."""

import re
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from itertools import islice
from pathlib import Path

from workbench.datasets.columns import plain_name
from workbench.datasets.containers import read_records
from workbench.datasets.files import Note, Record
from workbench.datasets.values import is_blank, truth
from workbench.errors import WorkbenchError
from workbench.records import ASPECTS, Label, Outcome
from workbench.text import encodable, one_line, plural
from workbench.transfer.label_dates import is_day_first, readings, unambiguous

_AUTHORS = ("author", "annotator", "labeller", "labeler", "labelledby", "labeledby", "rater", "reviewer", "user")
_NAMES = {
    plain_name(name): name for name in ("subject", *ASPECTS, "created_at", "note", "audit", "expectation", "settles")
}
_NAMES |= dict.fromkeys(_AUTHORS, "author") | {"iscorrect": "correct", "comment": "note", "notes": "note"}
_VERDICTS = {
    **dict.fromkeys(("right", "correct", "true", "yes", "1", "pass"), "correct"),
    **dict.fromkeys(("wrong", "incorrect", "false", "no", "0", "fail"), "wrong"),
    **dict.fromkeys(("rejected", "declined", "refused"), "rejected"),
}


def read_outcome(record: Record) -> Outcome:
    place, fields, _ = record
    for key in (*ASPECTS, "audit", "settles"):
        if fields.get(key) is not None and truth(fields[key]) is None:
            raise WorkbenchError(f'{place}: "{key}" must be true, false or null.')
    return Outcome(*(truth(fields.get(aspect)) for aspect in ASPECTS))


def read_label(record: Record) -> Label:
    place, fields, _ = record
    if not re.fullmatch("[0-9a-f]{32}", str(fields.get("subject"))):
        raise WorkbenchError(
            f'{place}: has no valid "subject". Take it from `rgb-workbench export` or `labels export`.'
        )
    if (outcome := read_outcome(record)).correct and outcome.rejected:
        raise WorkbenchError(f'{place}: a response cannot be both "correct" and "rejected".')
    author, created_at, note, expectation = (
        encodable(str(fields.get(key) or "")) for key in ("author", "created_at", "note", "expectation")
    )
    return Label(
        fields["subject"],
        outcome,
        author or "unknown",
        created_at,
        note,
        bool(truth(fields.get("audit"))),
        expectation,
        bool(truth(fields.get("settles"))),
    )


def _word_of(record: Record) -> object:
    named = (value for name, value in record.fields.items() if plain_name(name) in ("label", "verdict"))
    return next((value for value in named if not (is_blank(value) or isinstance(value, dict))), None)


def _under_our_names(record: Record, by_word: bool) -> Record:
    """Other tools name the columns their own way. `by_word`: the verdict is one word, and the rest is the scorer's."""
    fields = {name: value for name, value in record.fields.items() if not is_blank(value)}
    named = {_NAMES[plain_name(name)]: value for name, value in reversed(fields.items()) if plain_name(name) in _NAMES}
    if by_word:
        named |= dict.fromkeys(ASPECTS if "model" in fields else ("correct", "rejected"))
    if (word := _word_of(record)) is not None:
        if (said := _VERDICTS.get(str(word).strip().lower())) is None:
            raise WorkbenchError(
                f'{record.place}: the label "{one_line(str(word), 40)}" is not right, wrong or rejected.'
            )
        named |= {"correct": said == "correct", "rejected": said == "rejected" or None}
    return record._replace(fields=fields | named)


def _has_subject(names: Iterable[str]) -> bool:
    return "subject" in map(plain_name, names)


def is_label_file(path: Path) -> bool:
    """Whether it names subjects, and is no export of responses."""
    with suppress(WorkbenchError):
        for record in islice(read_records(path, _has_subject, lambda _: None), 1):
            fields = {plain_name(name): value for name, value in record.fields.items()}
            return bool(re.fullmatch("[0-9a-f]{32}", str(fields.get("subject")))) and "identity" not in fields
    return False


def read_labels(path: Path, note: Note) -> list[tuple[Label, Record]]:
    records = list(read_records(path, _has_subject, note))
    by_word = any(_word_of(record) is not None for record in records)
    read = [(read_label(record), record) for record in (_under_our_names(one, by_word) for one in records)]
    if records and not by_word and {"model", "borderline"} <= records[0].fields.keys():
        note(f'{path} is an export, so "correct" is the scorer\'s word wherever nobody changed it.')
    if any("author" not in record.fields for _, record in read):
        note(f'{path}: labels that name no "author" are taken to be by {path.stem}.')
        read = [
            (one if "author" in row.fields else replace(one, author=encodable(path.stem)), row) for one, row in read
        ]
    day_first = is_day_first(label.created_at for label, _ in read)
    read = [(replace(label, created_at=unambiguous(label.created_at, day_first)), row) for label, row in read]
    if unclear := next((label.created_at for label, _ in read if len(readings(label.created_at)) > 1), None):
        note(
            f'{path}: the date "{unclear}" reads two ways. Where that matters, both labels are kept. Write YYYY-MM-DD.'
        )
    given = [(label, record) for label, record in read if label.outcome != Outcome() or label.note]
    headers = dict.fromkeys(name for record in records for name in record.fields)
    if read and not given and not headers.keys() & set(ASPECTS):
        raise WorkbenchError(
            f"{path}: no column gives {', '.join(ASPECTS)} or label. Found: {one_line(', '.join(headers))}."
        )
    if len(given) < len(read):
        note(f"{path}: left out {plural(len(read) - len(given), 'row')} with no verdict and no note.")
    return given
