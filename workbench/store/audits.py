"""Queries for the analysis of labels and audits. Each `scope` is an SQL condition on `run_results i`."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.records import Opinions, Sample
from workbench.store.codec import SAMPLE_COLUMNS, original_sample_from
from workbench.store.database import Store
from workbench.store.opinions import get_opinions


class SubjectRow(NamedTuple):
    """An answered result, with its subject: the hash of question and answer that labels apply to."""

    result_id: int
    sample: int
    subject: str
    opinions: Opinions


class CorrectedRow(NamedTuple):
    """A result whose expected answer was corrected, with its sample as the file gave it."""

    result_id: int
    task: str
    original: Sample
    raw: str
    reasoning: str


def _read_subject_rows(store: Store, sql: str) -> list[SubjectRow]:
    return [
        SubjectRow(result_id, sample, subject, get_opinions(store, opinions_id))
        for result_id, sample, subject, opinions_id in store.all(sql)
    ]


def subject_rows(store: Store, scope: str) -> list[SubjectRow]:
    """Return every answered result in the scope."""
    sql = f"SELECT i.id, i.sample, i.subject, i.opinions FROM run_results i WHERE {scope} AND i.status = 'ok'"
    return _read_subject_rows(store, sql)


def labelled_rows(store: Store, scope: str) -> list[SubjectRow]:
    """Return the latest result of each subject that has a label."""
    # With max(), SQLite takes the other columns from the row that holds the maximum.
    sql = f"""
        SELECT max(i.id), i.sample, i.subject, i.opinions
        FROM (SELECT DISTINCT subject FROM labels) l
        CROSS JOIN run_results i INDEXED BY results_by_subject ON i.subject = l.subject
        WHERE {scope}
        GROUP BY i.subject"""
    return _read_subject_rows(store, sql)


def labelled_and_judged_rows(store: Store) -> list[SubjectRow]:
    return labelled_rows(store, """+i.opinions IN (SELECT id FROM opinions WHERE instr(code, '"judge:'))""")


def corrected_rows(store: Store, scope: str, audited_only: bool = False) -> Iterator[CorrectedRow]:
    """Yield the answered results in the scope whose expected answer was corrected."""
    sql = f"""
        SELECT i.id, c.task, r.raw, r.reasoning, {SAMPLE_COLUMNS}
        FROM run_results i
        JOIN samples s ON s.id = i.sample
        JOIN cells c ON c.id = i.cell_id
        JOIN responses r ON r.id = i.response_id
        WHERE {scope} AND i.status = 'ok' AND i.sample IN (SELECT id FROM samples WHERE correction IS NOT NULL)"""
    if audited_only:
        sql += " AND i.subject IN (SELECT subject FROM labels WHERE audit)"
    for row in store.named(sql):
        yield CorrectedRow(row["id"], row["task"], original_sample_from(row), row["raw"], row["reasoning"])


def shared_subjects(store: Store, scope: str) -> list[set[str]]:
    """Return the subjects that the scope shares with each cell in the database, for cells that share any."""
    sql = f"""
        SELECT group_concat(other.subject)
        FROM (SELECT DISTINCT i.subject FROM run_results i WHERE {scope}) in_scope
        CROSS JOIN run_results other ON other.subject = in_scope.subject
        GROUP BY other.cell_id"""
    return [set(subjects.split(",")) for subjects in store.column(sql)]


def label_dates(store: Store, scope: str) -> list[tuple[str, str]]:
    """Return the subject and date of each label in the scope."""
    sql = f"""
        SELECT DISTINCT l.subject, l.created_at
        FROM labels l
        CROSS JOIN run_results i INDEXED BY results_by_subject ON i.subject = l.subject
        WHERE {scope}"""
    return store.all(sql)
