"""People's labels and judge models' judgements. Both apply to a text for a sample, in any run."""

from collections.abc import Sequence
from typing import Any

from workbench.records import Label, Outcome
from workbench.store.codec import outcome_from
from workbench.store.database import Store
from workbench.text import encodable, now

LABEL = "l.subject, l.correct, l.rejected, l.flagged, l.author, l.created_at, l.note, l.audit"


def label_from(row: Sequence[Any]) -> Label | None:
    return Label(row[0], outcome_from(row[1:4]), row[4], row[5], row[6], bool(row[7])) if row[0] else None


def get_label(store: Store, subject: str) -> Label | None:
    row = store.one(f"SELECT {LABEL} FROM labels l WHERE subject = ?", (subject,))
    return label_from(row) if row else None


def put_label(store: Store, subject: str, label: Label | None) -> None:
    """Set the subject's label, or with None remove it."""
    if label is None:
        store.execute("DELETE FROM labels WHERE subject = ?", (subject,))
        return
    said = label.outcome
    store.execute(
        "INSERT OR REPLACE INTO labels VALUES (?, ?, ?, ?, ?, ?, ?, ?)",
        (
            *(subject, said.correct, said.rejected, said.flagged),
            *(encodable(label.author), label.created_at, encodable(label.note), label.audit),
        ),
    )


def labels_with_context(store: Store) -> list[tuple[Label, str | None, str | None]]:
    """Every label, with its question and response where this database has them."""
    rows = store.all(
        f"""SELECT {LABEL}, s.question, coalesce(r.answer, r.raw) FROM labels l
        LEFT JOIN (SELECT subject, min(id) AS id FROM items WHERE subject IN (SELECT subject FROM labels)
            GROUP BY subject) f ON f.subject = l.subject
        LEFT JOIN items i ON i.id = f.id LEFT JOIN samples s ON s.id = i.sample
        LEFT JOIN responses r ON r.id = i.response_id ORDER BY l.created_at"""
    )
    return [(label, row[8], row[9]) for row in rows if (label := label_from(row))]


def put_judgement(store: Store, subject: str, said: Outcome, model: str) -> None:
    """Fields that `said` is silent on keep their earlier judgement."""
    store.execute(
        """INSERT INTO judgements VALUES (?, ?, ?, ?, ?, ?) ON CONFLICT (subject) DO UPDATE SET
        correct = coalesce(excluded.correct, correct), rejected = coalesce(excluded.rejected, rejected),
        flagged = coalesce(excluded.flagged, flagged), model = excluded.model, created_at = excluded.created_at""",
        (subject, said.correct, said.rejected, said.flagged, model, now()),
    )
