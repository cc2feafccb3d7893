"""From the schema of release 1 to that of release 2."""

import hashlib
import json
from dataclasses import replace
from typing import TYPE_CHECKING, Any

from workbench.axes import Settings
from workbench.records import Arm, Cell, Condition, Label, Opinion, Outcome, Sample, Scores, Sign
from workbench.store.scores import scores_columns
from workbench.text import digest, to_json

if TYPE_CHECKING:
    from sqlite_utils import Database

_TABLES = """
DROP VIEW results;

CREATE TABLE output_limits (
    endpoint TEXT NOT NULL,
    model TEXT NOT NULL,
    max_tokens INTEGER NOT NULL,  -- what the model's reasoning has been seen to need
    PRIMARY KEY (endpoint, model)
) WITHOUT ROWID;

CREATE INDEX failures_by_run ON responses (run_id, input_tokens, cost_usd) WHERE error IS NOT NULL;

ALTER TABLE responses ADD COLUMN retrieved TEXT;

ALTER TABLE runs RENAME COLUMN note TO remark;

ALTER TABLE runs ADD COLUMN note TEXT NOT NULL DEFAULT '';

ALTER TABLE runs ADD COLUMN content TEXT;

ALTER TABLE samples ADD COLUMN tags TEXT NOT NULL DEFAULT '{}';

ALTER TABLE samples ADD COLUMN twin INTEGER NOT NULL DEFAULT 0;

ALTER TABLE samples ADD COLUMN correction TEXT;

ALTER TABLE cells RENAME COLUMN setup TO key;

ALTER TABLE cells ADD COLUMN alias_of TEXT;

ALTER TABLE cells ADD COLUMN own_parameters TEXT NOT NULL DEFAULT '{}';

ALTER TABLE cells ADD COLUMN factors TEXT NOT NULL DEFAULT '{}';

ALTER TABLE cells ADD COLUMN settings TEXT NOT NULL DEFAULT '{}';

ALTER TABLE cells ADD COLUMN dataset TEXT NOT NULL DEFAULT '';

ALTER TABLE cells ADD COLUMN language TEXT NOT NULL DEFAULT '';

ALTER TABLE cells ADD COLUMN real_noise REAL;

CREATE TABLE scores (
    id INTEGER PRIMARY KEY,  -- from the code
    code TEXT NOT NULL,      -- JSON: every source's opinion, the signs, and the instructions' marks
    correct INTEGER,         -- these four are the final scoring's
    rejected INTEGER,
    flagged INTEGER,
    supported INTEGER,
    borderline INTEGER NOT NULL,
    labelled INTEGER NOT NULL
);

CREATE TABLE run_results (
    id INTEGER PRIMARY KEY,
    cell_id INTEGER NOT NULL REFERENCES cells,
    sample INTEGER NOT NULL REFERENCES samples,
    repeat INTEGER NOT NULL,
    request_id INTEGER NOT NULL REFERENCES requests,
    status TEXT NOT NULL DEFAULT 'pending',  -- pending, ok or failed
    response_id INTEGER REFERENCES responses,
    subject TEXT,                            -- question and text: what labels apply to
    scores INTEGER REFERENCES scores,
    doubt REAL,
    reason TEXT,
    scorer TEXT,                             -- the version of the rules behind the scores
    latency_s REAL,                          -- the response's, here so that the board reads one index
    cost_usd REAL,
    UNIQUE (cell_id, sample, repeat)
);

CREATE TABLE corrections (
    key TEXT NOT NULL,       -- the sample's
    original TEXT NOT NULL,  -- JSON: the expected answer as its file gave it
    answer TEXT NOT NULL,    -- JSON, and copied to samples.correction
    question TEXT NOT NULL,
    author TEXT NOT NULL,
    created_at TEXT NOT NULL,
    PRIMARY KEY (key, original)
) WITHOUT ROWID;

ALTER TABLE labels RENAME TO first_labels;

CREATE TABLE labels (
    subject TEXT NOT NULL,
    rank INTEGER NOT NULL,      -- the highest decides
    author TEXT NOT NULL,
    correct INTEGER,
    rejected INTEGER,
    flagged INTEGER,
    supported INTEGER,
    created_at TEXT NOT NULL,
    note TEXT NOT NULL,
    audit INTEGER NOT NULL,
    expectation TEXT NOT NULL,  -- a key of the expected answer that it was given under
    settles INTEGER NOT NULL,
    PRIMARY KEY (subject, rank)
) WITHOUT ROWID;
"""
_FINISH = """
DROP TABLE items;

DROP TABLE judgements;

DROP TABLE first_labels;

ALTER TABLE cells DROP COLUMN passages;

ALTER TABLE cells DROP COLUMN correct;

CREATE INDEX results_by_status ON run_results (cell_id, status, sample, repeat, scores, latency_s, cost_usd);

CREATE INDEX results_by_subject ON run_results (subject) WHERE subject IS NOT NULL;

UPDATE cells SET (dataset, language) = (
    SELECT coalesce(min(s.dataset), ''), CASE count(DISTINCT json_extract(s.details, '$[2]'))
        WHEN 1 THEN json_extract(s.details, '$[2]') ELSE '' END
    FROM run_results i JOIN samples s ON s.id = i.sample WHERE i.cell_id = cells.id
);

UPDATE cells SET real_noise = (
    SELECT CASE WHEN NOT max(instr(q.roles, 'unknown')) THEN
        total(length(q.roles) - length(replace(q.roles, 'noise', ''))) / 5 / sum(json_array_length(q.roles)) END
    FROM run_results i JOIN requests q ON q.id = i.request_id WHERE i.cell_id = cells.id
) WHERE noise IS NOT NULL;

CREATE VIEW results AS
SELECT c.run_id, i.response_id, s.dataset, s.sample_id, c.task, c.noise, c.model, p.title AS prompt,
    i.repeat, i.status, s.question, q.documents,
    CASE WHEN i.status = 'ok' THEN coalesce(r.answer, r.raw) END AS response,
    CASE WHEN r.reasoning = '' THEN r.thinking ELSE r.reasoning || coalesce(char(10) || r.thinking, '') END
        AS reasoning,
    v.correct, v.rejected, v.flagged, v.borderline, coalesce(v.labelled, 0) AS labelled,
    r.latency_s, r.input_tokens, r.output_tokens, r.cost_usd, r.first_token_s, r.stop_reason, r.truncated,
    CASE WHEN i.status = 'failed' THEN coalesce(r.error, 'no answer: reasoning used up the output limit') END AS error,
    q.roles, q.messages, r.created_at, c.settings, s.tags, r.retrieved, v.supported
FROM run_results i
JOIN cells c ON c.id = i.cell_id
JOIN prompts p ON p.id = c.prompt_id
JOIN samples s ON s.id = i.sample
JOIN requests q ON q.id = i.request_id
JOIN responses r ON r.id = i.response_id
LEFT JOIN scores v ON v.id = i.scores;

PRAGMA user_version = 2;
"""
_MEANINGS = {"1": True, "0": False, "-": None}


