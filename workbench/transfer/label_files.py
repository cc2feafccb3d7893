"""Reading labels from a file: our own export, or another tool's sheet."""

import re
from collections.abc import Iterable, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any

from workbench.datasets.reading.columns import plain_name
from workbench.datasets.reading.files import Note, Record, discard_note
from workbench.datasets.reading.records.containers import read_records
from workbench.datasets.reading.values import as_bool, is_blank, with_plain_keys
from workbench.errors import WorkbenchError
from workbench.records import ASPECTS, Label, Outcome
from workbench.text import encodable, one_line, plural
from workbench.transfer.label_dates import disambiguated, is_ambiguous, is_day_first

_FIELDS = ("subject", *ASPECTS, "created_at", "note", "audit", "expectation", "settles", "category")
_AUTHOR_NAMES = ("author", "annotator", "labeller", "labeler", "labelledby", "labeledby", "rater", "reviewer", "user")
_FIELDS_BY_PLAIN_NAME = {
    **{plain_name(field): field for field in _FIELDS},
    **dict.fromkeys(_AUTHOR_NAMES, "author"),
    **dict.fromkeys(("comment", "notes"), "note"),
    "iscorrect": "correct",
}
# Some tools give a label as one word, in a column named "label" or "verdict".
_LABEL_WORDS = {
    **dict.fromkeys(("right", "correct", "true", "yes", "1", "pass"), "correct"),
    **dict.fromkeys(("wrong", "incorrect", "false", "no", "0", "fail"), "wrong"),
    **dict.fromkeys(("rejected", "declined", "refused"), "rejected"),
    "answered": "answered",
}


def _is_subject(value: object) -> bool:
    """Return whether the value has the form of a subject, the digest that identifies a question and a response."""
    return re.fullmatch("[0-9a-f]{32}", str(value)) is not None


def read_outcome(record: Record) -> Outcome:
    """Read the outcome of a record whose fields have our names, and check all of its boolean fields."""
    for name in (*ASPECTS, "audit", "settles"):
        value = record.fields.get(name)
        if value is not None and as_bool(value) is None:
            raise WorkbenchError(f'{record.place}: "{name}" must be true, false or null.')
    return Outcome(**{aspect: as_bool(record.fields.get(aspect)) for aspect in ASPECTS})


def read_label(record: Record) -> Label:
    """Read a label from a record whose fields have our names."""
    fields = record.fields
    if not _is_subject(fields.get("subject")):
        raise WorkbenchError(
            f'{record.place}: "subject" is missing or invalid. Copy it from `rgb-workbench export` or `labels export`.'
        )
    outcome = read_outcome(record)
    if outcome.correct and outcome.rejected:
        raise WorkbenchError(f'{record.place}: a response cannot be both "correct" and "rejected".')

    def text(name: str) -> str:
        return encodable(str(fields.get(name) or ""))

    return Label(
        subject=fields["subject"],
        outcome=outcome,
        author=text("author") or "unknown",
        created_at=text("created_at"),
        note=text("note"),
        audit=bool(as_bool(fields.get("audit"))),
        expectation=text("expectation"),
        settles=bool(as_bool(fields.get("settles"))),
        category=text("category").strip(),
    )


def _label_word(record: Record) -> str | None:
    """Return the record's label as one word, if it gives one."""
    for name, value in record.fields.items():
        if plain_name(name) in ("label", "verdict") and not is_blank(value) and not isinstance(value, dict):
            return str(value)
    return None


def _aspects_of_word(word: str, place: str) -> dict[str, bool | None]:
    meaning = _LABEL_WORDS.get(word.strip().lower())
    if meaning is None:
        raise WorkbenchError(f'{place}: the label "{one_line(word, 40)}" is not right, wrong or rejected.')
    if meaning == "answered":
        return {"rejected": False}
    return {"correct": meaning == "correct", "rejected": True if meaning == "rejected" else None}


