"""People's labels.

A label belongs to a subject: a hash of a question and an answer's text. It applies to every result with that subject,
in any run. Each person's labels are kept, and a subject's last label decides.
"""

from collections.abc import Iterable, Iterator, Sequence
from dataclasses import replace
from functools import partial
from typing import Any

from workbench.records import ASPECTS, Label, Opinions, Outcome, Sample
from workbench.store.codec import SAMPLE_COLUMNS, Row, original_sample_from, sample_from
from workbench.store.database import Store
from workbench.store.opinions import change_opinions
from workbench.text import digest, encodable


def _label_from(row: Row) -> Label:
    aspects = {aspect: bool(row[aspect]) for aspect in ASPECTS if row[aspect] is not None}
    return Label(
        subject=row["subject"],
        outcome=Outcome(**aspects),
        author=row["author"],
        created_at=row["created_at"],
        note=row["note"],
        audit=bool(row["audit"]),
        expectation=row["expectation"],
        settles=bool(row["settles"]),
        category=row["category"],
    )


def _label_columns(label: Label) -> dict[str, Any]:
    aspects = {aspect: getattr(label.outcome, aspect) for aspect in ASPECTS}
    return {
        "author": encodable(label.author),
        "note": encodable(label.note),
        "created_at": label.created_at,
        "audit": label.audit,
        "expectation": label.expectation,
        "settles": label.settles,
        "category": encodable(label.category),
        **aspects,
    }


def get_labels(store: Store, subject: str) -> list[Label]:
    """Return a subject's labels. The last one decides."""
    rows = store.named("SELECT * FROM labels WHERE subject = ? ORDER BY rank", (subject,))
    return [_label_from(row) for row in rows]


def applying(labels: Sequence[Label], expectation: str) -> tuple[Label, ...]:
    """Return one label per person: their latest for this expected answer, or else their latest overall."""
    latest = {label.author: label for label in labels}
    latest_for_answer = {label.author: label for label in labels if label.expectation == expectation}
    chosen = latest | latest_for_answer
    return tuple(label for label in labels if chosen[label.author] is label)


def _expectations_of_twins(store: Store, sample: Sample) -> set[str]:
    """Return the expectations of the other samples in the dataset that ask the same question."""
    sql = f"SELECT {SAMPLE_COLUMNS} FROM samples s WHERE dataset = ? AND question = ? AND twin != ?"
    rows = store.named(sql, (sample.dataset, sample.question, sample.twin))
    return {sample_from(row).expectation for row in rows}


def labels_on(store: Store, labels: Sequence[Label], sample: Sample) -> tuple[Label, ...]:
    """Return the labels of a subject that apply to this sample.

    A file may ask one question twice with different answers. A label given under the other row's answer belongs to
    that row, and is left out.
    """
    expectation = sample.expectation
    if any(label.expectation not in ("", expectation) for label in labels):
        of_other_rows = _expectations_of_twins(store, sample) - {expectation}
        labels = [label for label in labels if label.expectation not in of_other_rows]
    return applying(labels, expectation)


def with_labels(store: Store, opinions: Opinions, labels: Sequence[Label], sample: Sample) -> Opinions:
    """Return the opinions, with their labels replaced by the given labels that apply to this sample."""
    return opinions.labelled(labels_on(store, labels, sample), sample.expectation)


def put_labels(store: Store, subject: str, labels: Sequence[Label]) -> None:
    """Replace the subject's labels, and update every result with that subject. The last label decides."""
    with store.transaction():
        store.execute("DELETE FROM labels WHERE subject = ?", (subject,))
        for rank, label in enumerate(labels):
            store.insert("labels", {"subject": subject, "rank": rank} | _label_columns(label))

        sql = f"SELECT i.id, {SAMPLE_COLUMNS} FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.subject = ?"
        for row in store.named(sql, (subject,)):
            apply_labels = partial(with_labels, store, labels=labels, sample=sample_from(row))
            change_opinions(store, row["id"], apply_labels)


def labels_with_context(store: Store) -> list[tuple[Label, str | None, str | None]]:
    """Return every label, with its question and response if this database has them.

    A subject's deciding label comes last.
    """
    sql = """
        SELECT l.*, s.question, coalesce(r.answer, r.raw) AS response
        FROM labels l
        LEFT JOIN run_results i ON i.id = (SELECT min(id) FROM run_results WHERE subject = l.subject)
        LEFT JOIN samples s ON s.id = i.sample
        LEFT JOIN responses r ON r.id = i.response_id
        ORDER BY (SELECT min(created_at) FROM labels WHERE subject = l.subject), l.subject, l.rank"""
    return [(_label_from(row), row["question"], row["response"]) for row in store.named(sql)]


def is_known(store: Store, subject: str) -> bool:
    """Return whether any result has this subject."""
    return store.one("SELECT 1 FROM run_results WHERE subject = ?", (subject,)) is not None


def latest_expectation(store: Store, subject: str) -> str:
    """Return the expectation of the latest result with this subject, or an empty text if there is none."""
    sql = f"""
        SELECT {SAMPLE_COLUMNS} FROM run_results i JOIN samples s ON s.id = i.sample
        WHERE i.subject = ?
        ORDER BY i.id DESC LIMIT 1"""
    rows = store.named(sql, (subject,))
    return sample_from(rows[0]).expectation if rows else ""


def _orphaned_subjects(store: Store) -> list[str]:
    """Return the subjects that have labels, but no result in this database."""
    sql = "SELECT DISTINCT subject FROM labels l WHERE NOT EXISTS (SELECT 1 FROM run_results WHERE subject = l.subject)"
    return store.column(sql)


def _answered_rows(store: Store, run_id: int | None) -> Iterator[Row]:
    """Yield the subject, response and sample of each answered result of a run, or of all runs.

    One cell is read at a time.
    """
    if run_id:
        cell_ids = store.column("SELECT id FROM cells WHERE run_id = ?", (run_id,))
    else:
        cell_ids = store.column("SELECT id FROM cells")
    sql = f"""
        SELECT i.subject, coalesce(r.answer, r.raw) AS response, {SAMPLE_COLUMNS}
        FROM run_results i
        JOIN samples s ON s.id = i.sample
        JOIN responses r ON r.id = i.response_id
        WHERE i.cell_id = ? AND i.status = 'ok'"""
    for cell_id in cell_ids:
        yield from store.named(sql, (cell_id,))


def subjects_of_release_1(store: Store, wanted: Iterable[str], run_id: int | None = None) -> dict[str, dict[str, str]]:
    """Translate subjects from release 0.1, which also hashed the expected answer.

    For each wanted subject that matches stored results, return their current subjects, each with its expectation.
    """
    wanted = set(wanted)
    if not wanted:
        return {}
    translations: dict[str, dict[str, str]] = {}
    for row in _answered_rows(store, run_id):
        expectation = original_sample_from(row).expectation
        old_subject = digest(expectation, row["response"].strip())
        if old_subject in wanted:
            translations.setdefault(old_subject, {})[row["subject"]] = expectation
    return translations


def attach_v1_labels(store: Store, run_id: int) -> None:
    """Attach to a run's results any labels from release 0.1 that were imported before their responses."""
    translations = subjects_of_release_1(store, _orphaned_subjects(store), run_id)
    for old_subject, expectations in translations.items():
        with store.transaction():
            orphans = get_labels(store, old_subject)
            for subject, expectation in expectations.items():
                adopted = [replace(label, subject=subject, expectation=expectation) for label in orphans]
                put_labels(store, subject, [*adopted, *get_labels(store, subject)])
            put_labels(store, old_subject, [])
