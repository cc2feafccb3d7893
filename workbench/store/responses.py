"""Keeping responses, finding them again, and attaching them with their verdicts to a run."""

import json
from collections.abc import Mapping
from dataclasses import replace
from typing import Any

from workbench.records import Assessment, Opinions, Response, Result, Sample
from workbench.store.codec import RESPONSE, response_columns, response_from, subject_of
from workbench.store.database import Store
from workbench.store.labels import get_labels, with_labels
from workbench.store.opinions import get_opinions, put_opinions
from workbench.store.scores import put_scores
from workbench.text import digest


def identity_of(endpoint: str, model: str, parameters: Mapping[str, Any], messages_hash: str, repeat: int) -> str:
    return digest(endpoint, model, json.dumps(parameters, sort_keys=True), messages_hash, str(repeat))


def find_response(store: Store, identity: str, only_run: int | None = None) -> tuple[int, Response] | None:
    """The latest whole response with this identity."""
    rows = store.named(
        f"SELECT r.id, {RESPONSE} FROM responses r INDEXED BY responses_by_identity "
        "WHERE identity = ? AND error IS NULL AND (? IS NULL OR run_id = ?) ORDER BY id DESC",
        (identity, only_run, only_run),
    )
    return next(((row["id"], found) for row in rows if (found := response_from(row)).error is None), None)


def same_response(store: Store, identity: str, response: Response) -> int | None:
    """The id of this very response, if it is already stored."""
    row = store.one(
        "SELECT id FROM responses WHERE identity = ? AND created_at = ? AND raw = ? AND (error IS ? OR truncated)",
        (identity, response.created_at, response.raw, response.error),
    )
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
    origin = {"identity": identity, "run_id": run_id, "request_id": request_id, "endpoint": endpoint, "model": model}
    return store.insert("responses", origin | {"output_cost_usd": output_cost} | response_columns(response))


def attach_failure(store: Store, result_id: int, response_id: int) -> None:
    store.execute("UPDATE run_results SET status = 'failed', response_id = ? WHERE id = ?", (response_id, result_id))


def attach(
    store: Store, result_id: int, response_id: int, response: Response, sample: Sample, made: Assessment
) -> None:
    """Labels on the same text apply at once."""
    subject, opinions = subject_of(sample.key, response.raw), made.opinions
    if labels := get_labels(store, subject):
        opinions = with_labels(store, opinions, labels, sample)
    store.execute(
        "UPDATE run_results SET status = 'ok', response_id = ?, subject = ?, latency_s = ?, cost_usd = ?, "
        "opinions = ?, doubt = ?, reason = ?, scorer = ? WHERE id = ?",
        (response_id, subject, response.latency, response.cost, *_assessed(store, opinions, made), result_id),
    )
    put_scores(store, result_id, made.scores)


def _assessed(store: Store, opinions: Opinions, made: Assessment) -> tuple[int, float, str, str]:
    return put_opinions(store, opinions), max(opinion.doubt for opinion in made.opinions.given), made.reason, made.rules


def reassess(store: Store, result: Result, made: Assessment) -> None:
    """The judges' opinions and the labels stay."""
    row = store.one("SELECT opinions FROM run_results WHERE id = ? AND status = 'ok'", (result.id,))
    if row is None or result.response is None:
        return
    judges, subject = get_opinions(store, row[0]).of_kind("judge"), result.subject
    opinions = replace(made.opinions, given=(*made.opinions.given, *judges))
    opinions = (
        with_labels(store, opinions, labels, result.sample) if (labels := get_labels(store, subject)) else opinions
    )
    sql = "UPDATE run_results SET opinions = ?, doubt = ?, reason = ?, scorer = ? WHERE id = ?"
    store.execute(sql, (*_assessed(store, opinions, made), result.id))
    put_scores(store, result.id, made.scores)


def typical_output(store: Store, model: str, task: str) -> float | None:
    """The mean output tokens of the model's recent responses on the task."""
    row = store.one(
        """SELECT avg(output_tokens) FROM (SELECT r.output_tokens FROM cells c JOIN run_results i ON i.cell_id = c.id
        JOIN responses r ON r.id = i.response_id
        WHERE coalesce(c.alias_of, c.model) = ? AND c.task = ? AND i.status = 'ok'
        ORDER BY c.id DESC LIMIT 500)""",
        (model, task),
    )
    return None if row[0] is None else float(row[0])


def kept_output_limit(store: Store, endpoint: str, model: str) -> int:
    """The limit that the model's reasoning has been seen to need, or 0."""
    row = store.one("SELECT max_tokens FROM output_limits WHERE endpoint = ? AND model = ?", (endpoint, model))
    return row[0] if row else 0


def keep_output_limit(store: Store, endpoint: str, model: str, limit: int) -> None:
    store.execute(
        "INSERT INTO output_limits (endpoint, model, max_tokens) VALUES (?, ?, ?) "
        "ON CONFLICT DO UPDATE SET max_tokens = max(max_tokens, excluded.max_tokens)",
        (endpoint, model, limit),
    )


def are_in_runs(store: Store, response_ids: set[int], other_than: int | None) -> bool:
    """Whether each of these responses already stands in some run."""
    sql = "SELECT response_id FROM run_results WHERE cell_id IN (SELECT id FROM cells WHERE run_id IS NOT ?)"
    return response_ids <= {response_id for (response_id,) in store.each(sql, (other_than,))}
