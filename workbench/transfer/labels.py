"""Moving labels between databases, as JSON Lines."""

from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import asdict, dataclass, field, replace
from functools import reduce
from itertools import combinations
from pathlib import Path

from workbench.datasets.files import Note
from workbench.records import Label, Outcome
from workbench.store import labels
from workbench.store.answer_edits import all_corrections
from workbench.store.database import Store
from workbench.text import json_line, one_line, plural
from workbench.transfer.label_dates import is_later
from workbench.transfer.label_files import read_labels


@dataclass(slots=True)
class Merge:
    added: int = 0
    unchanged: int = 0
    conflicts: list[str] = field(default_factory=list)

    def counts(self) -> str:
        return f"{self.added:,} added, {self.unchanged:,} already here, {plural(len(self.conflicts), 'conflict')}"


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


def _namesakes(store: Store, given: Iterable[Label], me: str, take_theirs: bool) -> set[str]:
    """Authors whose labels differ from those here under their name, and are no revision of them."""
    return {
        label.author
        for label in given
        for here in labels.get_labels(store, label.subject)
        if label.replaces(here) and label.outcome.differs_from(here.outcome)
        if label.author == me or not (take_theirs or is_later(label.created_at, here.created_at))
    }


def _joined(earlier: Label, later: Label) -> Label:
    """One person's two labels as one."""
    newer = not earlier.created_at or is_later(later.created_at, earlier.created_at)
    return replace(
        earlier,
        outcome=earlier.outcome if later.outcome == earlier.outcome else later.outcome.over(earlier.outcome),
        note=earlier.note if later.note in earlier.note else " / ".join(filter(None, (earlier.note, later.note))),
        created_at=later.created_at if newer else earlier.created_at,
        audit=earlier.audit or later.audit,
    )


def _apart(label: Label) -> Label:
    return replace(label, author=f"{label.author} (imported)")


def merge_labels(
    store: Store,
    given: Sequence[Label],
    merge: Merge,
    about: str,
    take_theirs: bool = False,
    revising: Collection[str] = (),
) -> None:
    """Every label for one subject is kept. Those already here go on deciding, unless `take_theirs`.

    The authors in `revising` replace what they said before.
    """
    ours, theirs = labels.get_labels(store, given[0].subject), list[Label]()
    for label in given:
        namesake = next((one for one in ours if label.replaces(one)), None)
        if namesake and label.outcome.differs_from(namesake.outcome) and label.author not in revising:
            label = _apart(label)
            namesake = next((one for one in ours if label.replaces(one)), None)
        if namesake:
            label = _joined(namesake, label)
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


def _in_date_order(given: Sequence[Label]) -> list[Label]:
    """As given, except that one person's labels for a response go by their dates."""
    ordered: list[Label] = []
    for label in given:
        later = (
            i for i, one in enumerate(ordered) if label.replaces(one) and is_later(one.created_at, label.created_at)
        )
        ordered.insert(next(later, len(ordered)), label)
    return ordered


def import_labels(store: Store, path: Path, take_theirs: bool, note: Note, me: str) -> Merge:
    """`me` is the author of the labels that are given here."""
    merge = Merge()
    if path.is_file() and not path.stat().st_size:  # the export of a database without labels
        return merge
    read = read_labels(path, note)
    earlier = labels.subjects_of_release_1(
        store, (one.subject for one, _ in read if not labels.is_known(store, one.subject))
    )
    by_subject: dict[str, tuple[str, list[Label]]] = {}
    for label, (place, fields, _) in read:
        about = f"{place} ({one_line(str(fields.get('question') or ''), 50)})"
        for subject, expectation in earlier.get(label.subject, {label.subject: label.expectation}).items():
            # Another tool's label names no expected answer, and is taken to be on the present one.
            expectation = expectation or labels.latest_expectation(store, subject)
            by_subject.setdefault(subject, (about, []))[1].append(
                replace(label, subject=subject, expectation=expectation)
            )
    with store.transaction():
        apart = _namesakes(store, (label for _, given in by_subject.values() for label in given), me, take_theirs)
        for about, rows in by_subject.values():
            given = _in_date_order(rows)
            if any(a.replaces(b) and a.outcome.differs_from(b.outcome) for a, b in combinations(given, 2)):
                note(f'{about}: one author labels it twice, and the latest counts. Name each person under "author".')
            last = [
                reduce(_joined, filter(one.replaces, given))
                for place, one in enumerate(given, 1)
                if not any(map(one.replaces, given[place:]))
            ]
            here = labels.get_labels(store, given[0].subject)
            # All of a namesake's labels, or kappa between the two would rest on their differences alone.
            named = [
                _apart(one) if one.author in apart and not (one.created_at and one in here) else one for one in last
            ]
            merge_labels(store, named, merge, about, take_theirs, revising={one.author for one in named} - {me})
    if strays := sum(not labels.is_known(store, subject) for subject in by_subject):
        note(
            f"{path}: no response here has {strays:,} of its subjects. Their labels are kept, and apply once one does."
        )
    return merge
