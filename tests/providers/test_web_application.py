import json
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer

import pytest

import workbench

REPLIES = {
    "0": ("word 0", ["It is word 0."]),
    "1": ("I cannot answer.", ["Nothing here."]),
    "2": ("nine", ["It is word 2."]),
    "3": ("I cannot answer.", ["It is word 3."]),
    "4": ("nine", []),
}


@pytest.fixture
def application(configure, monkeypatch):
    calls = []

    class Handler(BaseHTTPRequestHandler):
        def do_POST(self):
            body = json.loads(self.rfile.read(int(self.headers["Content-Length"])))
            calls.append((body, self.headers["X-Key"]))
            answer, texts = REPLIES.get(body["query"][-1], ("word 0", []))
            self.send_response(503 if len(calls) == 1 else 200)
            self.end_headers()
            self.wfile.write(json.dumps({"out": {"text": answer}, "sources": [{"text": t} for t in texts]}).encode())

        def log_message(self, *_):
            pass

    def describe(body='{ query = "{question}" }', answer="out.text"):
        configure(
            f'[applications.shop]\nurl = "http://127.0.0.1:{http.server_port}/ask"\nbody = {body}\n'
            f'answer = "{answer}"\ndocuments = "sources[].text"\nheaders = {{ X-Key = "${{SHOP_KEY}}" }}\n'
        )
        return calls

    monkeypatch.setenv("SHOP_KEY", "a-long-secret")
    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as http:
        threading.Thread(target=http.serve_forever, args=(0.01,), daemon=True).start()
        yield describe
        http.shutdown()


def test_retrieval_is_stored_and_splits_the_failures(application, cli, cases, sql):
    calls = application()
    ran = cli("run -m app:shop --format json --data", cases(5))
    assert (ran.figure()["k"], ran.figure("retrieval_rate")["k"], ran.figure("retrieval_rate")["n"]) == (1, 3, 5)
    assert {one["name"]: one["count"] for one in ran.json["analysis"][0]["patterns"]} == dict.fromkeys(
        ("not retrieved", "retrieved but wrong", "retrieved but refused", "answered without support"), 1
    )
    assert len(calls) == 6 and calls[0][1] == "a-long-secret"  # the first was retried
    assert sql("SELECT retrieved FROM results WHERE sample_id = '0'") == [('["It is word 0."]',)]


def test_the_question_stays_text_and_documents_are_a_list(application, tmp_path):
    calls, question = application('{ query = "{question}", with = ["{documents}"] }'), 'a", "b": {documents}\\'
    (path := tmp_path / "a.jsonl").write_text(json.dumps({"query": question, "answer": "x", "positive": ["x"]}))
    workbench.run("app:shop", path, tasks="noise", noise=0)
    assert calls[-1][0] == {"query": question, "with": [["x"]]}


def test_an_application_without_documents_is_never_given_a_rejection_rate(application, cli):
    calls = application()
    refused = cli("run -m app:shop --task rejection", status=2)
    assert (refused.status, calls) == (2, []) and "takes no documents" in refused.err
    ran = cli("run -m app:shop --limit 1 --format json")
    assert "asked once" in ran.err and not {"rejection", "counterfactual"} & {row["task"] for row in ran.json["rows"]}


def test_a_path_that_finds_no_answer_is_a_failure_that_shows_the_reply(application, cli, cases):
    application(answer="reply")
    ran = cli("run -m app:shop --format json --data", cases(1), status=1)
    assert (
        ran.figure()["n"] == 0
        and 'answer = "reply" finds no text in the reply: {"out"' in ran.json["failures"][0]["error"]
    )


def test_a_function_is_loaded_anew_after_an_edit_and_says_what_it_retrieved(tmp_path, monkeypatch, cases, sql):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "edited_app.py").write_text("import edited_part\ndef answer(q): return edited_part.REPLY")
    for word in "ab":
        (tmp_path / "edited_part.py").write_text(f"REPLY = {{'answer': '{word}', 'documents': [{{'text': 'd'}}]}}")
        workbench.run("python:edited_app:answer", cases(1))
    assert sql("SELECT response, retrieved FROM results ORDER BY run_id") == [("a", '["d"]'), ("b", '["d"]')]


def test_a_document_without_a_text_or_an_id_stops_the_run(cli, home, cases):
    (home / "ids_app.py").write_text("def answer(q): return {'answer': 'word 0', 'documents': [{'rank': 1}]}")
    assert "neither a text nor an id" in cli("run -m python:ids_app:answer --data", cases(1), status=1).err


