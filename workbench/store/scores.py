"""The scores that named scorers gave each result."""

import json
from collections import defaultdict
from collections.abc import Iterable, Mapping
from dataclasses import astuple

from workbench.records import Score, ScorerInfo
from workbench.store.codec import id_list
from workbench.store.database import Store
from workbench.text import encodable, to_json

SCORES_WITH_SCORERS = """
    scores JOIN cells ON cells.id = scores.cell_id
    JOIN scorers ON scorers.run_id = cells.run_id AND scorers.name = scores.scorer"""
"""SQL that joins each score to the description of its scorer in the same run."""

CURRENT_VALUE = "iif(scores.version = scorers.version, value, NULL)"
"""SQL for a score's value. It is NULL where an interrupted rescoring left the score of an earlier version."""


def put_scores(store: Store, result_id: int, scores: Mapping[ScorerInfo, Score]) -> None:
    """Store a result's scores, replacing earlier ones by the same scorers. A deleted result gets none."""
    sql = """
        REPLACE INTO scores (result_id, scorer, version, cell_id, sample, value, reason, spans)
        SELECT id, ?, ?, cell_id, sample, ?, ?, ? FROM run_results WHERE id = ?"""
    scorer_sql = """
        REPLACE INTO scorers (run_id, name, version, is_rate, lower_is_better, reads_expected)
        SELECT c.run_id, ?, ?, ?, ?, ? FROM run_results i JOIN cells c ON c.id = i.cell_id WHERE i.id = ?"""
    for scorer, score in scores.items():
        store.execute(scorer_sql, (*astuple(scorer), result_id))
        spans = to_json(score.spans) if score.spans else None
        store.execute(sql, (scorer.name, scorer.version, score.value, encodable(score.reason), spans, result_id))


def remove_scores(store: Store, result_id: int, names: Iterable[str]) -> None:
    """Remove a result's scores by the scorers of these names."""
    sql = "DELETE FROM scores WHERE result_id = ? AND scorer IN (SELECT value FROM json_each(?))"
    store.execute(sql, (result_id, to_json(list(names))))


def outdate_scores(store: Store, result_id: int) -> None:
    """Clear the scores that depend on the expected answer, after that answer was corrected."""
    sql = """
        UPDATE scores SET value = NULL, spans = NULL, reason = 'the expected answer was corrected since'
        WHERE result_id = ? AND scorer IN (
            SELECT name FROM scorers JOIN cells USING (run_id) WHERE cells.id = scores.cell_id AND reads_expected
        )"""
    store.execute(sql, (result_id,))


def scores_of_results(store: Store, result_ids: Iterable[int]) -> dict[int, dict[str, Score]]:
    """Return the scores of these results, by result id and then by scorer."""
    scores: dict[int, dict[str, Score]] = defaultdict(dict)
    sql = f"SELECT result_id, scorer, value, reason, spans FROM scores WHERE result_id IN {id_list(result_ids)}"
    for result_id, scorer, value, reason, spans_json in store.all(sql):
        spans = tuple(map(tuple, json.loads(spans_json or "[]")))
        scores[result_id][scorer] = Score(value, reason, spans)
    return scores


def score_values_in_cells(store: Store, cell_ids: Iterable[int]) -> dict[int, dict[str, float | None]]:
    """Return the values of these cells' scores, by result id and then by scorer. None means that the scorer failed."""
    values: dict[int, dict[str, float | None]] = defaultdict(dict)
    sql = f"""
        SELECT result_id, scorer, {CURRENT_VALUE} FROM {SCORES_WITH_SCORERS}
        WHERE cell_id IN {id_list(cell_ids)}"""
    for result_id, scorer, value in store.each(sql):
        values[result_id][scorer] = value
    return values


def scorers_in_cells(store: Store, cell_ids: Iterable[int]) -> list[ScorerInfo]:
    """Return the scorers of these cells, the oldest run's first. A name occurs once for each different version."""
    sql = f"""
        SELECT name, version, is_rate, lower_is_better, reads_expected FROM scorers JOIN cells c USING (run_id)
        WHERE c.id IN {id_list(cell_ids)} AND EXISTS (SELECT 1 FROM scores WHERE cell_id = c.id AND scorer = name)
        ORDER BY run_id, name"""
    scorers = [
        ScorerInfo(name, version, bool(is_rate), bool(lower_is_better), bool(reads_expected))
        for name, version, is_rate, lower_is_better, reads_expected in store.all(sql)
    ]
    return list(reversed(dict.fromkeys(reversed(scorers))))
