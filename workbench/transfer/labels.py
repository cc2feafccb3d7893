"""Exporting labels as JSON Lines, and merging imported labels with those in the database.

A label's subject identifies a question and a response. A subject's labels are stored in order, and the last decides.
"""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from itertools import combinations
from pathlib import Path
from typing import NamedTuple

from workbench.datasets.reading.files import Note, Record
from workbench.records import Label, Outcome
from workbench.store import labels
from workbench.store.answer_edits import all_corrections
from workbench.store.database import Store
from workbench.text import json_line, one_line, plural
from workbench.transfer.label_dates import is_later
from workbench.transfer.label_files import read_labels


def outcome_fields(outcome: Outcome) -> dict[str, object]:
    """Return an outcome, ready for JSON. "supported" is left out unless it is set."""
    fields = asdict(outcome)
    if outcome.supported is None:
        del fields["supported"]
    return fields


def label_fields(label: Label) -> dict[str, object]:
    return {
        "subject": label.subject,
        **outcome_fields(label.outcome),
        "author": label.author,
        "created_at": label.created_at,
        "note": label.note,
        "audit": label.audit,
        "expectation": label.expectation,
        "settles": label.settles,
        "category": label.category,
    }


def label_lines(store: Store) -> Iterator[str]:
    """Yield every label as a line of JSON, with the question and the response that it is about."""
    for label, question, response in labels.labels_with_context(store):
        yield json_line(label_fields(label) | {"question": question, "response": response})


def correction_lines(store: Store) -> Iterator[str]:
    """Return every edit of an expected answer, as a line of JSON."""
    return map(json_line, all_corrections(store))


@dataclass(slots=True)
class MergeReport:
    """A report of what happened to the imported labels."""

    added: int = 0
    unchanged: int = 0
    conflicts: list[str] = field(default_factory=list)

    def counts(self) -> str:
        return f"{self.added:,} added, {self.unchanged:,} unchanged, {plural(len(self.conflicts), 'conflict')}"


def _contradicts_same_author(label: Label, other: Label) -> bool:
    return label.replaces(other) and label.outcome.differs_from(other.outcome)


def _combined(earlier: Label, later: Label) -> Label:
    """Combine two labels by one person. The later outcome wins wherever it is set, and both notes are kept."""
    outcome = earlier.outcome
    if later.outcome != earlier.outcome:
        outcome = later.outcome.over(earlier.outcome)

    note = earlier.note
    if later.note not in earlier.note:
        note = f"{earlier.note} / {later.note}" if earlier.note else later.note

    created_at = earlier.created_at
    if not earlier.created_at or is_later(later.created_at, earlier.created_at):
        created_at = later.created_at

    audit = earlier.audit or later.audit
    category = later.category or earlier.category
    return replace(earlier, outcome=outcome, note=note, created_at=created_at, audit=audit, category=category)


def _under_separate_name(label: Label) -> Label:
    """Rename the author, who is assumed to be a different person from the one with that name in the database."""
    return replace(label, author=f"{label.author} (imported)")


def _label_replaced_by(label: Label, existing: Iterable[Label]) -> Label | None:
    return next((other for other in existing if label.replaces(other)), None)


def _conflicting_label(label: Label, ours: list[Label], previous: Label | None, take_theirs: bool) -> Label | None:
    """Return the stored label that `label` contradicts, if one of the two will decide the outcome.

    `previous` is the stored label that `label` replaces, if there is one.
    """
    others = [other for other in ours if other is not previous]
    if not others:
        return None
    if ours[-1] is previous and not take_theirs:
        return None  # this author's label decided before, and still does
    rival = others[-1]
    return rival if label.outcome.differs_from(rival.outcome) else None


def merge_labels(
    store: Store,
    incoming: Sequence[Label],
    report: MergeReport,
    place: str,
    take_theirs: bool = False,
    revising_authors: Collection[str] = (),
) -> None:
    """Merge one subject's incoming labels with its stored ones, which still decide unless `take_theirs` is set.

    A label that contradicts its author's stored one is kept under a separate name, unless that author is among
    `revising_authors`. Then it replaces the stored one.
    """
    subject = incoming[0].subject
    ours = labels.get_labels(store, subject)
    theirs = []
    for label in incoming:
        previous = _label_replaced_by(label, ours)
        if previous and label.outcome.differs_from(previous.outcome) and label.author not in revising_authors:
            label = _under_separate_name(label)
            previous = _label_replaced_by(label, ours)
        if previous:
            label = _combined(previous, label)

        if rival := _conflicting_label(label, ours, previous, take_theirs):
            winner = "theirs" if take_theirs else "yours"
            report.conflicts.append(
                f'{place}: yours is "{rival.outcome}" ({rival.author}), theirs is "{label.outcome}" '
                f"({label.author}); both are kept, and {winner} decides"
            )
        elif label == previous:
            report.unchanged += 1
        else:
            report.added += 1

        if previous and not take_theirs:
            ours[ours.index(previous)] = label
        else:
            ours = [other for other in ours if other is not previous]
            theirs.append(label)
    labels.put_labels(store, subject, [*ours, *theirs] if take_theirs else [*theirs, *ours])