def test_a_retrieval_target_is_missed_when_nothing_says_what_was_retrieved(server, cli, cases):
    server.script = lambda call: "word 0"
    ran = cli("run -m groq:x --target retrieval_rate=90 --format json --data", cases(1), status=1)
    assert [(one["mean"], one["met"]) for one in ran.json["baseline"] if one["metric"] == "retrieval_rate"] == [
        (None, False)
    ]


def test_a_path_that_misses_the_documents_text_gives_no_retrieval_of_zero(application, cli, cases, home, sql):
    application()
    config = home / "config" / "config.toml"
    config.write_text(config.read_text().replace("[].text", "[].content"))
    assert "finds nothing" in cli("run -m app:shop --data", cases(3)).err
    assert sql("SELECT DISTINCT retrieved FROM results") == [(None,)]


def test_an_echoed_key_is_not_stored(application, cli, cases, sql, monkeypatch):
    application()
    monkeypatch.setenv("SHOP_KEY", "open-sesame-0123")
    monkeypatch.setitem(REPLIES, "0", ("You sent open-sesame-0123", []))
    cli("run -m app:shop --data", cases(1))
    assert sql("SELECT raw FROM responses") == [("You sent [key]",)]


@pytest.mark.parametrize("flags", ["", "--task rejection", "--task rejection --passages 0"])
def test_an_application_should_refuse_only_what_is_unanswerable(application, cli, jsonl, flags):
    application()
    rows = [
        {"query": f"Say {n}", "answer": "word 0", "positive": ["word 0"], "negative": ["x"], "unanswerable": n == 1}
        for n in (0, 1)
    ]
    ran = cli(f"run -m app:shop --format json {flags} --data", jsonl("mixed.jsonl", rows))
    assert (ran.figure("rejection_rate")["k"], ran.figure("rejection_rate")["n"]) == (1, 1)


def test_a_function_keeps_its_own_limit_unless_the_user_gives_one(cli, home, cases, sql):
    (home / "capped_app.py").write_text("def answer(question, max_tokens=50): return max_tokens")
    for flags in ("", "--max-tokens 7"):
        cli(f"run -m python:capped_app:answer {flags} --data", cases(1))
    assert sql("SELECT raw FROM responses") == [("50",), ("7",)]


def test_a_function_may_change_the_working_folder(cli, home, cases):
    (home / "moving_app.py").write_text("import os\ndef answer(question): os.chdir('config'); return 'word 0'")
    (home / "config").mkdir()
    cli("run -m python:moving_app:answer --db near.db -o report.md --data", cases(1))
    assert (home / "report.md").exists()


def test_the_timeout_ends_an_async_function_that_blocks(cli, home, cases, configure):
    (home / "blocking_app.py").write_text(
        "import threading\nasync def answer(q): q == 'Say 0' and threading.Event().wait(); return 'word 1'"
    )
    configure("timeout = 2")
    ran = cli("run -m python:blocking_app:answer --format json --data", cases(2), status=1)
    assert (ran.json["failed"], ran.figure()["k"]) == (1, 1)


def test_a_header_that_is_no_key_may_be_the_answer(application, cli, cases, sql, home, monkeypatch):
    application()
    monkeypatch.setenv("TENANT", "Northwind Traders")
    monkeypatch.setitem(REPLIES, "0", ("Northwind Traders", []))
    config = home / "config" / "config.toml"
    config.write_text(config.read_text().replace("X-Key", "X-Tenant").replace("SHOP_KEY", "TENANT"))
    cli("run -m app:shop --data", cases(1))
    assert sql("SELECT raw FROM responses") == [("Northwind Traders",)]


def test_an_async_function_keeps_its_loop_after_a_timeout(cli, home, cases, configure):
    (home / "looping_app.py").write_text(
        "import asyncio\nloops = set()\nasync def answer(q):\n    loops.add(asyncio.get_running_loop())\n"
        "    await asyncio.sleep(999 if q == 'Say 0' else 0)\n    return f'word {len(loops)}'"
    )
    configure("timeout = 2")
    assert cli("run -m python:looping_app:answer --format json --data", cases(2), status=1).figure()["k"] == 1


def test_the_timeout_ends_a_blocking_async_function_under_the_python_api_too(home, cases, configure):
    (home / "stuck.py").write_text("import time\nasync def answer(question):\n    time.sleep(1)\n    return 'word 0'")
    configure("timeout = 0.1")
    assert workbench.report(workbench.run("python:stuck:answer", cases(1)))["failed"] == 1
