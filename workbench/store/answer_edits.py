"""Corrected expected answers. One holds wherever the same question came with the same original answer."""

import json
from dataclasses import replace
from typing import Any

from workbench.records import Answer, Sample
from workbench.store.codec import SAMPLE, id_list, sample_from
from workbench.store.database import Store
from workbench.text import encodable, now, to_json


def correction_of(store: Store, sample: Sample) -> str | None:
    """As JSON, for a sample as its file gives it."""
    sql = "SELECT answer FROM corrections WHERE key = ? AND original = ?"
    row = store.one(sql, (sample.key, to_json(sample.answer)))
    return row[0] if row else None


def as_corrected(store: Store, sample: Sample) -> Sample:
    answer = correction_of(store, sample)
    return replace(sample, answer=tuple(map(tuple, json.loads(answer))), answer_as_given=None) if answer else sample


def original_sample(store: Store, result_id: int) -> Sample:
    sql = f"SELECT {SAMPLE} FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.id = ?"
    return sample_from(dict(store.named(sql, (result_id,))[0]) | {"correction": None})


def put_correction(store: Store, original: Sample, answer: Answer, author: str) -> list[int]:
    """The original answer takes a correction back. Returns the results that must now be scored again."""
    was, stored = to_json(original.answer), None if answer == original.answer else to_json(answer)
    store.execute("DELETE FROM corrections WHERE key = ? AND original = ?", (original.key, was))
    if stored:
        about = {"question": original.question, "author": encodable(author), "created_at": now()}
        store.insert("corrections", {"key": original.key, "original": was, "answer": stored} | about)
    rows = store.all("SELECT id, details FROM samples WHERE key = ?", (original.key,))
    samples = id_list(one for one, details in rows if json.loads(details)[0] == json.loads(was))
    store.execute(f"UPDATE samples SET correction = ? WHERE id IN {samples}", (stored,))
    sql = f"SELECT i.id FROM cells c CROSS JOIN run_results i ON i.cell_id = c.id WHERE i.sample IN {samples}"
    return [one for (one,) in store.all(sql)]


def all_corrections(store: Store) -> list[dict[str, Any]]:
    rows = store.named("SELECT question, answer, original, author, created_at FROM corrections ORDER BY created_at")
    return [dict(row) | {name: json.loads(row[name]) for name in ("answer", "original")} for row in rows]


def corrected_samples(store: Store, run_id: int) -> int:
    sql = """SELECT count(*) FROM samples s WHERE correction IS NOT NULL AND EXISTS (SELECT 1 FROM cells c
        CROSS JOIN run_results i ON i.cell_id = c.id AND i.sample = s.id WHERE c.run_id = ?)"""
    return int(store.one(sql, (run_id,))[0])
