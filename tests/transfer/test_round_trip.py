"""Every export imports, and then exports as the same."""

import json
import random

import pytest
import tomlkit

from tests.support.server import Reply

TEXTS = [
    "Ito", "1.50", "007", "[1, 2]", '[{"role": "user", "content": "Hi"}]', "北京", "a\u2028b", "=1+1", "two\nlines",
    "work\n#### 5", "null", " padded ", "\x1b[31m", "<think>hm</think>Ito", "I cannot answer.",
]  # fmt: skip


def generated_prompt(rng):
    def wording():
        optional = {
            "system": rng.choice(TEXTS),
            "document": rng.choice(["[{n}] {text}", "<doc>{text}</doc>"]),
            "examples": [{"user": rng.choice(TEXTS), "assistant": rng.choice(TEXTS)} for _ in range(rng.randint(1, 2))],
        }
        return {"user": "{documents}\n{question}"} | {name: one for name, one in optional.items() if rng.random() < 0.6}

    return tomlkit.dumps(wording() | {table: wording() for table in ("zh", "no_documents") if rng.random() < 0.5})


def generated_sample(rng, number):
    answer = rng.choice([rng.choice(TEXTS), [rng.sample(TEXTS, 2), rng.choice(TEXTS)], 3.10, [7, "seven"]])
    sample = {"id": rng.choice([number, f"id {number}"]), "question": rng.choice(TEXTS), "answer": answer}
    optional = [
        {"positive": rng.sample(TEXTS, 2), "negative": rng.sample(TEXTS, 3)},
        {"positive": ["true"], "negative": ["other"], "positive_wrong": ["false"], "fakeanswer": rng.choice(TEXTS)},
        {"instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]},
        {"is_impossible": True},
        {"history": rng.sample(TEXTS, 2), "relevant_ids": ["a"]},
        {"contexts": [{"id": "a", "text": "Ito built it in the spring of that year.", "score": 0.5}]},
        {"region": rng.choice(["north", "南"])},
    ]
    for fields in rng.sample(optional, rng.randint(0, 2)):
        sample |= fields
    return sample


def generated_reply(rng):
    if rng.random() < 0.15:
        return Reply(status=413)
    return Reply(rng.choice(TEXTS), reasoning=rng.choice(["", "Thinking."]), truncated=rng.random() < 0.1)


@pytest.mark.parametrize("seed", range(25))
def test_an_export_comes_back_whole(seed, server, cli, jsonl, home):
    rng = random.Random(seed)
    (home / "mine.toml").write_text(generated_prompt(rng), "utf-8")
    jsonl("data.jsonl", [generated_sample(rng, number) for number in range(4)])
    server.script = lambda call: (
        "yes" if call.model == "judge" else generated_reply(random.Random(f"{seed}{call.user}"))
    )
    options = ["--seed=-3", "--repeats=2", "--passages=0", "--param=top_p=0.5", "--position=last", "--judge=groq:judge"]
    cli("run -m groq:x --data data.jsonl --prompt mine.toml --noise 0.4", *rng.sample(options, 2), status=None)
    cli("export -o first.jsonl")
    cli("import first.jsonl --db other.db")
    first = [json.loads(line) for line in (home / "first.jsonl").read_text("utf-8").split("\n") if line]
    assert first and cli("export --db other.db").lines == first
    assert "nothing was added" in cli("import first.jsonl").out
