import asyncio
import json
import os
import socket
import sqlite3
import sys
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path

import pytest
from hypothesis import settings

from tests.support.application import ScriptedApplication
from tests.support.scripts import oracle
from tests.support.server import ScriptedServer
from workbench import cli as command_line
from workbench import consent, keys
from workbench.engine.dispatch import model_client

settings.register_profile("quick", derandomize=True, max_examples=150, deadline=None, database=None)
settings.load_profile("quick")

_SHARED = Path(__file__).resolve().parents[2] / "shared" / "data"
_REAL_CACHE = os.environ.get("XDG_CACHE_HOME")


@pytest.fixture(scope="session")
def dead_address():
    """A loopback port that is ours, and where nothing listens."""
    with socket.socket() as reserved:
        reserved.bind(("127.0.0.1", 0))
        yield f"http://127.0.0.1:{reserved.getsockname()[1]}"


@pytest.fixture(autouse=True)
def home(tmp_path, monkeypatch, dead_address):
    """No test sees the user's files or keys, or any provider's real address."""
    for name in ("DATA", "CONFIG", "CACHE"):
        monkeypatch.setenv(f"XDG_{name}_HOME", str(tmp_path / name.lower()))
    for name in ("GROQ_BASE_URL", "OPENAI_BASE_URL", "ANTHROPIC_BASE_URL", "OLLAMA_HOST"):
        monkeypatch.setenv(name, dead_address)
    for name in ("GROQ_API_KEY", "OPENAI_API_KEY", "ANTHROPIC_API_KEY", "NO_COLOR"):
        monkeypatch.delenv(name, raising=False)
    monkeypatch.setenv("RGB_WORKBENCH_DB", str(tmp_path / "test.db"))
    monkeypatch.setenv("RGB_WORKBENCH_CONFIG", str(tmp_path / "config" / "config.toml"))
    monkeypatch.setenv("USER", "tester")
    monkeypatch.setenv("LOGNAME", "tester")
    monkeypatch.chdir(tmp_path)
    for name in ("_SECRETS", "_KEYS", "_CREDENTIALS"):
        monkeypatch.setattr(keys, name, set())
    monkeypatch.setattr(consent, "_TOLD", set())
    monkeypatch.setattr(consent, "ask", None)
    monkeypatch.setattr(sys, "path", list(sys.path))
    return tmp_path


@pytest.fixture
def model_cache(monkeypatch):
    """The real cache, so that the embedded model is downloaded once and not for every test."""
    if _REAL_CACHE:
        monkeypatch.setenv("XDG_CACHE_HOME", _REAL_CACHE)
    else:
        monkeypatch.delenv("XDG_CACHE_HOME")


@pytest.fixture
def database(home):
    return home / "test.db"


@pytest.fixture
def configure(home):
    def write(text):
        (home / "config").mkdir(exist_ok=True)
        (home / "config" / "config.toml").write_text(text, "utf-8")

    return write


@pytest.fixture
def shared():
    if not _SHARED.is_dir():
        pytest.skip("needs other people's data, in ../shared/data")
    return _SHARED


@pytest.fixture
def server(monkeypatch):
    scripted = ScriptedServer(oracle)
    for name, value in scripted.environment.items():
        monkeypatch.setenv(name, value)
    yield scripted
    scripted.close()


@pytest.fixture
def shop():
    application = ScriptedApplication()
    yield application
    application.close()


@pytest.fixture
def no_backoff(monkeypatch):
    monkeypatch.setattr(model_client, "FIRST_BACKOFF", 0.001)


@dataclass
class Ran:
    status: int
    out: str
    err: str

    @property
    def json(self):
        return json.loads(self.out)

    @property
    def lines(self):
        return [json.loads(line) for line in self.out.split("\n") if line]

    def figure(self, metric="accuracy", scoring="final", **where):
        wanted = {"metric": metric, "scoring": scoring} | where
        (row,) = (row for row in self.json["rows"] if wanted.items() <= row.items())
        return row


@pytest.fixture
def cli(capsys, monkeypatch):
    """Runs a command line in this process, and checks its exit status."""
    monkeypatch.setattr(command_line.gc, "freeze", lambda: None)

    def run(line, *more, status=0):
        capsys.readouterr()
        monkeypatch.setattr(sys, "argv", ["rgb-workbench", *line.split(), *map(str, more)])
        tests_loop = asyncio._get_running_loop()
        asyncio._set_running_loop(None)  # a command starts a loop of its own, in an async test too
        try:
            with pytest.raises(SystemExit) as stop:
                command_line.main()
        finally:
            asyncio._set_running_loop(tests_loop)
        ran = Ran(stop.value.code or 0, *capsys.readouterr())
        assert status in (None, ran.status), ran.err
        return ran

    return run


@pytest.fixture
def sql(database):
    def query(statement, path=database):
        with closing(sqlite3.connect(path, timeout=30)) as connection, connection:
            return connection.execute(statement).fetchall()

    return query


@pytest.fixture
def jsonl(home):
    def write(name, records):
        (home / name).write_text("".join(json.dumps(record) + "\n" for record in records))
        return home / name

    return write


@pytest.fixture
def cases(jsonl):
    """Writes cases.jsonl: so many questions, each answered by "word" and its number."""
    return lambda count: jsonl(
        "cases.jsonl", ({"id": n, "input": f"Say {n}", "expected": f"word {n}"} for n in range(count))
    )
