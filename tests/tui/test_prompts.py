import asyncio

import pytest

from tests.support.driving import opened

RUN = "run -m groq:x --task noise --noise 0 --limit 2 --prompt mine"


@pytest.fixture
def two_versions(server, cli, home):
    (home / "config/prompts").mkdir(parents=True)
    for system in ("First.", "Second."):
        (home / "config/prompts/mine.toml").write_text(f'system = "{system}"\nuser = "{{documents}} {{question}}"')
        cli(RUN)


def test_a_prompt_with_several_versions_says_which_it_is(two_versions, cli):
    for command in ("board", "board 1", "report 1", "runs", "compare 1 2"):
        assert "mine@1" in cli(command).out
    row = cli("report 1 --format json").figure()
    assert (row["prompt"], row["prompt_version"]) == ("mine", 1)
    assert cli("compare 1 2 --a prompt=mine --b prompt=mine@2 --format json").json["comparisons"][0]["n"] == 2


async def test_the_picker_says_which_version_a_bare_name_is(two_versions):
    async with opened("groq:x") as tui:
        await tui.press("p")
        assert "mine (now mine@2)" in tui.text
        await tui.type("now")
        await tui.press("enter")
        assert "p mine@2" in tui.text


async def test_the_editor_shows_and_edits_the_system_text_that_ifeval_gets(server, cli):
    async with opened("groq:x") as tui:
        await tui.choose("p", "cautious")
        await tui.press("e")
        assert "IFEval and plain cases: Check that you meet every" in tui.text
        await tui.press("ctrl+n", "ctrl+n")
        tui.app.focused.text = "Obey."
        await tui.press("ctrl+s")
    ran = cli("run -m groq:x --task ifeval --limit 1 --prompt my-cautious")
    assert server.calls[-1].system == "Obey."
    assert 'For ifeval, the prompt my-cautious sent a system message: "Obey."' in ran.out
    assert "system message" not in cli("run -m groq:x --task ifeval --limit 1").out


async def test_the_history_opens_over_the_bench_and_shows_the_first_wording(server, cli):
    cli("run -m groq:x --task noise --noise 0 --limit 1")
    async with opened("groq:x") as tui:
        await tui.act("history")
        assert "accurate and reliable" in tui.text
        await tui.press("escape")
        assert tui.app.current_mode == "bench"


async def test_a_prompt_that_is_edited_elsewhere_is_reloaded_and_its_old_results_leave_the_bench(two_versions, home):
    path = home / "config/prompts/mine.toml"
    async with opened("groq:x") as tui:
        await tui.app.workspace.choose(prompts=("mine",), noise=(0,))
        await tui.until("Results")
        path.write_text(path.read_text().replace("Second.", "Third."))
        await tui.until("p mine@3")
        await tui.until(lambda: "Results" not in tui.text)
        assert "The prompt mine was reloaded." in str(tui.messages)

        path.write_text("user = ")
        await tui.until(lambda: "not valid TOML" in str(tui.messages))
        await tui.until("p mine (cannot be read)")


async def test_a_reload_does_not_undo_a_choice_that_was_made_while_it_ran(server):
    async with opened("groq:x") as tui:
        workspace = tui.app.workspace
        reloading = asyncio.create_task(workspace.choose())
        await asyncio.sleep(0)
        workspace.remember(spec=workspace.choices.spec.changed(limit=3))
        await reloading
        assert workspace.choices.spec.limit == 3


async def test_the_ab_screen_follows_an_edit_of_prompt_b(two_versions, home):
    path = home / "config/prompts/mine.toml"
    async with opened("groq:x") as tui:
        tui.app.workspace.remember(prompt_b="mine")
        await tui.app.workspace.choose()
        await tui.press("3")
        await tui.until("B mine@2")
        path.write_text(path.read_text().replace("Second.", "Third."))
        await tui.until("B mine@3")


async def test_a_prompt_that_is_edited_during_the_estimate_gets_the_next_version(two_versions, home, server):
    path = home / "config/prompts/mine.toml"
    path.write_text(path.read_text().replace("Second.", "Third."))
    async with opened("groq:x", "groq:y", "groq:z") as tui:
        await tui.app.workspace.choose(prompts=("mine",))
        await tui.press("R")
        await tui.until("Send 60 requests?")
        path.write_text(path.read_text().replace("Third.", "Fourth."))
        await tui.until(lambda: "still sends the earlier text" in str(tui.messages))
        bench = tui.app.screen_stack[-2]
        assert bench.prompt_label("mine") == "mine@3"  # the earlier text has not been stored yet
        await tui.press("y")
        await tui.until("p mine@4")
        assert server.calls[-1].system == "Third."
