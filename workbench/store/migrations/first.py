"""The schema of release 0.1."""

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from sqlite_utils import Database

APPLICATION_ID = 0x52474257  # "RGBW"


_FIRST_SCHEMA = """
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at TEXT NOT NULL,
    kind TEXT NOT NULL,        -- run, ab or import
    spec TEXT NOT NULL,
    status TEXT NOT NULL,      -- planning, running, stopped, capped or done
    note TEXT NOT NULL DEFAULT '',
    source TEXT UNIQUE         -- an import's content key
);

CREATE TABLE prompts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    title TEXT NOT NULL,       -- the name, then name@2 and so on
    body TEXT NOT NULL,
    UNIQUE (name, version)
);

CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    key TEXT NOT NULL,         -- equal for the same question and answer in any dataset
    dataset TEXT NOT NULL,
    sample_id TEXT NOT NULL,
    question TEXT NOT NULL,
    details TEXT NOT NULL      -- JSON: answers, language and instructions
);

CREATE TABLE cells (
    id INTEGER PRIMARY KEY,
    run_id INTEGER NOT NULL REFERENCES runs,
    setup TEXT NOT NULL,       -- equal wherever the same requests would be made
    model TEXT NOT NULL,
    prompt_id INTEGER NOT NULL REFERENCES prompts,
    task TEXT NOT NULL,
    noise REAL,
    passages INTEGER NOT NULL,
    correct REAL NOT NULL,
    parameters TEXT NOT NULL,
    UNIQUE (run_id, setup)
);

CREATE INDEX cells_by_setup ON cells (setup);

CREATE TABLE requests (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    messages_hash TEXT NOT NULL,
    roles TEXT NOT NULL,
    documents TEXT NOT NULL,
    messages TEXT NOT NULL
);

CREATE TABLE responses (
    id INTEGER PRIMARY KEY,
    identity TEXT NOT NULL,
    run_id INTEGER REFERENCES runs,  -- the run that paid; null for a judge's or an imported response
    request_id INTEGER NOT NULL REFERENCES requests,
    created_at TEXT NOT NULL,
    endpoint TEXT NOT NULL,
    model TEXT NOT NULL,
    parameters TEXT NOT NULL,        -- as sent
    error TEXT,
    stop_reason TEXT,
    truncated INTEGER NOT NULL,
    input_tokens INTEGER,
    output_tokens INTEGER,
    reasoning_tokens INTEGER,
    cache_read_tokens INTEGER NOT NULL,
    cache_write_tokens INTEGER NOT NULL,
    latency_s REAL,
    first_token_s REAL,
    waited_s REAL NOT NULL,
    attempts INTEGER NOT NULL,
    cost_usd REAL,
    output_cost_usd REAL,
    stages TEXT,
    answer TEXT,                     -- raw without its <think> blocks, if it has any
    raw TEXT NOT NULL,
    thinking TEXT,                   -- those blocks
    reasoning TEXT NOT NULL          -- reasoning that came in a field of its own
);

CREATE INDEX responses_by_identity ON responses (identity);

CREATE INDEX responses_by_run ON responses (run_id, cost_usd) WHERE error IS NULL;

CREATE TRIGGER responses_are_final BEFORE UPDATE ON responses
BEGIN SELECT raise(ABORT, 'a response is never changed'); END;

CREATE TABLE items (
    id INTEGER PRIMARY KEY,
    cell_id INTEGER NOT NULL REFERENCES cells,
    sample INTEGER NOT NULL REFERENCES samples,
    repeat INTEGER NOT NULL,
    request_id INTEGER NOT NULL REFERENCES requests,
    status TEXT NOT NULL DEFAULT 'pending',  -- pending, ok or failed
    response_id INTEGER REFERENCES responses,
    subject TEXT,                            -- sample and text: what labels and judgements apply to
    scorer TEXT,                             -- the version of the rules behind the rest
    marks TEXT,                              -- the whole verdict in a few characters, for quick counting
    correct INTEGER,                         -- these three are the fuzzy scoring's
    rejected INTEGER,
    flagged INTEGER,
    doubt REAL,
    reason TEXT,
    UNIQUE (cell_id, sample, repeat)
);

CREATE INDEX items_by_status ON items (cell_id, status, sample, repeat, marks, subject);

CREATE TABLE labels (
    subject TEXT PRIMARY KEY,
    correct INTEGER,
    rejected INTEGER,
    flagged INTEGER,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    note TEXT NOT NULL,
    audit INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE judgements (
    subject TEXT PRIMARY KEY,
    correct INTEGER,
    rejected INTEGER,
    flagged INTEGER,
    model TEXT NOT NULL,
    created_at TEXT NOT NULL
) WITHOUT ROWID;

CREATE VIEW results AS
SELECT c.run_id, i.response_id, s.dataset, s.sample_id, c.task, c.noise, c.model, p.title AS prompt,
    i.repeat, i.status, s.question, q.documents,
    CASE WHEN i.status = 'ok' THEN coalesce(r.answer, r.raw) END AS response,
    CASE WHEN r.reasoning = '' THEN r.thinking ELSE r.reasoning || coalesce(char(10) || r.thinking, '') END
        AS reasoning,
    CASE WHEN i.correct IS NOT NULL THEN coalesce(
        CASE WHEN l.rejected THEN 0 ELSE l.correct END, CASE WHEN j.rejected THEN 0 ELSE j.correct END, i.correct
    ) END AS correct,
    coalesce(l.rejected, CASE WHEN l.correct THEN 0 END, j.rejected, CASE WHEN j.correct THEN 0 END, i.rejected)
        AS rejected,
    coalesce(l.flagged, j.flagged, i.flagged) AS flagged,
    i.doubt > 0 AS borderline,
    coalesce(l.correct, l.rejected, l.flagged) IS NOT NULL AS labelled,
    r.latency_s, r.input_tokens, r.output_tokens, r.cost_usd,
    r.first_token_s, r.stop_reason, r.truncated, r.error, q.roles, q.messages, r.created_at
FROM items i
JOIN cells c ON c.id = i.cell_id
JOIN prompts p ON p.id = c.prompt_id
JOIN samples s ON s.id = i.sample
JOIN requests q ON q.id = i.request_id
JOIN responses r ON r.id = i.response_id
LEFT JOIN labels l ON l.subject = i.subject
LEFT JOIN judgements j ON j.subject = i.subject;
"""


def first_schema(db: "Database") -> None:
    # One at a time, because executescript would commit half a schema.
    for statement in _FIRST_SCHEMA.split("\n\n"):
        db.execute(statement)
    db.execute(f"PRAGMA application_id = {APPLICATION_ID}")
    db.execute("PRAGMA user_version = 1")
