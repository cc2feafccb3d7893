"""The migration from the schema of release 0.2 to that of release 0.3."""

import json
import sqlite3
from typing import TYPE_CHECKING

from workbench.store.migrations.frozen import Opinion, insert_scores, run_script

if TYPE_CHECKING:
    from sqlite_utils import Database

# Cells and results are copied into tables that never reuse an id, so that a write for a deleted row hits no other row.
_SCRIPT = """
DROP VIEW results;

ALTER TABLE scores RENAME TO opinions;

ALTER TABLE runs ADD COLUMN fingerprint INTEGER;

ALTER TABLE prompts ADD COLUMN note TEXT NOT NULL DEFAULT '';

ALTER TABLE samples ADD COLUMN history TEXT;

ALTER TABLE samples ADD COLUMN gold TEXT;

ALTER TABLE requests ADD COLUMN document_ids TEXT;

ALTER TABLE responses ADD COLUMN retrieved_ids TEXT;

CREATE TABLE new_cells (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    run_id INTEGER NOT NULL REFERENCES runs,
    key TEXT NOT NULL,                          -- equal wherever the same requests would be made
    model TEXT NOT NULL,
    prompt_id INTEGER NOT NULL REFERENCES prompts,
    task TEXT NOT NULL,
    noise REAL,
    parameters TEXT NOT NULL,                   -- JSON: the arm's, with the task's defaults
    alias_of TEXT,
    own_parameters TEXT NOT NULL DEFAULT '{}',  -- JSON: those that the user set
    factors TEXT NOT NULL DEFAULT '{}',
    settings TEXT NOT NULL DEFAULT '{}',
    dataset TEXT NOT NULL DEFAULT '',
    language TEXT NOT NULL DEFAULT '',
    real_noise REAL,
    UNIQUE (run_id, key)
);

INSERT INTO new_cells SELECT * FROM cells;

DROP TABLE cells;

ALTER TABLE new_cells RENAME TO cells;

CREATE INDEX cells_by_key ON cells (key);

CREATE TABLE new_results (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    cell_id INTEGER NOT NULL REFERENCES cells,
    sample INTEGER NOT NULL REFERENCES samples,
    repeat INTEGER NOT NULL,
    request_id INTEGER NOT NULL REFERENCES requests,
    status TEXT NOT NULL DEFAULT 'pending',  -- pending, ok or failed
    response_id INTEGER REFERENCES responses,
    subject TEXT,                            -- question and text: what labels apply to
    opinions INTEGER REFERENCES opinions,
    doubt REAL,
    reason TEXT,
    scorer TEXT,                             -- the version of the rules behind the opinions
    latency_s REAL,                          -- the response's, here so that the board reads one index
    cost_usd REAL,
    UNIQUE (cell_id, sample, repeat)
);

INSERT INTO new_results SELECT * FROM run_results;

DROP TABLE run_results;

ALTER TABLE new_results RENAME TO run_results;

CREATE INDEX results_by_status ON run_results (cell_id, status, opinions, sample, repeat, latency_s, cost_usd);

CREATE INDEX results_by_subject ON run_results (subject) WHERE subject IS NOT NULL;

CREATE TABLE judgements (
    result_id INTEGER NOT NULL REFERENCES run_results,
    judge TEXT NOT NULL,
    aspect TEXT NOT NULL,       -- correct, rejected, flagged or supported
    expectation TEXT NOT NULL,  -- for correct: a key of the expected answer that the judge was shown
    verdict INTEGER,            -- null: the reply could not be read
    reason TEXT NOT NULL,
    spans TEXT,                 -- JSON: the claims that it found unsupported
    PRIMARY KEY (result_id, judge, aspect, expectation)
) WITHOUT ROWID;

CREATE TABLE scorers (
    name TEXT PRIMARY KEY,
    version TEXT NOT NULL,
    is_rate INTEGER NOT NULL,
    lower_is_better INTEGER NOT NULL,
    reads_expected INTEGER NOT NULL
) WITHOUT ROWID;

CREATE TABLE scores (
    result_id INTEGER NOT NULL REFERENCES run_results,
    scorer TEXT NOT NULL REFERENCES scorers,
    version TEXT NOT NULL,
    cell_id INTEGER NOT NULL,  -- this and the next are the result's, here so that figures read one index
    sample INTEGER NOT NULL,
    value REAL,                -- null: the scorer failed
    reason TEXT NOT NULL,
    spans TEXT,
    PRIMARY KEY (result_id, scorer)
) WITHOUT ROWID;

CREATE INDEX scores_by_cell ON scores (cell_id, scorer, value, sample);

INSERT INTO scores
SELECT i.id, 'retrieval_rate', '2', i.cell_id, i.sample, instr(v.code, '"retrieved"') > 0, '', NULL
FROM run_results i JOIN opinions v ON v.id = i.opinions
WHERE instr(v.code, '"retrieved"') OR instr(v.code, '"not retrieved"');

INSERT INTO scorers SELECT scorer, version, 1, 0, 0 FROM scores LIMIT 1;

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

PRAGMA user_version = 3;
"""


