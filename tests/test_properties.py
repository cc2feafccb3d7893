"""Any input to a reader gives a result or a clear error."""

import json
import shutil
import sqlite3
from contextlib import closing, suppress
from pathlib import Path

from hypothesis import HealthCheck, given, settings
from hypothesis import strategies as st

import workbench
from workbench.config import PhraseSettings
from workbench.errors import WorkbenchError
from workbench.providers.wire import EventReader
from workbench.store.database import Store
from workbench.transfer.foreign import Overrides
from workbench.transfer.importing import import_file
from workbench.transfer.labels import import_labels

quick = settings(
    derandomize=True, deadline=None, max_examples=120, suppress_health_check=list(HealthCheck), database=None
)
NAMES = st.sampled_from(
    [
        "question",
        "query",
        "answer",
        "answers",
        "expected",
        "response",
        "prediction",
        "documents",
        "contexts",
        "positive",
        "negative",
        "positive_wrong",
        "id",
        "fakeanswer",
        "text",
        "title",
        "messages",
        "role",
        "content",
        "instruction_id_list",
        "kwargs",
        "subject",
        "correct",
        "noise_rate",
        "model",
        "task",
    ]
)
VALUES = st.recursive(
    st.none() | st.booleans() | st.integers() | st.floats() | st.text(max_size=8) | st.sampled_from(["['a']", "Ito"]),
    lambda inner: st.lists(inner, max_size=3) | st.dictionaries(NAMES, inner, max_size=3),
    max_leaves=5,
)
BASE = {"question": "Who?", "answer": "Ito", "response": "Ito"}
RECORDS = st.lists(st.dictionaries(NAMES, VALUES, max_size=4).map(lambda more: BASE | more), min_size=1, max_size=2)
PIECES = [
    b"question,answer,response\n",
    b"a,b,c\n",
    b'"',
    b"\t",
    b"\xff\xfe",
    b"\x1f\x8b",
    b"PK\3\4",
    b"PAR1",
    b"[",
    b"{",
]
BYTES = st.lists(st.sampled_from(PIECES) | st.binary(max_size=6), max_size=6).map(b"".join)


def read_every_way(path):
    try:
        samples = workbench.load_samples(path)
    except WorkbenchError as error:
        assert path.name in str(error)
    else:
        assert samples and all(sample.question.strip() for sample in samples)
    with Store(path.with_name("any.db"), verify=False) as store:
        with suppress(WorkbenchError):
            import_file(store, path, Overrides(), PhraseSettings(), lambda _: None)
        with suppress(WorkbenchError):
            import_labels(store, path, False, lambda _: None, "tester")


@quick
@given(RECORDS)
def test_records_of_any_shape(tmp_path, records):
    (path := tmp_path / "any.jsonl").write_text("\n".join(map(json.dumps, records)))
    read_every_way(path)


@quick
@given(BYTES, st.sampled_from(["csv", "tsv", "json", "jsonl", "xlsx", "parquet", "csv.gz"]))
def test_files_of_any_bytes(tmp_path, content, suffix):
    (path := tmp_path / f"any.{suffix}").write_bytes(content)
    read_every_way(path)


@quick
@given(
    st.lists(st.dictionaries(st.text(max_size=3), st.text(max_size=6), max_size=2), max_size=4),
    st.booleans(),
    st.integers(1, 9),
)
def test_a_stream_gives_its_events_wherever_it_is_cut(events, bare, size):
    lines = (json.dumps(event, ensure_ascii=False) for event in events)
    data = "".join(f"{line}\n" if bare else f": ping\r\ndata: {line}\r\n\r\n" for line in lines).encode()
    reader = EventReader()
    found = [event for at in range(0, len(data), size) for event in reader.feed(data[at : at + size])]
    assert found + reader.finish() == events


@quick
@given(st.lists(st.sampled_from([b"data: ", b"\n", b"[DONE]", b'{"a": 1}', b"{", b"]"]) | st.binary(max_size=4)))
def test_any_stream_gives_events_or_the_error_that_is_retried(chunks):
    reader = EventReader()
    try:
        events = [event for chunk in chunks for event in reader.feed(chunk)] + reader.finish()
    except ValueError:
        assert b"data:" in b"".join(chunks)
    else:
        assert events.count({"a": 1}) <= b"".join(chunks).count(b'"a"')


@settings(quick, max_examples=60)
@given(st.data(), st.sampled_from([None, "", "x", "[]", "{}", "[1]", -1, 1e99, b"\xff"]))
def test_a_release_1_database_with_any_cell_edited_opens_whole_or_is_left_alone(tmp_path_factory, data, value):
    path = shutil.copy(Path(__file__).parent / "fixtures/version-1.db", tmp_path_factory.mktemp("old") / "a.db")
    with closing(sqlite3.connect(path, isolation_level=None)) as old:
        table = data.draw(st.sampled_from(["runs", "cells", "samples", "items", "labels", "judgements"]))
        column = data.draw(
            st.sampled_from([row[1] for row in old.execute(f"PRAGMA table_info({table})") if not row[5]])
        )
        with suppress(sqlite3.IntegrityError):
            old.execute(f"UPDATE {table} SET {column} = ?", (value,))
        (before,) = old.execute("SELECT count(*) FROM items").fetchone()
    try:
        with Store(path) as store:
            assert store.one("SELECT count(*) FROM run_results") == (before,)
    except WorkbenchError:
        with closing(sqlite3.connect(path)) as old:
            assert old.execute("SELECT count(*) FROM items").fetchone() == (before,)
