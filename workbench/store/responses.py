"""Storing responses, finding them for reuse, and attaching them with their assessments to a run's results."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workbench.records import Assessment, Opinions, Response, Result, Sample
from workbench.store.codec import RESPONSE_COLUMNS, response_columns, response_from, subject_of
from workbench.store.database import Store
from workbench.store.labels import get_labels, with_labels
from workbench.store.opinions import opinions_of_result, put_opinions
from workbench.store.scores import put_scores
from workbench.text import digest

_RECENT_RESPONSES = 500


def identity_of(endpoint: str, model: str, parameters: Mapping[str, Any], messages_hash: str, repeat: int) -> str:
    """Return the cache key of a request. A stored response is reused for any request with the same identity."""
    return digest(endpoint, model, json.dumps(parameters, sort_keys=True), messages_hash, str(repeat))


def find_response(store: Store, identity: str, only_run: int | None = None) -> tuple[int, Response] | None:
    """Return the latest successful response with this identity, and its id."""
    sql = f"""
        SELECT r.id, {RESPONSE_COLUMNS} FROM responses r INDEXED BY responses_by_identity
        WHERE identity = ? AND error IS NULL AND (? IS NULL OR run_id = ?)
        ORDER BY id DESC"""
    for row in store.named(sql, (identity, only_run, only_run)):
        response = response_from(row)
        # Release 0.1 stored no error for a response that ended before its answer. Decoding adds the error.
        if response.error is None:
            return row["id"], response
    return None


def same_response(store: Store, identity: str, response: Response) -> int | None:
    """Return the id of this exact response, if it is already stored."""
    sql = "SELECT id FROM responses WHERE identity = ? AND created_at = ? AND raw = ? AND (error IS ? OR truncated)"
    row = store.one(sql, (identity, response.created_at, response.raw, response.error))
    return row[0] if row else None


def add_response(
    store: Store,
    response: Response,
    *,
    identity: str,
    run_id: int | None,
    request_id: int,
    endpoint: str,
    model: str,
    output_cost: float | None = None,
) -> int:
    """Store a response, and return its id. `run_id` is the run that paid for it, if any did."""
    columns = {
        "identity": identity,
        "run_id": run_id,
        "request_id": request_id,
        "endpoint": endpoint,
        "model": model,
        "output_cost_usd": output_cost,
        **response_columns(response),
    }
    return store.insert("responses", columns)


def attach_failure(store: Store, result_id: int, response_id: int) -> None:
    """Mark a result as failed, with the response that holds the error."""
    store.execute("UPDATE run_results SET status = 'failed', response_id = ? WHERE id = ?", (response_id, result_id))


def _with_stored_labels(store: Store, opinions: Opinions, subject: str, sample: Sample) -> Opinions:
    labels = get_labels(store, subject)
    if not labels:
        return opinions
    return with_labels(store, opinions, labels, sample)


def _greatest_doubt(assessment: Assessment) -> float:
    return max(opinion.doubt for opinion in assessment.opinions.given)


def attach(
    store: Store, result_id: int, response_id: int, response: Response, sample: Sample, made: Assessment
) -> None:
    """Mark a result as answered, with its response and assessment. Existing labels on the same text apply at once."""
    subject = subject_of(sample.key, response.raw)
    opinions = _with_stored_labels(store, made.opinions, subject, sample)
    opinions_id = put_opinions(store, opinions)
    doubt = _greatest_doubt(made)
    sql = """
        UPDATE run_results
        SET status = 'ok', response_id = ?, subject = ?, latency_s = ?, cost_usd = ?,
            opinions = ?, doubt = ?, reason = ?, scorer = ?
        WHERE id = ?"""
    store.execute(
        sql,
        (response_id, subject, response.latency, response.cost, opinions_id, doubt, made.reason, made.rules, result_id),
    )
    put_scores(store, result_id, made.scores)


def reassess(store: Store, result: Result, made: Assessment) -> None:
    """Replace an answered result's assessment. The judges' opinions and the labels stay."""
    previous = opinions_of_result(store, result.id)
    if previous is None or result.response is None:
        return
    opinions = replace(made.opinions, given=(*made.opinions.given, *previous.of_kind("judge")))
    opinions = _with_stored_labels(store, opinions, result.subject, result.sample)
    opinions_id = put_opinions(store, opinions)
    sql = "UPDATE run_results SET opinions = ?, doubt = ?, reason = ?, scorer = ? WHERE id = ?"
    store.execute(sql, (opinions_id, _greatest_doubt(made), made.reason, made.rules, result.id))
    put_scores(store, result.id, made.scores)


def typical_output(store: Store, model: str, task: str) -> float | None:
    """Return the mean output tokens of the model's recent responses on the task, or None if that is unknown."""
    sql = f"""
        SELECT avg(output_tokens) FROM (
            SELECT r.output_tokens
            FROM cells c
            JOIN run_results i ON i.cell_id = c.id
            JOIN responses r ON r.id = i.response_id
            WHERE coalesce(c.alias_of, c.model) = ? AND c.task = ? AND i.status = 'ok'
            ORDER BY c.id DESC LIMIT {_RECENT_RESPONSES}
        )"""
    (mean,) = store.one(sql, (model, task))
    return None if mean is None else float(mean)


def kept_output_limit(store: Store, endpoint: str, model: str) -> int:
    """Return the output limit that the model's reasoning has been seen to need, or 0 if none is recorded."""
    row = store.one("SELECT max_tokens FROM output_limits WHERE endpoint = ? AND model = ?", (endpoint, model))
    return row[0] if row else 0


def keep_output_limit(store: Store, endpoint: str, model: str, limit: int) -> None:
    """Record an output limit that the model needed, unless a higher one is recorded."""
    sql = """
        INSERT INTO output_limits (endpoint, model, max_tokens) VALUES (?, ?, ?)
        ON CONFLICT DO UPDATE SET max_tokens = max(max_tokens, excluded.max_tokens)"""
    store.execute(sql, (endpoint, model, limit))


def are_in_runs(store: Store, response_ids: set[int], other_than: int | None) -> bool:
    """Return whether every one of these responses is already attached to some run besides `other_than`."""
    sql = "SELECT response_id FROM run_results WHERE cell_id IN (SELECT id FROM cells WHERE run_id IS NOT ?)"
    return response_ids <= set(store.column(sql, (other_than,)))


def typical_latency(store: Store, model: str) -> float | None:
    """Return the model's mean latency in seconds over its latest runs, or None if it has no responses."""
    sql = f"""
        SELECT avg(latency_s) FROM (
            SELECT i.latency_s FROM cells c JOIN run_results i ON i.cell_id = c.id
            WHERE coalesce(c.alias_of, c.model) = ? AND i.status = 'ok'
            ORDER BY c.id DESC LIMIT {_RECENT_RESPONSES}
        )"""
    (mean,) = store.one(sql, (model,))
    return None if mean is None else float(mean)
