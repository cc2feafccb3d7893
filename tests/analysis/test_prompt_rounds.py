import random

from tests.support.scripts import REJECTION
from workbench.analysis.statistics import ALPHA, sign_flip_p

RUN = "run -m groq:x --task rejection --limit 8 --prompt mine.toml"


def test_the_history_gives_each_version_its_note_diff_and_change(server, cli, home):
    server.script = lambda call: REJECTION if "strict" in call.system else "Venn."
    for word in ("kind", "strict"):
        (home / "mine.toml").write_text(
            f'note = "{word}er"\nsystem = "Please be very {word}"\nuser = "{{documents}} {{question}}"'
        )
        cli(RUN)
    first, second = cli("prompts mine --history --format json").json
    assert [(version["version"], version["note"]) for version in (first, second)] == [
        ("mine@1", "kinder"),
        ("mine@2", "stricter"),
    ]
    assert [(change["task"], change["difference"], change["winner"]) for change in second["changes"]] == [
        ("rejection", 1, "b")
    ]
    assert "[-kind-][+strict+]" in cli("prompts mine --history").out


def test_unseen_samples_run_out_with_a_message(server, cli, sql):
    for _ in range(2):
        cli("ab -m groq:x --task rejection --prompt default --prompt cautious --limit 10 --unseen")
    assert sql("SELECT count(DISTINCT sample_id), count(*) FROM results") == [(20, 40)]
    assert "no unseen sample is left" in cli("run -m groq:x --task rejection --unseen", status=2).err


def test_ten_equal_prompts_seldom_give_a_confirmed_winner():
    """Each later prompt is compared with the first. Every apparent winner then gets one check on new samples."""
    luck = random.Random(1)

    def answers():
        return [luck.random() < 0.7 for _ in range(100)]

    def b_wins(a, b):
        differences = [second - first for first, second in zip(a, b, strict=True)]
        return sum(differences) > 0 and sign_flip_p(differences) < ALPHA

    trials = 1000
    apparent = confirmed = 0
    for _ in range(trials):
        first = answers()
        winners = sum(b_wins(first, answers()) for _ in range(9))
        apparent += winners > 0
        confirmed += any(b_wins(answers(), answers()) for _ in range(winners))
    assert apparent / trials > 0.05 >= confirmed / trials, (apparent, confirmed)


def test_a_prompt_is_not_confirmed_without_a_task_whose_questions_are_used_up(server, cli):
    cli("ab -m groq:x --prompt default --prompt concise --task rejection")
    server.calls.clear()
    confirmation = "ab -m groq:x --prompt default --prompt cautious --part held-back --unseen --task"
    assert "no unseen held-back question for noise" in cli(confirmation, "noise,integration", status=2).err
    assert not server.calls
    cli(confirmation, "integration")
