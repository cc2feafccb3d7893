"""The migration from the schema of release 0.3 to that of release 0.4."""

import json
from collections.abc import Callable
from itertools import zip_longest
from typing import TYPE_CHECKING, Any

from workbench.store.migrations.frozen import run_script

if TYPE_CHECKING:
    from sqlite_utils import Database

# Release 0.3 described only the latest scorer of each name. For an earlier one, the values show whether it is a rate.
_SCRIPT = """
DROP VIEW results;

ALTER TABLE runs ADD COLUMN systems TEXT NOT NULL DEFAULT '{}';

ALTER TABLE runs ADD COLUMN imported_file TEXT;

UPDATE runs SET imported_file = substr(remark, length('imported from ') + 1), remark = '' WHERE kind = 'import';

ALTER TABLE runs ADD COLUMN skipped TEXT NOT NULL DEFAULT '[]';

ALTER TABLE runs ADD COLUMN search TEXT NOT NULL DEFAULT '{}';

ALTER TABLE requests ADD COLUMN edit TEXT;

ALTER TABLE labels ADD COLUMN category TEXT NOT NULL DEFAULT '';

CREATE TABLE causes (
    result_id INTEGER PRIMARY KEY REFERENCES run_results,
    cause TEXT NOT NULL,
    document INTEGER,           -- the number of the document that distracted the model, from 1
    experiments TEXT NOT NULL   -- JSON: each change that was tried, with its responses
);

ALTER TABLE cells ADD COLUMN saved INTEGER NOT NULL DEFAULT 0;

ALTER TABLE prompts ADD COLUMN created_at TEXT;

UPDATE prompts SET created_at = (
    SELECT min(u.created_at) FROM cells c JOIN runs u ON u.id = c.run_id WHERE c.prompt_id = prompts.id
);

ALTER TABLE samples ADD COLUMN has_own_id INTEGER NOT NULL DEFAULT 0;

CREATE INDEX results_by_rules ON run_results (scorer, cell_id) WHERE scorer IS NOT NULL;

ALTER TABLE scores RENAME TO old_scores;

ALTER TABLE scorers RENAME TO old_scorers;

CREATE TABLE scorers (
    run_id INTEGER NOT NULL REFERENCES runs,  -- a later scorer of the same name leaves an earlier run alone
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    is_rate INTEGER NOT NULL,
    lower_is_better INTEGER NOT NULL,
    reads_expected INTEGER NOT NULL,
    PRIMARY KEY (run_id, name)
) WITHOUT ROWID;

INSERT INTO scorers
SELECT
    c.run_id, s.scorer, max(s.version),
    CASE
        WHEN min(s.value) < 0 OR max(s.value) > 1 THEN 0
        WHEN max(s.version) = latest.version THEN latest.is_rate
        ELSE coalesce(min(s.value IN (0, 1)), 1)
    END,
    latest.lower_is_better, latest.reads_expected
FROM old_scores s JOIN cells c ON c.id = s.cell_id JOIN old_scorers latest ON latest.name = s.scorer
GROUP BY c.run_id, s.scorer;

CREATE TABLE scores (
    result_id INTEGER NOT NULL REFERENCES run_results,
    scorer TEXT NOT NULL,
    version TEXT NOT NULL,
    cell_id INTEGER NOT NULL,  -- this and the next are the result's, here so that figures read one index
    sample INTEGER NOT NULL,
    value REAL,                -- null: the scorer failed
    reason TEXT NOT NULL,
    spans TEXT,
    PRIMARY KEY (result_id, scorer)
) WITHOUT ROWID;

INSERT INTO scores SELECT * FROM old_scores;

DROP TABLE old_scores;

DROP TABLE old_scorers;

CREATE INDEX scores_by_cell ON scores (cell_id, scorer, value, sample);

CREATE VIEW results AS
SELECT c.run_id, i.response_id, s.dataset, s.sample_id, c.task, c.noise, c.model, p.title AS prompt,
    i.repeat, i.status, s.question, q.documents,
    CASE WHEN i.status = 'ok' THEN coalesce(r.answer, r.raw) END AS response,
    CASE WHEN r.reasoning = '' THEN r.thinking ELSE r.reasoning || coalesce(char(10) || r.thinking, '') END
        AS reasoning,
    v.correct, v.rejected, v.flagged, v.borderline, coalesce(v.labelled, 0) AS labelled,
    r.latency_s, r.input_tokens, r.output_tokens, r.cost_usd, r.first_token_s, r.stop_reason, r.truncated,
    CASE WHEN i.status = 'failed' THEN coalesce(r.error, 'no answer: reasoning used up the output limit') END AS error,
    q.roles, q.messages, r.created_at, c.settings, s.tags, r.retrieved, v.supported, p.version AS prompt_version,
    s.history, (SELECT json_group_object(scorer, value) FROM scores WHERE result_id = i.id) AS scores
FROM run_results i
JOIN cells c ON c.id = i.cell_id
JOIN prompts p ON p.id = c.prompt_id
JOIN samples s ON s.id = i.sample
JOIN requests q ON q.id = i.request_id
JOIN responses r ON r.id = i.response_id
LEFT JOIN opinions v ON v.id = i.opinions;

PRAGMA user_version = 4;
"""


def _named_details(details: list[Any]) -> dict[str, Any]:
    answer, fake_answer, language, instructions, answer_as_given, *unanswerable = details
    return {
        "answer": answer,
        "fake_answer": fake_answer,
        "language": language,
        "instructions": [{"id": name, "arguments": arguments} for name, arguments in instructions],
        "answer_as_given": answer_as_given,
        "unanswerable": bool(unanswerable),
    }


def _named_opinions(code: list[Any]) -> dict[str, Any]:
    entries, diagnostics, strict, loose = code
    aspects = ("correct", "rejected", "flagged", "supported")
    given = [
        {"source": source, **dict(zip_longest(aspects, outcome)), "doubt": doubt} for source, *outcome, doubt in entries
    ]
    return {"given": given, "diagnostics": diagnostics, "strict": strict, "loose": loose}


# Release 0.3 stored these columns as JSON arrays that were read by position.
_ARRAY_COLUMNS: dict[tuple[str, str], Callable[[list[Any]], object]] = {
    ("samples", "details"): _named_details,
    ("samples", "gold"): lambda gold: {"ids": gold[0], "passages": gold[1]},
    ("opinions", "code"): _named_opinions,
}


def fourth_schema(db: "Database") -> None:
    for (table, column), with_names in _ARRAY_COLUMNS.items():
        rows = db.conn.execute(f"SELECT id, {column} FROM {table} WHERE {column} IS NOT NULL").fetchall()
        changes = ((json.dumps(with_names(json.loads(text)), ensure_ascii=False), row_id) for row_id, text in rows)
        db.conn.executemany(f"UPDATE {table} SET {column} = ? WHERE id = ?", changes)
    run_script(db.conn, _SCRIPT)
