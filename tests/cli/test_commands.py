import os
import subprocess
import sys

import click
import pytest

import workbench
from workbench.cli import cli as root


def commands(group=root, path=()):
    for name, command in group.commands.items():
        yield (*path, name)
        if isinstance(command, click.Group):
            yield from commands(command, (*path, name))


def python(code, **environment):
    return subprocess.run(
        [sys.executable, "-c", code], capture_output=True, text=True, env=os.environ | environment, check=True
    ).stdout


@pytest.mark.parametrize("path", list(commands()), ids=" ".join)
def test_every_commands_help_has_examples(path, cli):
    assert f"rgb-workbench {path[0]}" in cli(" ".join(path), "--help").out.partition("Examples:")[2]


def test_the_version(cli):
    assert cli("--version").out == f"rgb-workbench {workbench.__version__}\n"


def test_without_a_terminal_the_headless_commands_are_explained(cli):
    ran = cli("")
    assert "needs a terminal" in ran.err and "Commands:" in ran.out


def test_the_shell_completes_commands_and_tasks():
    def complete(words):
        asked = {"_RGB_WORKBENCH_COMPLETE": "bash_complete", "COMP_WORDS": words, "COMP_CWORD": str(words.count(" "))}
        return python("from workbench.cli import main; main()", **asked).split()

    assert complete("rgb-workbench rep") == ["plain,report"]
    assert complete("rgb-workbench run --task rej") == ["plain,rejection"]


@pytest.mark.parametrize(
    ("module", "absent"),
    [
        ("workbench.cli", "textual rich sqlite3"),
        ("workbench.tui.screens.bench", "workbench.scoring.matching.packs workbench.engine.dispatch.dispatcher"),
    ],
)
def test_starting_imports_nothing_slow(module, absent):
    loaded = set(python(f"import sys, {module}; print(*sys.modules)").split())
    assert module in loaded and not loaded & {
        "anthropic",
        "groq",
        "openai",
        "xllamacpp",
        "langdetect",
        "numpy",
        *absent.split(),
    }


@pytest.mark.parametrize(
    ("line", "words"),
    [
        ("run -m groq:x", "GROQ_API_KEY is not set"),
        ("run -m gpt", "Write provider:id"),
        ("run -m nobody:x", "is not a provider"),
        ("run -m local:huge", "is not a model"),
        ("run -m ollama:x --noise 40", "write 40% as 0.4"),
        ("run -m ollama:x --task maths", "is not a task"),
        ("run -m ollama:x --data missing.csv", "missing.csv: no such file"),
        ("run -m ollama:x --data starter-zh --task ifeval", "does not support the task ifeval"),
        ("run -m ollama:x --target speed=3", 'no "speed"'),
        ("run -m ollama:x --prompt nothing", "no such prompt"),
        ("ab -m ollama:x --prompt default", "--prompt twice"),
        ("report", "no runs yet"),
        ("resume 7", "no run 7"),
    ],
)
def test_bad_usage_exits_2_and_says_the_way_out(line, words, cli):
    ran = cli(line, status=2)
    assert words in ran.err and ran.out == ""


@pytest.mark.parametrize(
    ("text", "words"),
    [
        ("timeout = ", "not valid TOML"),
        ("[phrases]\nthreshold = 5", "at least 50"),
        ("[endpoints.a]\nurl = 'x'", '"url" is not a setting'),
    ],
)
def test_a_broken_config_is_named(text, words, cli, configure):
    configure(text)
    said = cli("run -m ollama:x", status=2).err
    assert "config.toml" in said and words in said


def test_doctor_says_what_is_set_up_and_what_is_wrong(server, cli, monkeypatch):
    monkeypatch.delenv("OPENAI_API_KEY")
    found = {
        row["name"]: row["fine"] for row in cli("doctor -m groq:scripted -m groq:gone --format json", status=2).json
    }
    expected = {
        "starter": True,
        "en": None,
        "GROQ_API_KEY": True,
        "OPENAI_API_KEY": None,
        "groq:scripted": True,
        "groq:gone": False,
    }
    assert found.items() >= expected.items()


def test_an_empty_list_of_corrections_says_so_outside_its_output(server, cases, cli):
    server.script = lambda call: "word 0"
    cli("run -m groq:x --data", cases(1))
    ran = cli("labels corrections")
    assert (ran.out, ran.err.strip()) == ("", "No expected answer has been corrected.")
