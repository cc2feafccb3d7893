"""From the schema of release 1 to that of release 2."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

_CHANGES = """
CREATE TABLE output_limits (
    endpoint TEXT NOT NULL,
    model TEXT NOT NULL,
    max_tokens INTEGER NOT NULL,  -- what the model's reasoning has been seen to need
    PRIMARY KEY (endpoint, model)
) WITHOUT ROWID;

CREATE INDEX failures_by_run ON responses (run_id, input_tokens, cost_usd) WHERE error IS NOT NULL;

-- A response whose limit went on reasoning was scored as wrong. It is a failure, which `resume` asks again.
UPDATE items SET status = 'failed', subject = NULL, scorer = NULL, marks = NULL, correct = NULL, rejected = NULL,
    flagged = NULL, doubt = NULL, reason = NULL
WHERE status = 'ok' AND substr(marks, 9, 1) = '1' AND (
    SELECT trim(coalesce(answer, raw), char(9, 10, 13, 32)) = '' FROM responses WHERE id = response_id
);
"""


def second_schema(db: "Database") -> None:
    for statement in _CHANGES.split("\n\n"):
        db.execute(statement)
    db.execute("PRAGMA user_version = 2")
