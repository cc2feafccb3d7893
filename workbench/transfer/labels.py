"""Moving labels between databases, as JSON Lines."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path

from workbench.datasets.files import Note, Record, json_records
from workbench.errors import WorkbenchError
from workbench.records import Label, Outcome
from workbench.store.database import Store
from workbench.store.labels import get_label, labels_with_context, put_label
from workbench.text import json_line, one_line

_ASPECTS = ("correct", "rejected", "flagged")


@dataclass(slots=True)
class Merge:
    added: int = 0
    unchanged: int = 0
    conflicts: list[str] = field(default_factory=list)


def label_fields(label: Label) -> dict[str, object]:
    said = {aspect: getattr(label.outcome, aspect) for aspect in _ASPECTS}
    who = {"author": label.author, "created_at": label.created_at, "note": label.note, "audit": label.audit}
    return {"subject": label.subject, **said, **who}


def label_lines(store: Store) -> Iterator[str]:
    for label, question, response in labels_with_context(store):
        yield json_line(label_fields(label) | {"question": question, "response": response})


def read_label(record: Record) -> Label:
    place, fields = record
    if not re.fullmatch("[0-9a-f]{32}", str(fields.get("subject"))):
        raise WorkbenchError(f'{place}: has no valid "subject". Use a file from `rgb-workbench labels export`.')
    for key in (*_ASPECTS, "audit"):
        if not isinstance(fields.get(key), bool | None):
            raise WorkbenchError(f'{place}: "{key}" must be true, false or null.')
    if fields.get("correct") and fields.get("rejected"):
        raise WorkbenchError(f'{place}: a response cannot be both "correct" and "rejected".')
    author, created_at, note = (str(fields.get(key) or "") for key in ("author", "created_at", "note"))
    outcome = Outcome(*(fields.get(aspect) for aspect in _ASPECTS))
    return Label(fields["subject"], outcome, author, created_at, note, bool(fields.get("audit")))


def merge_label(store: Store, theirs: Label, merge: Merge, about: str, take_theirs: bool = False) -> None:
    ours = get_label(store, theirs.subject)
    if ours is None:
        put_label(store, theirs.subject, theirs)
        merge.added += 1
        return
    pairs = [(getattr(ours.outcome, aspect), getattr(theirs.outcome, aspect)) for aspect in _ASPECTS]
    if any(None not in pair and pair[0] != pair[1] for pair in pairs):
        kept = "theirs" if take_theirs else "yours"
        merge.conflicts.append(
            f'{about}: yours is "{ours.outcome}" ({ours.author}), theirs is "{theirs.outcome}" ({theirs.author}); '
            f"kept {kept}"
        )
        if take_theirs:
            put_label(store, theirs.subject, theirs)
        return
    note = ours.note if theirs.note in ours.note else " / ".join(filter(None, (ours.note, theirs.note)))
    both = replace(ours, outcome=ours.outcome.over(theirs.outcome), note=note)
    if both == ours:
        merge.unchanged += 1
    else:
        put_label(store, both.subject, both)
        merge.added += 1


def import_labels(store: Store, path: Path, take_theirs: bool, note: Note) -> Merge:
    merge = Merge()
    if path.is_file() and not path.stat().st_size:  # the export of a database without labels
        return merge
    with store.transaction():
        for record in json_records(path, lambda fields: "subject" in fields, note):
            about = f"{record.place} ({one_line(str(record.fields.get('question') or ''), 50)})"
            merge_label(store, read_label(record), merge, about, take_theirs)
    return merge
