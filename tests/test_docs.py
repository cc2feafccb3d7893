"""The manual's examples and key tables stay true."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

from workbench.cli import cli as root
from workbench.config import load_config
from workbench.transfer.prompts import read_prompt
from workbench.tui.keys.actions import KEYS, key_name

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(language):
    found = [
        block for page in PAGES for block in re.findall(rf"```{language}\n(.*?)```", page.read_text("utf-8"), re.DOTALL)
    ]
    assert found
    return found


@pytest.mark.parametrize(
    "line", [line for block in blocks("sh") for line in re.findall(r"(?m)^rgb-workbench ([^>#\n]+)", block)]
)
def test_every_command_line_is_one_that_exists(line):
    command, words = root, shlex.split(line)
    while isinstance(command, click.Group):
        command = command.commands[words.pop(0)]
    assert not command.make_context("example", words).args


@pytest.mark.parametrize("query", blocks("sql"), ids=lambda query: query[:30])
def test_every_query_finds_rows(query, sql, database):
    shutil.copy(ROOT / "tests/fixtures/version-1.db", database)
    assert sql(query)


def test_every_toml_example_is_read(configure, home):
    for text in blocks("toml"):
        configure(text)
        if "\nuser = " in f"\n{text}":
            assert "{question}" in read_prompt(home / "config/config.toml").templates[""].user
        else:
            assert load_config() != type(load_config())()


def test_the_python_examples_run(server, cli, home, capsys):
    application, library = blocks("python")
    (home / "documented_app.py").write_text(application)
    assert cli("run -m python:documented_app:answer --task cases --format json").figure()["k"] == 1
    exec(library)
    assert "final accuracy 1.0" in capsys.readouterr().out


def test_every_link_leads_somewhere():
    links = [(page, link) for page in PAGES for link in re.findall(r"\]\(([^)#]+)", page.read_text("utf-8"))]
    assert links and [link for page, link in links if not (page.parent / link).exists()] == []


def test_the_manual_lists_the_keys_that_exist():
    table = (ROOT / "docs/keys.md").read_text("utf-8").partition("## Keys")[2].partition("\n## ")[0]
    assert set(re.findall("`(.+?)`", table)) == {key_name(key.keys) for key in KEYS.values()}
