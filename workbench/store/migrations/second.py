"""The migration from the schema of release 0.1 to that of release 0.2."""

import hashlib
import json
from typing import TYPE_CHECKING, Any

from workbench.store.migrations.frozen import Opinion, digest, insert, insert_scores, run_script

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
_ASPECTS = ("correct", "rejected", "flagged")
_MARKS = {"1": True, "0": False, "-": None}
_SIGNS = ("false answer", "part", "cut off")
_DEFAULT_FACTORS = {"passages": 5, "correct": 0.0, "position": None, "seed": None}
Row = dict[str, Any]


def _factors(cell: Row, spec: Row) -> Row:
    """Return the cell's factors that differ from their defaults."""
    if cell["noise"] is None:
        return {}
    if cell["passages"] == 0:
        return {"passages": 0}
    factors = {"passages": cell["passages"], "seed": spec.get("seed")}
    if cell["task"] == "counterfactual":
        factors["correct"] = cell["correct"]
    return {name: value for name, value in factors.items() if value not in (None, _DEFAULT_FACTORS[name])}


def _migrate_cells(db: "Database") -> None:
    """Copy the seed, temperature and output limit from each run to its cells."""
    for cell in list(db.query("SELECT c.*, u.spec, u.kind FROM cells c JOIN runs u ON u.id = c.run_id")):
        spec = json.loads(cell["spec"])
        temperature = spec.get("temperature")
        if cell["kind"] == "import":
            sql = "SELECT parameters FROM items i JOIN responses r ON r.id = i.response_id WHERE cell_id = ? LIMIT 1"
            (sent,) = db.execute(sql, [cell["id"]]).fetchone() or ["{}"]
            temperature = json.loads(sent).get("temperature")
        parameters = {
            "temperature": None if temperature is None else float(temperature),
            "max_tokens": spec.get("max_tokens"),
        }
        own = {name: value for name, value in parameters.items() if value is not None}
        factors = _factors(cell, spec)
        if cell["noise"] is None:
            settings = {"noise": None} | dict.fromkeys(_DEFAULT_FACTORS)
        else:
            settings = {"noise": float(cell["noise"])} | _DEFAULT_FACTORS | factors
        db.conn.execute(
            "UPDATE cells SET own_parameters = ?, factors = ?, settings = ? WHERE id = ?",
            (
                json.dumps(own, sort_keys=True),
                json.dumps(factors, sort_keys=True),
                json.dumps(settings | parameters, ensure_ascii=False),
                cell["id"],
            ),
        )


def _migrate_samples(db: "Database") -> dict[int, tuple[str, str]]:
    """Give each sample a new key. Return the new key and the old one, which is now its expectation, by sample id."""
    sql = """SELECT s.id, s.key, s.sample_id, s.question, used.run_id FROM samples s LEFT JOIN (SELECT sample,
        min(run_id) AS run_id FROM items i JOIN cells c ON c.id = i.cell_id GROUP BY 1) used ON used.sample = s.id
        ORDER BY s.id"""
    old_keys: dict[tuple[int, str], list[str]] = {}
    keys = {}
    for sample in list(db.query(sql)):
        same_question = old_keys.setdefault((sample["run_id"], sample["question"]), [])
        if sample["key"] not in same_question:
            same_question.append(sample["key"])
        if sample["question"].strip():
            twin = same_question.index(sample["key"])
            key = digest(sample["question"], str(twin))
        else:
            twin = 0
            key = digest(sample["sample_id"], sample["key"])
        db.conn.execute("UPDATE samples SET key = ?, twin = ? WHERE id = ?", (key, twin, sample["id"]))
        keys[sample["id"]] = key, sample["key"]
    return keys


def _opinion(source: str, row: Row) -> Opinion:
    correct, rejected, flagged = (None if row[aspect] is None else bool(row[aspect]) for aspect in _ASPECTS)
    return Opinion(source, correct, rejected, flagged)


def _insert_scores(db: "Database", marks: str, judgement: Row | None, label: Row | None) -> int:
    """Store a result's opinions, and return the row's id.

    `marks` has three characters for exact, three for fuzzy, three for the signs, and one for borderline.
    """
    head, strict, loose = marks.split(",")
    exact = {aspect: _MARKS[head[index]] for index, aspect in enumerate(_ASPECTS)}
    fuzzy = {aspect: _MARKS[head[index]] for index, aspect in enumerate(_ASPECTS, 3)}
    opinions = [_opinion("exact", exact), _opinion("fuzzy", fuzzy)._replace(doubtful=head[9] == "1")]
    signs = [sign for sign, mark in zip(_SIGNS, head[6:], strict=False) if mark == "1"]
    if judgement:
        opinions.append(_opinion(f"judge:{judgement['model']}", judgement))
    if label and any(label[aspect] is not None for aspect in _ASPECTS):
        opinions.append(_opinion(f"person:{label['author']}", label))
        if label["audit"]:
            signs.append("audited")
    return insert_scores(db.conn, opinions, signs, strict, loose)


def _migrate_results(db: "Database", keys: dict[int, tuple[str, str]]) -> None:
    judgements = {row["subject"]: row for row in db.query("SELECT * FROM judgements")}
    labels = {row["subject"]: row for row in db.query("SELECT * FROM first_labels ORDER BY created_at")}
    contents: dict[int, Any] = {}
    for item in db.query(
        """SELECT i.*, coalesce(r.answer, r.raw) AS text, r.raw, r.truncated, r.latency_s, r.cost_usd, s.question,
        u.id AS run_id, u.kind FROM items i JOIN cells c ON c.id = i.cell_id JOIN runs u ON u.id = c.run_id
        JOIN samples s ON s.id = i.sample LEFT JOIN responses r ON r.id = i.response_id ORDER BY i.id"""
    ):
        columns = {
            name: item[name] for name in ("id", "cell_id", "sample", "repeat", "request_id", "status", "response_id")
        }
        if item["kind"] == "import":
            content = contents.setdefault(item["run_id"], hashlib.sha256())
            content.update(digest(item["question"], item["raw"]).encode())
        if item["status"] == "ok" and item["truncated"] and not item["text"].strip():
            columns["status"] = "failed"  # reasoning used up its output limit, and it was scored as wrong
        elif item["status"] == "ok":
            key, expectation = keys[item["sample"]]
            columns["subject"] = digest(key, item["text"].strip())
            label = labels.get(item["subject"])
            if label:
                label |= {"subject": columns["subject"], "expectation": expectation}
            columns["scores"] = _insert_scores(db, item["marks"], judgements.get(item["subject"]), label)
            columns |= {name: item[name] for name in ("doubt", "reason", "scorer", "latency_s", "cost_usd")}
        insert(db.conn, "run_results", columns)
    for rank, label in enumerate(labels.values()):
        insert(db.conn, "labels", {"expectation": "", "rank": rank, "settles": False} | label)
    for run_id, content in contents.items():
        db.conn.execute("UPDATE runs SET content = ? WHERE id = ?", (content.hexdigest(), run_id))


def second_schema(db: "Database") -> None:
    run_script(db.conn, _TABLES)
    _migrate_cells(db)
    _migrate_results(db, _migrate_samples(db))
    run_script(db.conn, _FINISH)
