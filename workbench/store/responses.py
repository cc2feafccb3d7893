"""Keeping responses, finding them again, and attaching them with their verdicts to a run."""

import json
from collections.abc import Mapping
from typing import Any

from workbench.records import Response, Verdict
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.codec import RESPONSE, response_columns, response_from, subject_of, verdict_columns
from workbench.store.database import Store
from workbench.text import digest

_INSERT = (
    f"INSERT INTO responses (identity, run_id, request_id, endpoint, model, output_cost_usd, answer, thinking, "
    f"{RESPONSE}) VALUES ({', '.join('?' * (9 + RESPONSE.count(',')))})"
)
_VERDICT = "scorer = ?, marks = ?, correct = ?, rejected = ?, flagged = ?, doubt = ?, reason = ?"


def identity_of(endpoint: str, model: str, parameters: Mapping[str, Any], messages_hash: str, repeat: int) -> str:
    return digest(endpoint, model, json.dumps(parameters, sort_keys=True), messages_hash, str(repeat))


def find_response(store: Store, identity: str, only_run: int | None = None) -> tuple[int, Response] | None:
    """The latest whole response with this identity."""
    rows = store.all(
        f"SELECT id, {RESPONSE} FROM responses INDEXED BY responses_by_identity "
        "WHERE identity = ? AND error IS NULL AND (? IS NULL OR run_id = ?) ORDER BY id DESC",
        (identity, only_run, only_run),
    )
    return next(((row[0], found) for row in rows if (found := response_from(row[1:])).error is None), None)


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
    answer, thinking = split_reasoning(response.raw)
    apart = (None if answer == response.raw else answer, thinking or None)
    values = (identity, run_id, request_id, endpoint, model, output_cost, *apart, *response_columns(response))
    return store.insert(_INSERT, values)


def attach_failure(store: Store, item: int, response_id: int) -> None:
    store.execute("UPDATE items SET status = 'failed', response_id = ? WHERE id = ?", (response_id, item))


def attach(
    store: Store, item: int, response_id: int, response: Response, sample_key: str, verdict: Verdict, scorer: str
) -> None:
    store.execute(
        f"UPDATE items SET status = 'ok', response_id = ?, subject = ?, {_VERDICT} WHERE id = ?",
        (
            response_id,
            subject_of(sample_key, response.raw),
            scorer,
            *verdict_columns(verdict, response.truncated),
            item,
        ),
    )


def replace_verdict(store: Store, item: int, verdict: Verdict, truncated: bool, scorer: str) -> None:
    store.execute(f"UPDATE items SET {_VERDICT} WHERE id = ?", (scorer, *verdict_columns(verdict, truncated), item))


def typical_output(store: Store, model: str, task: str) -> float | None:
    """The mean output tokens of the model's recent responses on the task."""
    row = store.one(
        """SELECT avg(output_tokens) FROM (SELECT r.output_tokens FROM cells c JOIN items i ON i.cell_id = c.id
        JOIN responses r ON r.id = i.response_id WHERE c.model = ? AND c.task = ? AND i.status = 'ok'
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
