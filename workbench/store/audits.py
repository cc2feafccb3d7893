"""The rows that the analysis of labels and audits reads. Each `scope` is a condition on `run_results i`."""

from collections.abc import Iterator
from typing import NamedTuple

from workbench.records import Opinions, Sample
from workbench.store.codec import SAMPLE, sample_from
from workbench.store.database import Store
from workbench.store.opinions import get_opinions


class SubjectRow(NamedTuple):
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


def subject_rows(store: Store, scope: str) -> list[SubjectRow]:
    sql = f"SELECT i.id, i.sample, i.subject, i.opinions FROM run_results i WHERE {scope} AND i.status = 'ok'"
    return [
        SubjectRow(own, sample, subject, get_opinions(store, said)) for own, sample, subject, said in store.all(sql)
    ]


def labelled_rows(store: Store, scope: str) -> list[SubjectRow]:
    """The latest result of each subject that has a label."""
    sql = f"""SELECT max(i.id), i.sample, i.subject, i.opinions FROM (SELECT DISTINCT subject FROM labels) l
        CROSS JOIN run_results i INDEXED BY results_by_subject ON i.subject = l.subject
        WHERE {scope} GROUP BY i.subject"""
    return [
        SubjectRow(own, sample, subject, get_opinions(store, said)) for own, sample, subject, said in store.all(sql)
    ]


def corrected_rows(store: Store, scope: str, audited_only: bool = False) -> Iterator[CorrectedRow]:
    audited = "AND i.subject IN (SELECT subject FROM labels WHERE audit)" if audited_only else ""
    for row in store.named(
        f"""SELECT i.id, c.task, r.raw, r.reasoning, {SAMPLE} FROM run_results i
        JOIN samples s ON s.id = i.sample JOIN cells c ON c.id = i.cell_id JOIN responses r ON r.id = i.response_id
        WHERE {scope} AND i.status = 'ok' {audited}
        AND i.sample IN (SELECT id FROM samples WHERE correction IS NOT NULL)"""
    ):
        original = sample_from(dict(row) | {"correction": None})
        yield CorrectedRow(row["id"], row["task"], original, row["raw"], row["reasoning"])


def shared_subjects(store: Store, scope: str) -> list[set[str]]:
    """For each cell in the database, the subjects that it shares with the scope."""
    sql = f"""SELECT group_concat(o.subject) FROM (SELECT DISTINCT i.subject FROM run_results i WHERE {scope}) own
        CROSS JOIN run_results o ON o.subject = own.subject GROUP BY o.cell_id"""
    return [set(joined.split(",")) for (joined,) in store.all(sql)]


def label_dates(store: Store, scope: str) -> list[tuple[str, str]]:
    """The subject and date of each label in the scope."""
    sql = f"""SELECT DISTINCT l.subject, l.created_at FROM labels l
        CROSS JOIN run_results i INDEXED BY results_by_subject ON i.subject = l.subject WHERE {scope}"""
    return store.all(sql)
