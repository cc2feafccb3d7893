"""People's labels. Each person's is kept, and applies to a text for a question in any run."""

from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import partial

from workbench.records import ASPECTS, Label, Opinions, Outcome, Sample
from workbench.store.codec import SAMPLE, Columns, sample_from
from workbench.store.database import Store
from workbench.store.opinions import change_opinions
from workbench.text import digest, encodable


def _label_from(row: Columns) -> Label:
    outcome = Outcome(*(None if row[aspect] is None else bool(row[aspect]) for aspect in ASPECTS))
    who = (row["author"], row["created_at"], row["note"])
    return Label(row["subject"], outcome, *who, bool(row["audit"]), row["expectation"], bool(row["settles"]))


def get_labels(store: Store, subject: str) -> list[Label]:
    """With the one that decides last."""
    return [_label_from(row) for row in store.named("SELECT * FROM labels WHERE subject = ? ORDER BY rank", (subject,))]


def applying(labels: Sequence[Label], expectation: str) -> tuple[Label, ...]:
    """One for each person: theirs for this expected answer, else their latest."""
    chosen = {label.author: label for label in sorted(labels, key=lambda label: label.expectation == expectation)}
    return tuple(label for label in labels if chosen[label.author] is label)


def _twins_expectations(store: Store, sample: Sample) -> set[str]:
    sql = f"SELECT {SAMPLE} FROM samples s WHERE dataset = ? AND question = ? AND twin != ?"
    return {sample_from(row).expectation for row in store.named(sql, (sample.dataset, sample.question, sample.twin))}


def labels_on(store: Store, labels: Sequence[Label], sample: Sample) -> tuple[Label, ...]:
    """Those of a subject's labels that count for this sample.

    Where its file asks the question again with another answer, a label given under that answer is the other row's.
    """
    expectation = sample.expectation
    if any(label.expectation not in ("", expectation) for label in labels):
        others = _twins_expectations(store, sample) - {expectation}
        labels = [label for label in labels if label.expectation not in others]
    return applying(labels, expectation)


def with_labels(store: Store, opinions: Opinions, labels: Sequence[Label], sample: Sample) -> Opinions:
    return opinions.labelled(labels_on(store, labels, sample), sample.expectation)


def put_labels(store: Store, subject: str, labels: Sequence[Label]) -> None:
    """Make these the subject's labels, in rising authority, and bring every result with that subject into line."""
    with store.transaction():
        store.execute("DELETE FROM labels WHERE subject = ?", (subject,))
        for rank, label in enumerate(labels):
            columns = {
                "subject": subject,
                "rank": rank,
                "author": encodable(label.author),
                "note": encodable(label.note),
            }
            columns |= {name: getattr(label, name) for name in ("created_at", "audit", "expectation", "settles")}
            store.insert("labels", columns | {aspect: getattr(label.outcome, aspect) for aspect in ASPECTS})
        sql = f"SELECT i.id, {SAMPLE} FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.subject = ?"
        for row in store.named(sql, (subject,)):
            change_opinions(store, row["id"], partial(with_labels, store, labels=labels, sample=sample_from(row)))


def labels_with_context(store: Store) -> list[tuple[Label, str | None, str | None]]:
    """Every label, with its question and response where this database has them. Of a subject's, the last decides."""
    rows = store.named(
        """SELECT l.*, s.question, coalesce(r.answer, r.raw) AS response FROM labels l
        LEFT JOIN run_results i ON i.id = (SELECT min(id) FROM run_results WHERE subject = l.subject)
        LEFT JOIN samples s ON s.id = i.sample LEFT JOIN responses r ON r.id = i.response_id
        ORDER BY (SELECT min(created_at) FROM labels WHERE subject = l.subject), l.subject, l.rank"""
    )
    return [(_label_from(row), row["question"], row["response"]) for row in rows]


def is_known(store: Store, subject: str) -> bool:
    return store.one("SELECT 1 FROM run_results WHERE subject = ?", (subject,)) is not None


def latest_expectation(store: Store, subject: str) -> str:
    """Empty if no result has this subject."""
    sql = f"""SELECT {SAMPLE} FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.subject = ?
        ORDER BY i.id DESC LIMIT 1"""
    return next((sample_from(row).expectation for row in store.named(sql, (subject,))), "")


def stray_subjects(store: Store) -> set[str]:
    """Those that have labels, and no result here."""
    sql = "SELECT DISTINCT subject FROM labels l WHERE NOT EXISTS (SELECT 1 FROM run_results WHERE subject = l.subject)"
    return {subject for (subject,) in store.all(sql)}


def subjects_of_release_1(store: Store, wanted: Iterable[str], run_id: int | None = None) -> dict[str, dict[str, str]]:
    """Release 1 made a subject from the expected answer too. For each that is found: today's, with that expectation."""
    wanted = set(wanted)
    found: dict[str, dict[str, str]] = {}
    cells = store.all("SELECT id FROM cells WHERE ? IN (run_id, 0)", (run_id or 0,)) if wanted else []
    for (cell_id,) in cells:
        for row in store.named(
            f"""SELECT i.subject, coalesce(r.answer, r.raw) AS response, {SAMPLE} FROM run_results i
            JOIN samples s ON s.id = i.sample JOIN responses r ON r.id = i.response_id
            WHERE i.cell_id = {int(cell_id)} AND i.status = 'ok'"""
        ):
            expectation = sample_from(dict(row) | {"correction": None}).expectation
            if (earlier := digest(expectation, row["response"].strip())) in wanted:
                found.setdefault(earlier, {})[row["subject"]] = expectation
    return found


def adopt_strays(store: Store, run_id: int) -> None:
    """Labels from a file of release 1 may have come before their responses."""
    for earlier, subjects in subjects_of_release_1(store, stray_subjects(store), run_id).items():
        with store.transaction():
            strays = get_labels(store, earlier)
            for subject, expectation in subjects.items():
                adopted = [replace(label, subject=subject, expectation=expectation) for label in strays]
                put_labels(store, subject, [*adopted, *get_labels(store, subject)])
            put_labels(store, earlier, [])