def _insert(db: "Database", table: str, columns: dict[str, Any]) -> None:
    sql = f"INSERT OR IGNORE INTO {table} ({', '.join(columns)}) VALUES ({', '.join('?' * len(columns))})"
    db.conn.execute(sql, tuple(columns.values()))


def _outcome(row: dict[str, Any]) -> Outcome:
    return Outcome(*(None if row[name] is None else bool(row[name]) for name in ("correct", "rejected", "flagged")))


def _cells(db: "Database") -> None:
    """The seed, temperature and output limit were the run's, and are now its cells'."""
    for row in list(db.query("SELECT c.*, u.spec, u.kind FROM cells c JOIN runs u ON u.id = c.run_id")):
        spec = json.loads(row["spec"])
        if row["kind"] == "import":
            sql = "SELECT parameters FROM items i JOIN responses r ON r.id = i.response_id WHERE cell_id = ? LIMIT 1"
            spec["temperature"] = json.loads((db.execute(sql, [row["id"]]).fetchone() or ["{}"])[0]).get("temperature")
        share = row["correct"] if row["task"] == "counterfactual" else 0.0
        condition = Condition.of(
            row["task"], row["noise"], passages=row["passages"], correct=share, seed=spec.get("seed")
        )
        warmth = None if spec.get("temperature") is None else float(spec["temperature"])
        own = Settings(temperature=warmth, max_tokens=spec.get("max_tokens"))
        settings = to_json(Cell(Arm("", "", own), condition).settings)
        sql = "UPDATE cells SET own_parameters = ?, factors = ?, settings = ? WHERE id = ?"
        db.conn.execute(sql, (own.text, condition.factors.text, settings, row["id"]))


