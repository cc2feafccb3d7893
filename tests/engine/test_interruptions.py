"""Real processes, stopped in every way."""

import signal
import sqlite3
import subprocess
import sys
import threading
import time

import pytest

from tests.support.scripts import says_the_word
from tests.support.server import Reply
from tests.support.terminal import Terminal
from workbench.store import responses
from workbench.store.database import Store

RUN = "run -m groq:x --data cases.jsonl"


def start(line):
    return subprocess.Popen([sys.executable, "-m", "workbench", *line.split()], stderr=subprocess.PIPE, text=True)


def wait_for(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.002)


@pytest.fixture
def slow(server, cases):
    cases(120)
    server.script = lambda call: Reply(says_the_word(call), delay=0.03)


@pytest.mark.parametrize("after", [0, 1, 50])
def test_after_kill_9_resume_pays_again_only_for_what_was_in_flight(after, slow, server, cli, sql, database):
    process = start(RUN)
    wait_for(lambda: len(server.calls) >= after and database.exists())
    process.kill()
    process.communicate()
    assert sql("PRAGMA integrity_check") == [("ok",)]
    started = cli("runs --format json").json
    assert [run["status"] for run in started] == ["interrupted"] or not after
    assert cli("resume" if started else RUN, "--format", "json").figure()["k"] == 120
    assert len(server.calls) <= 120 + 8


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGHUP])
def test_a_signal_stops_cleanly_and_keeps_what_was_on_its_way(number, slow, server, cli):
    process = start(RUN)
    wait_for(lambda: len(server.calls) >= 20)
    process.send_signal(number)
    said = process.communicate()[1]
    assert (process.returncode, "Traceback" in said, "resume 1" in said) == (130, False, True)
    (run,) = cli("runs --format json").json
    assert run["status"] == "stopped" and run["answered"] == len(server.calls) < 120


@pytest.mark.parametrize("how", ["q", "\x03", "hang up"])
def test_leaving_the_workbench_during_a_run_stops_cleanly(how, server, cli, cases):
    cases(40)
    server.script = lambda call: Reply(says_the_word(call), delay=1)
    with Terminal("-m", "groq:x", "--data", "cases.jsonl") as terminal:
        terminal.until("Say 0")
        terminal.type("R")
        wait_for(lambda: terminal.idle(0.01) or server.calls)
        terminal.hang_up() if how == "hang up" else terminal.type(how).until("resume")
        terminal.process.wait(30)
        assert b"Traceback" not in terminal.output
    (run,) = cli("runs --format json").json
    assert run["status"] == "stopped" and run["answered"] == len(server.calls) < 40


def test_a_closed_terminal_whose_signal_comes_late_does_not_hang_the_workbench(server, cli, cases):
    cases(400)
    server.script = lambda call: Reply(says_the_word(call), delay=0.2)
    with Terminal("-m", "groq:x", "--data", "cases.jsonl", sends_sighup=False) as terminal:
        terminal.until("Say 0")
        terminal.type("R").until("Send 400")
        terminal.type("y")
        wait_for(lambda: terminal.idle(0.01) or server.calls)
        terminal.hang_up()
        wait_for(lambda: terminal.process.poll() is not None or len(server.calls) > 150)
        terminal.process.send_signal(signal.SIGHUP)
        terminal.process.wait(30)
    (run,) = cli("runs --format json").json
    assert run["status"] == "stopped" and run["answered"] == len(server.calls)


def test_the_workbench_and_two_runs_share_one_database(server, cases, sql, cli):
    cases(30)
    gate = threading.Event()
    server.script = lambda call: Reply(says_the_word(call), gate=gate if call.user == "Say 29" else None)
    processes = [start(RUN), start(RUN.replace("groq:x", "groq:y"))]
    with Terminal() as terminal:
        for run in (1, 2):
            terminal.until(rf"Run {run} \(another process\): 29/30")
        assert "still running elsewhere" in cli("resume 1", status=2).err
        gate.set()
        assert [process.communicate() and process.returncode for process in processes] == [0, 0]
    assert sql("SELECT count(*), sum(correct) FROM results") == [(60, 60)]


def test_a_full_disk_stops_the_spending_and_loses_nothing(server, cases, cli, monkeypatch):
    cases(200)
    server.script = lambda call: says_the_word(call) + " and so on" * 300
    add_response = responses.add_response

    def fill_the_disk(store, *arguments, **origin):
        if len(server.calls) > 20:
            store.execute("PRAGMA max_page_count = 1")  # as low as it can go: the present size
        return add_response(store, *arguments, **origin)

    with monkeypatch.context() as patch:
        patch.setattr(responses, "add_response", fill_the_disk)
        assert "the disk is full" in cli(RUN, status=2).err
    assert len(server.calls) < 50
    assert cli("resume --format json").figure()["k"] == len(server.calls) == 200


def test_a_response_is_never_changed(server, cases, cli, sql, database):
    cases(1)
    server.script = says_the_word
    cli(RUN)
    with pytest.raises(sqlite3.IntegrityError, match="never changed"):
        sql("UPDATE responses SET raw = ''")
    with Store(database) as store:
        assert store.one("PRAGMA journal_mode") == ("wal",)


@pytest.mark.parametrize("moved", [True, False])
def test_a_database_that_is_moved_or_deleted_stops_the_spending(moved, server, cases, cli, database, home):
    cases(200)

    def script(call):
        if call.number == 20:
            database.rename(home / "moved.db") if moved else database.unlink()
        return says_the_word(call)

    server.script = script
    assert "moved or deleted" in cli(RUN, status=2).err
    assert len(server.calls) < 40
    if moved:
        assert cli("resume --db moved.db --format json").figure()["k"] == len(server.calls) == 200