def _with_our_names(record: Record, uses_words: bool) -> Record:
    """Return the record without its blank fields, and with another tool's fields copied to our names.

    `uses_words` means that the file gives its labels as words. Its other outcome columns then come from the scorer.
    """
    fields = {name: value for name, value in record.fields.items() if not is_blank(value)}
    renamed: dict[str, Any] = {}
    for name, value in fields.items():
        if our_name := _FIELDS_BY_PLAIN_NAME.get(plain_name(name)):
            renamed.setdefault(our_name, value)
    if uses_words:
        scorer_aspects = ASPECTS if "model" in fields else ("correct", "rejected")
        renamed |= dict.fromkeys(scorer_aspects, None)
    word = _label_word(record)
    if word is not None:
        renamed |= _aspects_of_word(word, record.place)
    return record._replace(fields=fields | renamed)


def scored_as(outcome: Outcome) -> str:
    """Return the aspects that are true, as an export lists them beside its verdict columns."""
    return " ".join(aspect for aspect in ASPECTS if getattr(outcome, aspect)) or "none"


def _only_what_a_person_wrote(record: Record) -> Record:
    """Remove the automatic verdicts from an export's row, keeping its `label` and any cell that was changed."""
    fields = dict(record.fields)
    exported = str(fields.get("scored_as") or "").split()
    for aspect in ASPECTS:
        value = fields.get(aspect)
        is_unchanged = not exported or is_blank(value) or as_bool(value) == (aspect in exported)
        if is_unchanged:
            fields[aspect] = None
    # The date belongs to the response, not to the label.
    return record._replace(fields=fields | {"created_at": None})


def _has_subject(names: Iterable[str]) -> bool:
    return "subject" in map(plain_name, names)


def is_label_file(path: Path) -> bool:
    """Return whether the file's first record names a subject, and is not from an export of results."""
    try:
        first_record = next(read_records(path, _has_subject, discard_note), None)
    except WorkbenchError:
        return False
    if first_record is None:
        return False
    fields = with_plain_keys(first_record.fields)
    return _is_subject(fields.get("subject")) and "identity" not in fields


def _with_clear_dates(labels: Sequence[Label], path: Path, note: Note) -> list[Label]:
    """Resolve dates such as 10/2/2026 by the file's other dates. The first that stays ambiguous gets a note."""
    day_first = is_day_first(label.created_at for label in labels)
    labels = [replace(label, created_at=disambiguated(label.created_at, day_first)) for label in labels]
    for label in labels:
        if is_ambiguous(label.created_at):
            note(
                f'{path}: the date "{label.created_at}" is ambiguous. '
                "If the order of two labels is unclear, both are kept. Write dates as YYYY-MM-DD."
            )
            break
    return labels


def _check_has_outcome_column(records: Sequence[Record], path: Path) -> None:
    headers = dict.fromkeys(name for record in records for name in record.fields)
    if headers.keys().isdisjoint(ASPECTS):
        raise WorkbenchError(
            f"{path}: no column is named {', '.join(ASPECTS)} or label. Found: {one_line(', '.join(headers))}."
        )


def read_labels(path: Path, note: Note) -> list[tuple[Label, Record]]:
    """Return each label in a file, with its record. Rows that have neither an outcome nor a note are left out."""
    originals = list(read_records(path, _has_subject, note))
    if not originals:
        return []
    is_export_of_results = {"model", "borderline"} <= originals[0].fields.keys()
    if is_export_of_results:
        originals = list(map(_only_what_a_person_wrote, originals))
    uses_words = not is_export_of_results and any(_label_word(record) is not None for record in originals)
    records = []
    labels = []
    for original in originals:
        record = _with_our_names(original, uses_words)
        label = read_label(record)
        if "author" not in record.fields:
            label = replace(label, author=encodable(path.stem))
        records.append(record)
        labels.append(label)

    if any("author" not in record.fields for record in records):
        note(f'{path}: labels without an "author" are attributed to {path.stem}.')
    labels = _with_clear_dates(labels, path, note)

    pairs = zip(labels, records, strict=True)
    filled = [(label, record) for label, record in pairs if label.outcome != Outcome() or label.note or label.category]
    if not filled and is_export_of_results:
        raise WorkbenchError(
            f'{path} is an export, and its verdicts are automatic. Write right, wrong or rejected in a column "label".'
        )
    if not filled:
        _check_has_outcome_column(originals, path)
    if len(filled) < len(labels):
        note(f"{path}: the import skips {plural(len(labels) - len(filled), 'row')} with no label and no note.")
    return filled
