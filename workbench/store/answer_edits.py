"""Corrections of expected answers. A correction applies to every sample with the same question and original answer."""

import json
from dataclasses import replace
from typing import Any

from workbench.records import Answer, Sample
from workbench.store.codec import SAMPLE_COLUMNS, answer_from, id_list, original_sample_from
from workbench.store.database import Store
from workbench.text import encodable, now, to_json


def correction_json(store: Store, sample: Sample) -> str | None:
    """Return the corrected answer as JSON, or None if there is none. `sample` must have its original answer."""
    sql = "SELECT answer FROM corrections WHERE key = ? AND original = ?"
    row = store.one(sql, (sample.key, to_json(sample.answer)))
    return row[0] if row else None


def as_corrected(store: Store, sample: Sample) -> Sample:
    """Return the sample with its corrected answer, if it has one."""
    correction = correction_json(store, sample)
    if not correction:
        return sample
    return replace(sample, answer=answer_from(json.loads(correction)), answer_as_given=None)


def original_sample(store: Store, result_id: int) -> Sample:
    """Return a result's sample as its file gave it, before any correction."""
    sql = f"SELECT {SAMPLE_COLUMNS} FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.id = ?"
    rows = store.named(sql, (result_id,))
    return original_sample_from(rows[0])


def put_correction(store: Store, original: Sample, answer: Answer, author: str) -> list[int]:
    """Correct a sample's expected answer, and return the ids of the results that must now be scored again.

    Giving the original answer undoes the correction.
    """
    original_json = to_json(original.answer)
    store.execute("DELETE FROM corrections WHERE key = ? AND original = ?", (original.key, original_json))
    corrected_json = None
    if answer != original.answer:
        corrected_json = to_json(answer)
        columns = {
            "key": original.key,
            "original": original_json,
            "answer": corrected_json,
            "question": original.question,
            "author": encodable(author),
            "created_at": now(),
        }
        store.insert("corrections", columns)

    samples = id_list(_samples_expecting(store, original.key, original_json))
    store.execute(f"UPDATE samples SET correction = ? WHERE id IN {samples}", (corrected_json,))
    sql = f"SELECT i.id FROM cells c CROSS JOIN run_results i ON i.cell_id = c.id WHERE i.sample IN {samples}"
    return store.column(sql)


def _samples_expecting(store: Store, sample_key: str, answer_json: str) -> list[int]:
    """Return the ids of the samples with this key whose files give this answer."""
    answer = json.loads(answer_json)
    sample_ids = []
    for sample_id, details in store.all("SELECT id, details FROM samples WHERE key = ?", (sample_key,)):
        original_answer = json.loads(details)["answer"]
        if original_answer == answer:
            sample_ids.append(sample_id)
    return sample_ids


def all_corrections(store: Store) -> list[dict[str, Any]]:
    """Return every correction, oldest first."""
    sql = "SELECT question, answer, original, author, created_at FROM corrections ORDER BY created_at"
    corrections = []
    for row in store.named(sql):
        correction = dict(row)
        correction["answer"] = json.loads(row["answer"])
        correction["original"] = json.loads(row["original"])
        corrections.append(correction)
    return corrections


def count_corrected_samples(store: Store, run_id: int) -> int:
    sql = """
        SELECT count(*) FROM samples s
        WHERE correction IS NOT NULL AND EXISTS (
            SELECT 1 FROM cells c
            CROSS JOIN run_results i ON i.cell_id = c.id AND i.sample = s.id
            WHERE c.run_id = ?
        )"""
    return int(store.one(sql, (run_id,))[0])
