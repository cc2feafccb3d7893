"""What differs on Windows and macOS, as far as it can be tried anywhere."""

import io
import json
import subprocess
import sys
import tomllib
from pathlib import Path, PurePosixPath, PureWindowsPath

import pytest
from packaging.requirements import Requirement

from workbench.providers import local
from workbench.store.database import sqlite_uri

NOTE_IMPORTS_AT_THREAD_START = """
import os, sys, threading
from workbench.providers.local import server

def start(thread):
    print([name for name in ("numpy", "gguf", "xllamacpp") if name in sys.modules], flush=True)
    os._exit(0)

threading.Thread.start = start
server.main()
"""


def test_native_libraries_load_before_any_thread_reads_stdin(home):
    order = json.dumps({"path": str(home / "new.gguf"), "repository": "not/fetched", "key": "k", "alone": False})
    command = [sys.executable, "-c", NOTE_IMPORTS_AT_THREAD_START]
    ran = subprocess.run(command, input=order, capture_output=True, text=True, check=True)
    assert ran.stdout == "['numpy', 'gguf', 'xllamacpp']\n"


@pytest.mark.parametrize(
    ("path", "uri"),
    [
        (PureWindowsPath(r"\\server\share\a b.db"), "file:////server/share/a%20b.db"),
        (PureWindowsPath(r"C:\data\a.db"), "file:///C:/data/a.db"),
        (PurePosixPath("/data/a?.db"), "file:///data/a%3F.db"),
    ],
)
def test_a_databases_uri_names_no_host(path, uri):
    assert sqlite_uri(path) == uri


def test_csv_lines_end_once_where_stdout_translates_newlines(server, cli, monkeypatch):
    cli("run -m groq:x --task noise --noise 0 --limit 1")
    stdout = io.TextIOWrapper(io.BytesIO(), newline="\r\n")
    monkeypatch.setattr(sys, "stdout", stdout)
    cli("export --format csv")
    assert stdout.buffer.getvalue().count(b"\r") == 2


@pytest.mark.parametrize(
    ("system", "machine", "version", "wanted"),
    [
        ("linux", "x86_64", "#1 SMP", True),
        ("linux", "ppc64le", "#1 SMP", False),
        ("win32", "AMD64", "10.0.22631", True),
        ("win32", "ARM64", "10.0.22631", False),
        ("darwin", "arm64", "Darwin Kernel Version 23.6.0: Mon Jul 29", True),
        ("darwin", "x86_64", "Darwin Kernel Version 21.6.0: Mon Aug 22", False),
    ],
)
def test_the_embedded_runtime_is_required_only_where_it_has_a_wheel(system, machine, version, wanted):
    project = tomllib.loads((Path(__file__).parent.parent / "pyproject.toml").read_text())["project"]
    runtime = [Requirement(line) for line in project["dependencies"] if line.startswith("xllamacpp")]
    platform = {"sys_platform": system, "platform_machine": machine, "platform_version": version}
    assert any(one.marker.evaluate(platform) for one in runtime) == wanted


def test_without_the_runtime_the_embedded_model_says_what_is_missing(cli, monkeypatch):
    monkeypatch.setattr(local, "find_spec", lambda name: None)
    assert "needs the package xllamacpp" in cli("run -m local:smollm2-135m", status=2).err
