"""A target is met only if the results show it."""

import pytest

RUN = "run -m app:shop --data gold.jsonl --format json"


@pytest.fixture
def gold(shop, configure, jsonl):
    jsonl("gold.jsonl", ({"input": f"Say {n}", "expected": "word", "relevant_ids": ["a"]} for n in range(20)))
    configure(
        f'[applications.shop]\nurl = "{shop.url}"\nbody = {{ q = "{{question}}" }}\n'
        'answer = "answer"\ndocuments = "sources"'
    )

    def withhold(count):
        def script(request):
            is_withheld = int(request.body["q"].split()[-1]) < count
            return {"answer": "word", "sources": None if is_withheld else [{"id": "a", "text": "word"}]}

        shop.script = script

    return withhold


@pytest.mark.parametrize("metric", ["recall", "retrieval_rate"])
def test_responses_without_documents_count_against_a_retrieval_target(metric, gold, cli):
    gold(19)
    ran = cli(RUN, "--target", f"{metric}=90", status=1)
    assert "could not be measured for 19 requests, so it may be as low as 5.0%" in ran.err
    assert "19 responses did not report any documents" in " ".join(ran.json["notes"])


def test_a_target_that_holds_whatever_the_missing_values_are_is_met(gold, cli):
    gold(2)
    cli(RUN, "--target", "recall=90")
    cli("report --target recall=91", status=1)


@pytest.mark.parametrize("target", ["refusal_rate=1", "refusal_rate=100%", "accuracy=0", "recall=0%"])
def test_a_target_that_cannot_be_missed_is_refused(target, gold, shop, cli):
    assert "can never be missed" in cli(RUN, "--target", target, status=2).err and not shop.requests


def test_one_percent_is_a_hundredth(gold, cli):
    gold(0)
    lines = cli(RUN, "--target", "refusal_rate=1%").json["baseline"]
    assert [line["target"] for line in lines if line["metric"] == "refusal_rate"] == [0.01]


@pytest.mark.parametrize(("body", "target"), [("True", "1"), ("1 / int(question[-1]) and False", "1%")])
def test_an_own_scorer_cannot_pass_by_an_empty_target_or_by_failing(body, target, gold, cli, home):
    gold(0)
    config = home / "config/config.toml"
    config.write_text(config.read_text() + '\n[scorers.rude]\nfunction = "checks:rude"\nlower_is_better = true')
    (home / "checks.py").write_text(f"def rude(question): return {body}")
    assert "Missed the rude target" in cli(RUN, "--scorer", "rude", "--target", f"rude={target}", status=1).err


@pytest.mark.parametrize(("noise_documents", "real_noise"), [(0, "0%"), (1, "20%"), (2, None), (4, None)])
def test_a_target_is_not_met_at_a_noise_rate_that_the_documents_cannot_give(
    server, cli, jsonl, noise_documents, real_noise
):
    def row(number, noise):
        positive = [f"Ito wrote book {number}, says list {copy}." for copy in range(5)]
        negative = [f"The ferry leaves at {hour}." for hour in range(noise)]
        return {"question": f"Who wrote book {number}?", "answer": "Ito", "positive": positive, "negative": negative}

    jsonl("own.jsonl", [row(number, noise_documents) for number in range(3)])
    server.script = lambda call: "Ito"
    run = "run -m groq:x --data own.jsonl --task noise --noise 0.8"
    text = " ".join(cli(f"{run} --target accuracy=90", status=1 if real_noise else 0).out.split())
    assert ("too few noise documents" in text) == bool(real_noise)
    if real_noise:
        assert f"but the real share of noise was {real_noise}" in text and "cannot tell" in text
    assert "The target was met" in cli(f"{run} --target latency=60").out
