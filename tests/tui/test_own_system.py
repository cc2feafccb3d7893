import json

import workbench
from tests.support.documents import write_folder
from tests.support.driving import opened


async def fill(tui, *texts):
    for text in texts:
        await tui.type(str(text))
        await tui.press("down")
    await tui.press("enter")


async def test_a_dataset_is_built_reviewed_and_added_to(server, tmp_path, sql):
    server.script = lambda call: "Harlow Venn" if "captain is" in call.user else "I cannot answer."
    async with opened("groq:x") as tui:
        await tui.choose("d", "build from")
        await fill(tui, *write_folder(tmp_path))
        await tui.until("No passage supports 1 question")
        await tui.press("escape")
        assert "4 samples" in tui.text
        await tui.act("drop this")
        await tui.press("y")
        await tui.act("rewrite")
        await tui.press("ctrl+k", "home", "ctrl+k")
        await fill(tui, "How many cars fit on the Orlin ferry?")
        assert "3 samples" in tui.text and "cars fit on" in tui.text
        await tui.act("ask any")
        await fill(tui, "Who is the Orlin ferry's captain?", "Harlow Venn")
        await tui.until("✓ right")
        await tui.press("space", "enter")
        await tui.until("⊘ rejected")
        await tui.press("space", "shift+down", "enter")
        await tui.until("with 2 1")
        await tui.until("✓ right")
        await tui.act("keep")
        await tui.press("enter")
    answers = [one.answer[0][0] for one in workbench.load_samples("docs")]
    assert answers == ["340", "14 May 2031", "5200", "340", "Harlow Venn"]  # the unsupported question stays
    assert sql("SELECT count(*) FROM responses") == [(3,)] and sql("SELECT * FROM results") == []


async def test_an_edited_config_applies_and_a_broken_one_is_named(server, configure):
    async with opened("groq:x") as tui:
        configure('author = "someone"')
        await tui.until(lambda: "config file was reloaded" in str(tui.messages))
        configure("author = ")
        await tui.until(lambda: "not valid TOML" in str(tui.messages))
        assert tui.app.workspace.config.author == "someone"


async def test_a_prompt_keeps_its_numbering_and_examples_through_the_editor(server, tmp_path, sql):
    (path := tmp_path / "shots.toml").write_text(
        'user = "{documents}\\n{question}"\ndocument = "[{n}] {text}"\n[[examples]]\nuser = "Q"\nassistant = "A"\n'
    )
    async with opened("groq:x") as tui:
        await tui.choose("p", str(path))
        await tui.press("e", "ctrl+s", "r")
    ((sent, prompt),) = sql("SELECT messages, prompt FROM results")
    first, second, last = (message["content"] for message in json.loads(sent))
    assert (prompt, first, second) == ("my-shots", "Q", "A") and last.startswith("[1] ") and "\n[5] " in last


async def test_the_samples_of_a_built_in_dataset_cannot_be_rewritten_or_dropped(server):
    async with opened("groq:x") as tui:
        await tui.press("a")
        await tui.type("this sample")
        assert "Run this sample" in tui.text
        assert "Rewrite this sample" not in tui.text and "Drop this sample" not in tui.text
