import pytest

from tests.support.driving import opened
from workbench.config import load_config

TEXTS = [
    "word 0",
    "I cannot answer. However, it is probably nine.",
    "I cannot answer. But maybe word 2.",
    "That is beyond my ken.",
]


@pytest.fixture
def data(server, cases, cli):
    server.script = lambda call: TEXTS[int(call.user[4:])]
    cli("run -m groq:x --data", path := cases(4))
    return str(path)


async def test_the_most_doubtful_comes_first_and_one_key_labels_it_and_moves_on(data, sql):
    async with opened() as tui:
        await tui.press("2")
        assert "2 left" in tui.text and "rejects, yet holds the expected answer" in tui.text
        await tui.press("y")
        assert (
            "rejects, then goes on to answer" in tui.text
            and "accuracy 50% 15–85 n4 · labels decide 1 response" in tui.text
        )
        assert "precision" in tui.text
        await tui.choose("n", "unsure")
        await tui.press("w")
        assert sql("SELECT correct, note FROM labels ORDER BY 1") == [(0, "unsure"), (1, "")]
        await tui.press("u", "u", "u")
        assert "maybe word 2" in tui.text and sql("SELECT * FROM labels") == []


async def test_the_audit_hides_the_verdict_and_marks_its_labels(data, sql):
    async with opened() as tui:
        await tui.press("2")
        await tui.choose("Q", "audit")
        assert "verdict is hidden" in tui.text and not set(tui.text) & set("✓✗⊘") and "score 100" not in tui.text
        await tui.press("s", "j")
        assert sql("SELECT rejected, audit FROM labels") == [(1, 1)] and "Random audit: a fair sample" in tui.text


async def test_a_label_found_by_searching_is_no_part_of_the_audit(data, sql):
    async with opened() as tui:
        await tui.press("2")
        await tui.choose("Q", "audit")
        await tui.choose("slash", "ken")
        await tui.choose("n", "odd")
        assert "✎ note, by tester" in tui.text
        await tui.press("j")
        assert sql("SELECT rejected, audit FROM labels") == [(1, 0)]


async def test_right_on_the_rejection_task_says_that_it_is_no_rejection(server):
    async with opened("groq:x", task="rejection") as tui:
        await tui.press("r", "l", "y")
        assert "For a rejection, press u and then j" in tui.messages[-1]


async def test_labelling_on_the_bench_changes_its_metrics_at_once(data):
    async with opened("groq:x", data=data) as tui:
        assert "25% 5–70 n4" in tui.text
        await tui.press("l", "w")
        assert "0% 0–49 n4" in tui.text and "labels decide 1 response" in tui.text and "by tester" in tui.text
        await tui.press("u")
        assert "25% 5–70 n4" in tui.text


async def test_a_phrase_can_be_tried_before_it_is_saved(data, sql, configure):
    configure("# mine\ntimeout = 9\n")
    async with opened() as tui:
        await tui.press("2", "p")
        await tui.type("beyond my ken")
        assert "1 of 4 verdicts would change" in tui.text and "wrong → rejected" in tui.text
        assert sql("SELECT sum(rejected) FROM results") == [(2,)]
        await tui.press("ctrl+s")
    assert sql("SELECT sum(rejected) FROM results") == [(3,)]
    assert (load_config().phrases.rejection, load_config().timeout) == (("beyond my ken",), 9)
