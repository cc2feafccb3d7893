"""The manual's examples, links and lists stay true."""

import re
import shlex
import shutil
from pathlib import Path

import click
import pytest

import workbench
from tests.support.option_table import option_table
from workbench.analysis.causes import CAUSES
from workbench.cli import cli as root
from workbench.config import load_config
from workbench.scoring.retrieval import RETRIEVAL_SCORERS
from workbench.suites import TASKS, metrics_for
from workbench.suites.perturbations import PERTURBATIONS
from workbench.transfer.prompts import read_prompt
from workbench.tui.keys.actions import KEYS, key_name

ROOT = Path(__file__).parent.parent
PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def manual(name):
    return (ROOT / f"docs/{name}.md").read_text("utf-8")


def blocks(language, name=None):
    """Return the code blocks in this language, from one page or from all."""
    texts = [manual(name)] if name else [page.read_text("utf-8") for page in PAGES]
    found = [block for text in texts for block in re.findall(rf"```{language}\n(.*?)```", text, re.DOTALL)]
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
    (application,) = blocks("python", "project-file")
    (library,) = blocks("python", "python")
    (home / "documented_app.py").write_text(application)
    assert cli("run -m python:documented_app:answer --task cases --format json").figure()["k"] == 1
    exec(library)
    assert "final accuracy 1.0" in capsys.readouterr().out


def test_the_example_of_a_stress_test_runs(server, cli, home, configure):
    (home / "checks.py").write_text(blocks("python", "stress")[-1])
    configure(blocks("toml", "stress")[-1])
    server.script = lambda call: "No idea."
    cli("stress -m groq:x --perturb shouting --limit 1")
    assert any(workbench.load_samples()[0].question.upper() in call.user for call in server.calls)


def test_the_manual_quotes_the_example_project_as_it_is():
    example = ROOT / "tests/example"
    assert blocks("toml", "gate") == [(example / "rgb-workbench.toml").read_text("utf-8")]
    assert blocks("python", "stress")[0].strip() in (example / "app.py").read_text("utf-8")


def anchors(page):
    headings = re.findall(r"(?m)^#+ (.+)", page.read_text("utf-8"))
    return {re.sub(r"[^\w -]", "", heading).lower().replace(" ", "-") for heading in headings}


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_every_link_leads_somewhere(page):
    for name, anchor in re.findall(r"\]\(([^)#]*)#?([^)]*)\)", page.read_text("utf-8")):
        target = page.parent / name if name else page
        assert target.exists() and (not anchor or anchor in anchors(target)), (name, anchor)


def test_the_readme_lists_every_page():
    assert set(re.findall(r"\(docs/([\w-]+\.md)\)", manual("../README"))) == {page.name for page in PAGES[1:]}


def test_the_manual_lists_the_options_that_exist():
    assert option_table() in manual("options")


def test_the_manual_lists_the_tasks_and_metrics_that_exist():
    metrics = {metric.name for task in TASKS.values() for metric in metrics_for(task)}
    metrics |= {metric.name for test in PERTURBATIONS.values() for metric in test.metrics}
    metrics |= {test.check.metric.name for test in PERTURBATIONS.values() if test.check}
    retrieval = {scorer.name for scorer in RETRIEVAL_SCORERS}
    assert set(re.findall(r"(?m)^\| `(\w+)` \|", manual("metrics"))) == set(TASKS) | metrics | retrieval


def test_the_manual_lists_the_causes_that_exist():
    section = manual("why").partition("| Cause |")[2].partition("\n\n")[0]
    assert re.findall(r"(?m)^\| `(\w+)` \|", section) == list(CAUSES)


def test_the_manual_lists_the_commands_that_exist():
    names = {name for name in root.commands if name not in ("data", "labels")}
    names |= {f"{name} {inner}" for name, group in root.commands.items() for inner in getattr(group, "commands", ())}
    first_cells = " ".join(re.findall(r"(?m)^\| (`.+?) \|", manual("commands").partition("\n## ")[0]))
    assert set(re.findall(r"`([a-z]+(?: [a-z]+)?)", first_cells)) == names


def test_the_manual_names_all_of_the_python_api():
    assert [name for name in workbench.__all__ if f"`{name}" not in manual("python")] == []


def test_the_manual_lists_the_keys_that_exist():
    table = manual("keys").partition("## Keys")[2].partition("\n## ")[0]
    assert set(re.findall("`(.+?)`", table)) == {key_name(key.keys) for key in KEYS.values()}