class _SubjectLabels(NamedTuple):
    """A file's labels for one subject."""

    place: str
    """The first of their rows and its question, for messages."""
    labels: list[Label]


def _group_by_subject(store: Store, rows: Sequence[tuple[Label, Record]]) -> dict[str, _SubjectLabels]:
    """Group a file's labels by subject, translating subjects from release 0.1 into the current form."""
    unknown_subjects = (label.subject for label, _ in rows if not labels.is_known(store, label.subject))
    translations = labels.subjects_of_release_1(store, unknown_subjects)
    groups: dict[str, _SubjectLabels] = {}
    for label, record in rows:
        question = one_line(str(record.fields.get("question") or ""), 50)
        expectations_by_subject = translations.get(label.subject, {label.subject: label.expectation})
        for subject, expectation in expectations_by_subject.items():
            # Another tool's label names no expected answer, so it is assumed to be about the current one.
            expectation = expectation or labels.latest_expectation(store, subject)
            group = groups.setdefault(subject, _SubjectLabels(f"{record.place} ({question})", []))
            group.labels.append(replace(label, subject=subject, expectation=expectation))
    return groups


def _clashing_authors(store: Store, groups: Iterable[_SubjectLabels], me: str, take_theirs: bool) -> set[str]:
    """Return the file's authors who seem to be different people from those with the same name in the database.

    Such an author has a label that contradicts a stored one under their name, and that is not a revision of it.
    """
    authors = set()
    for group in groups:
        for label in group.labels:
            for stored in labels.get_labels(store, label.subject):
                if not _contradicts_same_author(label, stored):
                    continue
                is_revision = label.author != me and (take_theirs or is_later(label.created_at, stored.created_at))
                if not is_revision:
                    authors.add(label.author)
    return authors


def _in_date_order(incoming: Sequence[Label]) -> list[Label]:
    """Return one subject's labels in file order, except that each person's own labels are sorted by date."""
    ordered: list[Label] = []
    for label in incoming:
        for index, other in enumerate(ordered):
            if label.replaces(other) and is_later(other.created_at, label.created_at):
                ordered.insert(index, label)
                break
        else:
            ordered.append(label)
    return ordered


def _one_per_author(ordered: Sequence[Label]) -> list[Label]:
    """Combine each person's labels into one, which takes the position of their last."""
    combined = []
    for index, label in enumerate(ordered):
        has_successor = any(map(label.replaces, ordered[index + 1 :]))
        if not has_successor:
            same_author = filter(label.replaces, ordered)
            combined.append(reduce(_combined, same_author))
    return combined


def _with_clashing_authors_renamed(store: Store, incoming: Sequence[Label], clashing: Collection[str]) -> list[Label]:
    """Rename a clashing author in all of their labels, so that kappa is not computed from disagreements alone.

    A dated label that equals a stored one is a copy of it, and keeps its author.
    """
    stored = labels.get_labels(store, incoming[0].subject)
    renamed = []
    for label in incoming:
        is_copy = label.created_at and label in stored
        if label.author in clashing and not is_copy:
            label = _under_separate_name(label)
        renamed.append(label)
    return renamed


def import_labels(store: Store, path: Path, take_theirs: bool, note: Note, me: str) -> MergeReport:
    """Merge a file's labels into the database. `me` is the user's own name as an author."""
    report = MergeReport()
    if path.is_file() and not path.stat().st_size:  # the export of a database without labels
        return report
    groups = _group_by_subject(store, read_labels(path, note))
    with store.transaction():
        clashing = _clashing_authors(store, groups.values(), me, take_theirs)
        for place, file_labels in groups.values():
            ordered = _in_date_order(file_labels)
            if any(_contradicts_same_author(*pair) for pair in combinations(ordered, 2)):
                note(f'{place}: one author gave two labels, so the later one counts. Name each person in "author".')
            incoming = _with_clashing_authors_renamed(store, _one_per_author(ordered), clashing)
            revising_authors = {label.author for label in incoming} - {me}
            merge_labels(store, incoming, report, place, take_theirs, revising_authors)

    unmatched = sum(not labels.is_known(store, subject) for subject in groups)
    if unmatched:
        note(
            f"{path}: no response in the database matches {unmatched:,} of its subjects. "
            "Their labels are kept, and will apply once such a response is added."
        )
    return report
