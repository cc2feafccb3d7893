"""The scores that named scorers gave each result."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import asdict

from workbench.records import Score, ScorerInfo
from workbench.store.codec import id_list
from workbench.store.database import Store
from workbench.text import encodable, to_json


def put_scores(store: Store, result_id: int, scores: Mapping[ScorerInfo, Score]) -> None:
    """In place of earlier ones by the same scorers. Nothing happens to a result that has been deleted."""
    for scorer, score in scores.items():
        store.insert("scorers", asdict(scorer), "REPLACE")
        spans = to_json(score.spans) if score.spans else None
        store.execute(
            "REPLACE INTO scores SELECT id, ?, ?, cell_id, sample, ?, ?, ? FROM run_results WHERE id = ?",
            (scorer.name, scorer.version, score.value, encodable(score.reason), spans, result_id),
        )


def remove_scores(store: Store, result_id: int, names: Iterable[str]) -> None:
    sql = "DELETE FROM scores WHERE result_id = ? AND scorer IN (SELECT value FROM json_each(?))"
    store.execute(sql, (result_id, to_json(list(names))))


def outdate_scores(store: Store, result_id: int) -> None:
    """For when the expected answer is corrected."""
    store.execute(
        """UPDATE scores SET value = NULL, spans = NULL, reason = 'the expected answer was corrected since'
        WHERE result_id = ? AND scorer IN (SELECT name FROM scorers WHERE reads_expected)""",
        (result_id,),
    )


def scores_of(store: Store, result_ids: Iterable[int]) -> dict[int, dict[str, Score]]:
    """By result, and then by scorer."""
    found: dict[int, dict[str, Score]] = defaultdict(dict)
    sql = f"SELECT result_id, scorer, value, reason, spans FROM scores WHERE result_id IN {id_list(result_ids)}"
    for result_id, scorer, value, reason, spans in store.all(sql):
        found[result_id][scorer] = Score(value, reason, tuple(map(tuple, json.loads(spans or "[]"))))
    return found


def values_in(store: Store, cell_ids: Iterable[int]) -> dict[int, dict[str, float]]:
    """By result, and then by scorer, the values that are known."""
    found: dict[int, dict[str, float]] = defaultdict(dict)
    sql = f"SELECT result_id, scorer, value FROM scores WHERE cell_id IN {id_list(cell_ids)} AND value IS NOT NULL"
    for result_id, scorer, value in store.each(sql):
        found[result_id][scorer] = value
    return found


def scorers_in(store: Store, cell_ids: Iterable[int]) -> list[ScorerInfo]:
    """Those that have scored a result of these cells."""
    rows = store.all(
        f"""SELECT * FROM scorers
        WHERE EXISTS (SELECT 1 FROM scores WHERE cell_id IN {id_list(cell_ids)} AND scorer = name)"""
    )
    return [ScorerInfo(name, version, *map(bool, flags)) for name, version, *flags in rows]
