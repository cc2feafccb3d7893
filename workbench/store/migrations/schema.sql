-- Today's schema, from which a new database is made. A test holds it equal to what the migrations give.
CREATE TABLE runs (
    id INTEGER PRIMARY KEY AUTOINCREMENT,
    created_at TEXT NOT NULL,
    kind TEXT NOT NULL,        -- run, ab or import
    spec TEXT NOT NULL,
    status TEXT NOT NULL,      -- planning, running, stopped, capped or done
    remark TEXT NOT NULL DEFAULT '',
    source TEXT UNIQUE,        -- an import's content key
    note TEXT NOT NULL DEFAULT '',
    content TEXT,
    fingerprint INTEGER,
    systems TEXT NOT NULL DEFAULT '{}', -- JSON: for each model, a hash of the system that answered
    imported_file TEXT,
    skipped TEXT NOT NULL DEFAULT '[]', -- JSON: the stress tests and samples that could not be run
    search TEXT NOT NULL DEFAULT '{}'   -- JSON: how far a search for a prompt has come
);

CREATE TABLE prompts (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    version INTEGER NOT NULL,
    title TEXT NOT NULL,       -- the name, then name@2 and so on
    body TEXT NOT NULL,
    note TEXT NOT NULL DEFAULT '',
    created_at TEXT,
    UNIQUE (name, version)
);

CREATE TABLE cells (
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
    saved INTEGER NOT NULL DEFAULT 0,           -- the requests that were dropped because the run was decided early
    UNIQUE (run_id, key)
);

CREATE INDEX cells_by_key ON cells (key);

CREATE TABLE samples (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    key TEXT NOT NULL,         -- equal for the same question and answer in any dataset
    dataset TEXT NOT NULL,
    sample_id TEXT NOT NULL,
    question TEXT NOT NULL,
    details TEXT NOT NULL,     -- JSON: answers, language and instructions
    tags TEXT NOT NULL DEFAULT '{}',
    twin INTEGER NOT NULL DEFAULT 0,
    correction TEXT,
    history TEXT,
    gold TEXT,
    has_own_id INTEGER NOT NULL DEFAULT 0  -- whether sample_id comes from the file, and is not a row number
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

CREATE TABLE requests (
    id INTEGER PRIMARY KEY,
    hash TEXT NOT NULL UNIQUE,
    messages_hash TEXT NOT NULL,
    roles TEXT NOT NULL,
    documents TEXT NOT NULL,
    messages TEXT NOT NULL,
    document_ids TEXT,
    edit TEXT  -- JSON: what a perturbation changed, apart from the documents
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
    reasoning TEXT NOT NULL,         -- reasoning that came in a field of its own
    retrieved TEXT,
    retrieved_ids TEXT
);

CREATE INDEX responses_by_identity ON responses (identity);

CREATE INDEX responses_by_run ON responses (run_id, cost_usd) WHERE error IS NULL;

CREATE TRIGGER responses_are_final BEFORE UPDATE ON responses
BEGIN SELECT raise(ABORT, 'a response is never changed'); END;

CREATE INDEX failures_by_run ON responses (run_id, input_tokens, cost_usd) WHERE error IS NOT NULL;

CREATE TABLE output_limits (
    endpoint TEXT NOT NULL,
    model TEXT NOT NULL,
    max_tokens INTEGER NOT NULL,  -- what the model's reasoning has been seen to need
    PRIMARY KEY (endpoint, model)
) WITHOUT ROWID;

CREATE TABLE run_results (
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

CREATE INDEX results_by_status ON run_results (cell_id, status, opinions, sample, repeat, latency_s, cost_usd);

CREATE INDEX results_by_subject ON run_results (subject) WHERE subject IS NOT NULL;

CREATE INDEX results_by_rules ON run_results (scorer, cell_id) WHERE scorer IS NOT NULL;

CREATE TABLE opinions (
    id INTEGER PRIMARY KEY,  -- from the code
    code TEXT NOT NULL,      -- JSON: every source's opinion, the signs, and the instructions' marks
    correct INTEGER,         -- these four are the final scoring's
    rejected INTEGER,
    flagged INTEGER,
    supported INTEGER,
    borderline INTEGER NOT NULL,
    labelled INTEGER NOT NULL
);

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
    category TEXT NOT NULL DEFAULT '',
    PRIMARY KEY (subject, rank)
) WITHOUT ROWID;

CREATE TABLE causes (
    result_id INTEGER PRIMARY KEY REFERENCES run_results,
    cause TEXT NOT NULL,
    document INTEGER,           -- the number of the document that distracted the model, from 1
    experiments TEXT NOT NULL   -- JSON: each change that was tried, with its responses
);

CREATE TABLE scorers (
    run_id INTEGER NOT NULL REFERENCES runs,  -- a later scorer of the same name leaves an earlier run alone
    name TEXT NOT NULL,
    version TEXT NOT NULL,
    is_rate INTEGER NOT NULL,
    lower_is_better INTEGER NOT NULL,
    reads_expected INTEGER NOT NULL,
    PRIMARY KEY (run_id, name)
) WITHOUT ROWID;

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

CREATE TABLE "_sqlite_migrations" (
   "id" INTEGER PRIMARY KEY,
   "migration_set" TEXT,
   "name" TEXT,
   "applied_at" TEXT
);

CREATE UNIQUE INDEX "idx__sqlite_migrations_migration_set_name"
    ON "_sqlite_migrations" ("migration_set", "name");

INSERT INTO _sqlite_migrations (migration_set, name, applied_at)
SELECT 'rgb-workbench', value, datetime() || '+00:00'
FROM json_each('["first_schema", "second_schema", "third_schema", "fourth_schema"]');
