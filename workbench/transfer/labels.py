"""Moving labels between databases, as JSON Lines."""

import re
from collections.abc import Collection, Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import asdict, dataclass, field, replace
from itertools import combinations, islice
from pathlib import Path

from workbench.datasets.columns import plain_name
from workbench.datasets.containers import read_records
from workbench.datasets.files import Note, Record
from workbench.datasets.values import is_blank, truth
from workbench.errors import WorkbenchError
from workbench.records import ASPECTS, Label, Outcome
from workbench.store import labels
from workbench.store.corrections import all_corrections
from workbench.store.database import Store
from workbench.text import encodable, json_line, one_line, plural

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


def _under_our_names(record: Record) -> Record:
    """Other tools name the columns their own way, and may give the verdict as one word."""
    fields = {name: value for name, value in record.fields.items() if not is_blank(value)}
    named = {_NAMES[plain_name(name)]: value for name, value in reversed(fields.items()) if plain_name(name) in _NAMES}
    word = next((value for name, value in fields.items() if plain_name(name) in ("label", "verdict")), None)
    if word is not None and not isinstance(word, dict) and not named.keys() & set(ASPECTS):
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
            fields = _under_our_names(record).fields
            return bool(re.fullmatch("[0-9a-f]{32}", str(fields.get("subject")))) and "model" not in fields
    return False


def _read_labels(path: Path, note: Note) -> list[tuple[Label, Record]]:
    records = list(read_records(path, _has_subject, note))
    read = [(read_label(record), record) for record in map(_under_our_names, records)]
    if any("author" not in record.fields for _, record in read):
        note(f'{path}: labels that name no "author" are taken to be by {path.stem}.')
        read = [
            (one if "author" in row.fields else replace(one, author=encodable(path.stem)), row) for one, row in read
        ]
    given = [(label, record) for label, record in read if label.outcome != Outcome() or label.note]
    headers = dict.fromkeys(name for record in records for name in record.fields)
    if read and not given and not headers.keys() & set(ASPECTS):
        raise WorkbenchError(
            f"{path}: no column gives {', '.join(ASPECTS)} or label. Found: {one_line(', '.join(headers))}."
        )
    if len(given) < len(read):
        note(f"{path}: left out {plural(len(read) - len(given), 'row')} with no verdict and no note.")
    return given


def _namesakes(store: Store, given: Iterable[Label], me: str, take_theirs: bool) -> set[str]:
    """Authors whose labels differ from those here under their name, and are no revision of them."""
    return {
        label.author
        for label in given
        for here in labels.get_labels(store, label.subject)
        if label.replaces(here) and label.outcome.differs_from(here.outcome)
        if label.author == me or not (take_theirs or label.created_at > here.created_at > "")
    }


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
            label = replace(label, author=f"{label.author} (imported)")
            namesake = next((one for one in ours if label.replaces(one)), None)
        if namesake:
            note = (
                namesake.note if label.note in namesake.note else " / ".join(filter(None, (namesake.note, label.note)))
            )
            when = max(label.created_at, namesake.created_at)
            said = namesake.outcome if label.outcome == namesake.outcome else label.outcome.over(namesake.outcome)
            label = replace(namesake, outcome=said, note=note, created_at=when)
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


def import_labels(store: Store, path: Path, take_theirs: bool, note: Note, me: str) -> Merge:
    """`me` is the author of the labels that are given here."""
    merge = Merge()
    if path.is_file() and not path.stat().st_size:  # the export of a database without labels
        return merge
    read = _read_labels(path, note)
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
        apart = _namesakes(store, (label for _, given in by_subject.values() for label in given), me, take_theirs)
        for about, given in by_subject.values():
            if any(a.replaces(b) and a.outcome.differs_from(b.outcome) for a, b in combinations(given, 2)):
                note(f'{about}: one author labels it twice, and the last counts. Name each person under "author".')
            last = [one for place, one in enumerate(given, 1) if not any(map(one.replaces, given[place:]))]
            here = labels.get_labels(store, given[0].subject)
            # All of a namesake's labels, or kappa between the two would rest on their differences alone.
            named = [
                replace(one, author=f"{one.author} (imported)")
                if one.author in apart and not (one.created_at and one in here)
                else one
                for one in last
            ]
            merge_labels(store, named, merge, about, take_theirs, revising={one.author for one in named} - {me})
    if strays := sum(not labels.is_known(store, subject) for subject in by_subject):
        note(
            f"{path}: no response here has {strays:,} of its subjects. Their labels are kept, and apply once one does."
        )
    return merge