def _copy_shared_labels(connection: sqlite3.Connection) -> None:
    """Copy labels to the subjects that the second migration missed.

    One label of release 0.1 could apply to two subjects of release 0.2, but was stored for only one.
    """
    orphans = connection.execute(
        """SELECT DISTINCT i.subject, s.question, json_extract(s.details, '$[0]'), coalesce(r.answer, r.raw)
        FROM run_results i JOIN samples s ON s.id = i.sample JOIN responses r ON r.id = i.response_id
        WHERE i.scores IN (SELECT id FROM scores WHERE labelled) AND i.subject NOT IN (SELECT subject FROM labels)"""
    ).fetchall()
    for subject, question, answer, text in orphans:
        labelled = connection.execute(
            """SELECT i.subject, coalesce(r.answer, r.raw) FROM labels l CROSS JOIN run_results i USING (subject)
            JOIN samples s ON s.id = i.sample JOIN responses r ON r.id = i.response_id
            WHERE s.question = ? AND json_extract(s.details, '$[0]') = ?""",
            (question, answer),
        ).fetchall()
        source = next((other for other, other_text in labelled if other_text.strip() == text.strip()), None)
        connection.execute(
            """INSERT OR IGNORE INTO labels SELECT ?, rank, author, correct, rejected, flagged, supported, created_at,
            note, audit, expectation, settles FROM labels WHERE subject = ?""",
            (subject, source),
        )


def _was_shown(connection: sqlite3.Connection, judge: str, question: str, answer: str, text: str) -> bool:
    """Return whether the judge was ever asked about this response with this expected answer."""
    expected = "\n".join(f"- {' | '.join(part)}" for part in json.loads(answer))
    asked = f"<question>\n{question}\n</question>\n\n<expected>\n{expected}\n</expected>\n\n<response>\n{text}\n"
    sql = """SELECT 1 FROM responses r JOIN requests q ON q.id = r.request_id WHERE r.run_id IS NULL
        AND (r.model = ?1 OR NOT instr(?1, ':')) AND instr(json_extract(q.messages, '$[1].content'), ?2)"""
    return connection.execute(sql, (judge, asked)).fetchone() is not None


def _drop_outdated_judgements(connection: sqlite3.Connection) -> None:
    """Drop the judges' verdicts that release 0.2 kept after the expected answer was corrected."""
    for result_id, code, question, answer, text in connection.execute(
        """SELECT i.id, v.code, s.question, s.correction, coalesce(r.answer, r.raw) FROM run_results i
        JOIN scores v ON v.id = i.scores JOIN samples s ON s.id = i.sample JOIN responses r ON r.id = i.response_id
        WHERE i.sample IN (SELECT id FROM samples WHERE correction IS NOT NULL) AND instr(v.code, '"judge:')"""
    ).fetchall():
        stored, signs, strict, loose = json.loads(code)
        opinions = []
        for opinion in (Opinion(*fields) for fields in stored):
            kind, _, judge = opinion.source.partition(":")
            if kind != "judge" or opinion.correct is None or _was_shown(connection, judge, question, answer, text):
                opinions.append(opinion)
            elif opinion.flagged is not None or opinion.supported is not None:
                opinions.append(opinion._replace(correct=None, rejected=None))
        scores_id = insert_scores(connection, opinions, signs, strict, loose)
        connection.execute("UPDATE run_results SET scores = ? WHERE id = ?", (scores_id, result_id))


def third_schema(db: "Database") -> None:
    _copy_shared_labels(db.conn)
    _drop_outdated_judgements(db.conn)
    run_script(db.conn, _SCRIPT)
