"""A letter has one meaning wherever it acts, and no screen speaks of flags."""

import importlib
import pkgutil
import re
from collections import defaultdict

import pytest
from textual.binding import Binding
from textual.dom import DOMNode

import workbench.tui
from tests.support.driving import opened
from tests.support.scripts import varied
from workbench.tui.keys.actions import KEYS
from workbench.tui.style.wording import for_screen


def own_bindings():
    for module in pkgutil.walk_packages(workbench.tui.__path__, "workbench.tui."):
        for node in vars(importlib.import_module(module.name)).values():
            if isinstance(node, type) and issubclass(node, DOMNode) and node.__module__ == module.name:
                yield from Binding.make_bindings(vars(node).get("BINDINGS", ()))


def test_a_character_has_one_meaning_on_every_screen_and_dialog():
    meanings = defaultdict(set)
    for binding in own_bindings():
        if len(binding.key) == 1 or binding.key in ("slash", "question_mark") or "bracket" in binding.key:
            meanings[binding.key].add(binding.action)
    assert {key: actions for key, actions in meanings.items() if len(actions) > 1} == {}
    assert (meanings["r"], meanings["m"], meanings["y"], meanings["n"]) == ({"run"}, {"models"}, {"yes"}, {"no"})
    assert len(meanings.keys() - set("123456")) <= 33


def test_every_key_of_the_help_acts_somewhere():
    assert KEYS.keys() <= {binding.action for binding in own_bindings()}


@pytest.mark.parametrize(
    ("message", "shown"),
    [
        ("Raise --max-tokens.", 'Raise "max tokens".'),
        ("`rgb-workbench resume 3` finishes the run.", '"Resume" (press r on Runs) finishes the run.'),
        ("It said: use git --force.", "It said: use git --force."),
    ],
)
def test_flags_and_commands_become_fields_and_keys(message, shown):
    assert for_screen(message) == shown


async def test_no_screen_shows_a_flag_or_jargon(server, cli):
    server.script = varied
    cli("ab -m groq:a -m groq:b --prompt default --prompt cautious --task rejection --until-decided")
    cli("run -m groq:a -m groq:b --limit 3 --max-tokens 2")
    async with opened("groq:a", size=(160, 200)) as tui:
        for key in "123456":
            await tui.press(key)
            texts = [tui.text]
            for dialog in ("a", "question_mark"):
                await tui.press(dialog)
                texts.append(tui.text)
                await tui.press("escape")
            assert not re.findall(r"--[a-z]|rgb-workbench |\barms?\b|\btier\b|Holm|McNemar|anytime|≈", "".join(texts))
