"""Moving labels between databases, as JSON Lines."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from pathlib import Path

from workbench.datasets.containers import read_records
from workbench.datasets.files import Note, Record
from workbench.datasets.values import truth
from workbench.errors import WorkbenchError
from workbench.records import ASPECTS, Label, Outcome
from workbench.store import labels
from workbench.store.corrections import all_corrections
from workbench.store.database import Store
from workbench.text import encodable, json_line, one_line


@dataclass(slots=True)
class Merge:
    added: int = 0
    unchanged: int = 0
    conflicts: list[str] = field(default_factory=list)


def outcome_fields(outcome: Outcome | None) -> dict[str, object] | None:
    return (
        None
        if outcome is None
        else {name: said for name, said in asdict(outcome).items() if name != "supported" or said is not None}
    )


def label_fields(label: Label) -> dict[str, object]:
    who = {name: getattr(label, name) for name in ("author", "created_at", "note", "audit", "expectation", "settles")}
    return {"subject": label.subject, **(outcome_fields(label.outcome) or {}), **who}


def label_lines(store: Store) -> Iterator[str]:
    for label, question, response in labels.labels_with_context(store):
        yield json_line(label_fields(label) | {"question": question, "response": response})


def correction_lines(store: Store) -> Iterator[str]:
    return map(json_line, all_corrections(store))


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


def merge_labels(store: Store, given: Sequence[Label], merge: Merge, about: str, take_theirs: bool = False) -> None:
    """Every label for one subject is kept. Those already here go on deciding, unless `take_theirs`."""
    ours, theirs = labels.get_labels(store, given[0].subject), list[Label]()
    for label in given:
        namesake = next((one for one in ours if label.replaces(one)), None)
        if namesake and label.outcome.differs_from(namesake.outcome):
            label = replace(label, author=f"{label.author} (imported)")
            namesake = next((one for one in ours if label.replaces(one)), None)
        if namesake:
            note = (
                namesake.note if label.note in namesake.note else " / ".join(filter(None, (namesake.note, label.note)))
            )
            label = replace(namesake, outcome=label.outcome.over(namesake.outcome), note=note)
        deciding = next((one for one in reversed(ours) if one is not namesake), None)
        if deciding and label.outcome.differs_from(deciding.outcome) and (take_theirs or ours[-1] is deciding):
            merge.conflicts.append(
                f'{about}: yours is "{deciding.outcome}" ({deciding.author}), theirs is "{label.outcome}" '
                f"({label.author}); both are kept, and {'theirs' if take_theirs else 'yours'} decides"
            )
        elif label == namesake:
            merge.unchanged += 1
        else:
            merge.added += 1
        if namesake and not take_theirs:
            ours[ours.index(namesake)] = label
        else:
            ours, theirs = [one for one in ours if one is not namesake], [*theirs, label]
    labels.put_labels(store, given[0].subject, [*ours, *theirs] if take_theirs else [*theirs, *ours])


def import_labels(store: Store, path: Path, take_theirs: bool, note: Note) -> Merge:
    merge = Merge()
    if path.is_file() and not path.stat().st_size:  # the export of a database without labels
        return merge
    read = [(read_label(record), record) for record in read_records(path, lambda names: "subject" in names, note)]
    earlier = labels.subjects_of_release_1(
        store, (one.subject for one, _ in read if not labels.is_known(store, one.subject))
    )
    by_subject: dict[str, tuple[str, list[Label]]] = {}
    for label, (place, fields, _) in read:
        if label.subject in earlier:
            label = replace(label, subject=earlier[label.subject][0], expectation=earlier[label.subject][1])
        if not label.expectation:  # another tool's: it is taken to be on the answer that is expected now
            label = replace(label, expectation=labels.latest_expectation(store, label.subject))
        about = f"{place} ({one_line(str(fields.get('question') or ''), 50)})"
        by_subject.setdefault(label.subject, (about, []))[1].append(label)
    with store.transaction():
        for about, given in by_subject.values():
            merge_labels(store, given, merge, about, take_theirs)
    return merge
