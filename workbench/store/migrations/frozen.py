"""Frozen copies of release 0.2's code for keys and scores, so that no later change can alter a migration."""

import hashlib
import json
import sqlite3
from typing import Any, NamedTuple


class Opinion(NamedTuple):
    source: str
    correct: bool | None = None
    rejected: bool | None = None
    flagged: bool | None = None
    supported: bool | None = None
    doubtful: bool = False


def digest(*parts: str) -> str:
    joined = "".join(f"{len(part)}:{part}" for part in parts)
    return hashlib.sha256(joined.encode("utf-8", "surrogatepass")).hexdigest()[:32]


def insert(connection: sqlite3.Connection, table: str, columns: dict[str, Any]) -> None:
    sql = f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    connection.execute(sql, tuple(columns.values()))


def run_script(connection: sqlite3.Connection, script: str) -> None:
    """Run statements that are separated by blank lines, one at a time. `executescript` would commit half a schema."""
    for statement in script.split("\n\n"):
        connection.execute(statement)


def _override(base: Opinion, later: Opinion) -> Opinion:
    stated = later._asdict()
    if later.rejected and base.correct is not None:
        stated["correct"] = False
    if later.rejected is None and later.correct:
        stated["rejected"] = False
    return base._replace(**{name: value for name, value in stated.items() if value is not None})


def insert_scores(
    connection: sqlite3.Connection, opinions: list[Opinion], signs: list[str], strict: str, loose: str
) -> int:
    """Store the opinions in `scores`, and return the row's id. One of them must be from `fuzzy`."""
    (fuzzy,) = (opinion for opinion in opinions if opinion.source == "fuzzy")
    judges = [opinion for opinion in opinions if opinion.source.startswith("judge:")]
    people = [opinion for opinion in opinions if opinion.source.startswith("person:")]
    final = fuzzy
    for opinion in (*judges, *people):
        final = _override(final, opinion)
    code = json.dumps([opinions, sorted(signs), strict, loose])
    scores_id = int(digest(code)[:14], 16)
    columns = {
        "id": scores_id,
        "code": code,
        "correct": None if fuzzy.correct is None else final.correct,
        "rejected": final.rejected,
        "flagged": final.flagged,
        "supported": final.supported,
        "borderline": any(opinion.doubtful for opinion in opinions),
        "labelled": bool(people),
    }
    insert(connection, "scores", columns)
    return scores_id