def _samples(db: "Database") -> dict[int, tuple[str, str]]:
    """By id, each sample's new key, and its old one, which is now its expectation."""
    asked: dict[tuple[int, str], list[str]] = {}
    keys = {}
    for row in list(
        db.query(
            """SELECT s.id, s.key, s.sample_id, s.question, used.run_id FROM samples s LEFT JOIN (SELECT sample,
            min(run_id) AS run_id FROM items i JOIN cells c ON c.id = i.cell_id GROUP BY 1) used ON used.sample = s.id
            ORDER BY s.id"""
        )
    ):
        others = asked.setdefault((row["run_id"], row["question"]), [])
        if row["key"] not in others:
            others.append(row["key"])
        twin = others.index(row["key"]) if row["question"].strip() else 0
        key = (
            Sample("", row["question"], twin=twin).key
            if row["question"].strip()
            else digest(row["sample_id"], row["key"])
        )
        db.conn.execute("UPDATE samples SET key = ?, twin = ? WHERE id = ?", (key, twin, row["id"]))
        keys[row["id"]] = key, row["key"]
    return keys


def _scores(marks: str, judgement: dict[str, Any] | None) -> Scores:
    head, strict, loose = marks.split(",")
    exact, fuzzy = (Outcome(*(_MEANINGS[mark] for mark in head[at : at + 3])) for at in (0, 3))
    signs = frozenset(
        s for s, mark in zip((Sign.FALSE_ANSWER, Sign.PART, Sign.CUT_OFF), head[6:], strict=False) if mark == "1"
    )
    scores = Scores((Opinion("exact", exact), Opinion("fuzzy", fuzzy, float(head[9] == "1"))), signs, strict, loose)
    return scores.judged(judgement["model"], _outcome(judgement)) if judgement else scores


def _results(db: "Database", keys: dict[int, tuple[str, str]]) -> None:
    judgements = {row["subject"]: row for row in db.query("SELECT * FROM judgements")}
    labels = {
        row["subject"]: Label(
            row["subject"], _outcome(row), row["author"], row["created_at"], row["note"], bool(row["audit"])
        )
        for row in db.query("SELECT * FROM first_labels ORDER BY created_at")
    }
    contents: dict[int, Any] = {}
    for row in db.query(
        """SELECT i.*, coalesce(r.answer, r.raw) AS text, r.raw, r.truncated, r.latency_s, r.cost_usd, s.question,
        u.id AS run_id, u.kind FROM items i JOIN cells c ON c.id = i.cell_id JOIN runs u ON u.id = c.run_id
        JOIN samples s ON s.id = i.sample LEFT JOIN responses r ON r.id = i.response_id ORDER BY i.id"""
    ):
        columns = {
            name: row[name] for name in ("id", "cell_id", "sample", "repeat", "request_id", "status", "response_id")
        }
        if row["kind"] == "import":
            contents.setdefault(row["run_id"], hashlib.sha256()).update(digest(row["question"], row["raw"]).encode())
        if row["status"] == "ok" and row["truncated"] and not row["text"].strip():
            columns["status"] = "failed"  # its limit went on reasoning, and it was scored as wrong
        elif row["status"] == "ok":
            key, expectation = keys[row["sample"]]
            subject, scores = digest(key, row["text"].strip()), _scores(row["marks"], judgements.get(row["subject"]))
            if label := labels.get(row["subject"]):
                labels[row["subject"]] = label = replace(label, subject=subject, expectation=expectation)
                scores = scores.labelled([label], expectation)
            _insert(db, "scores", stored := scores_columns(scores))
            columns |= {name: row[name] for name in ("doubt", "reason", "scorer", "latency_s", "cost_usd")}
            columns |= {"subject": subject, "scores": stored["id"]}
        _insert(db, "run_results", columns)
    for rank, label in enumerate(labels.values()):
        columns = {
            name: getattr(label, name) for name in ("subject", "author", "created_at", "note", "audit", "expectation")
        }
        said = {name: getattr(label.outcome, name) for name in ("correct", "rejected", "flagged")}
        _insert(db, "labels", columns | said | {"rank": rank, "settles": False})
    for run_id, content in contents.items():
        db.conn.execute("UPDATE runs SET content = ? WHERE id = ?", (content.hexdigest(), run_id))


def second_schema(db: "Database") -> None:
    for statement in _TABLES.split("\n\n"):
        db.execute(statement)
    _cells(db)
    _results(db, _samples(db))
    for statement in _FINISH.split("\n\n"):
        db.execute(statement)
