import csv
import io
from html.parser import HTMLParser

import pytest

from tests.support.scripts import REJECTION, answer_of, sample_of
from tests.support.server import Reply
from workbench.reports.names import ModelNames

HOSTILE = "[/bold] <script>x</script> | **b** \x1b]0;title\x07\x1b[31m\x9b"


def test_error_patterns_are_counted_with_examples_and_ranked(server, cli):
    def script(call):
        sample = sample_of(call)
        if sample.fake_answer:
            return sample.fake_answer[0][0]
        if sample.groups:
            return sample.answer[0][0]
        if not any(text in call.user for text in sample.positive):
            return "Venn"
        return {"1": REJECTION, "2": Reply("It is", truncated=True), "3": "Venn"}.get(sample.id, answer_of(sample))

    server.script = script
    ran = cli("run -m groq:x --task noise,rejection,integration,counterfactual --noise 0 --limit 4 --format json")
    (analysis,) = ran.json["analysis"]
    assert {pattern["name"]: pattern["count"] for pattern in analysis["patterns"]} == {
        "answered without evidence": 4,
        "missed one part": 4,
        "took the false answer": 4,
        "refused though answerable": 1,
        "cut off": 1,
        "other": 1,
    }
    assert analysis["patterns"][0]["examples"][0]["response"] == "Venn"
    assert not [one for one in analysis["directions"] if one["improves"] == "accuracy"]  # only `why` measures that
    assert 0 < analysis["p50"] <= analysis["p95"]


@pytest.fixture
def hostile(server, cli):
    server.script = lambda call: HOSTILE
    cli("run --task noise --limit 2 --repeats 2 -m", f"groq:{HOSTILE}")


@pytest.mark.parametrize(
    "command", ["report", "report --format md", "report --format html", "report --format csv", "runs", "export"]
)
def test_no_output_lets_a_model_reach_the_terminal(hostile, cli, command):
    out = cli(command).out
    assert "script" in out and not set(out) & set("\x1b\x07\x9b")


def test_the_html_page_is_self_contained_with_charts_and_keeps_text_as_text(hostile, cli):
    tags, parser = [], HTMLParser()
    parser.handle_starttag = lambda tag, attributes: tags.append((tag, dict(attributes)))
    parser.feed(cli("report --format html").out)
    assert [tag for tag, _ in tags].count("svg") >= 2
    assert not [tag for tag, attributes in tags if tag == "script" or "src" in attributes]
    assert all(attributes["href"].startswith("#") for _, attributes in tags if "href" in attributes)
    assert "&lt;script&gt;x&lt;/script&gt;" in cli("report --format html").out.partition("<article")[2]


def test_markdown_escapes_what_would_be_markup(hostile, cli):
    assert r"\[/bold\] &lt;script&gt;x&lt;/script&gt; \| \*\*b\*\*" in cli("report --format md").out


def test_csv_holds_the_same_figures_as_json(hostile, cli):
    rows = list(csv.DictReader(io.StringIO(cli("report --format csv").out)))
    figures = cli("report --format json").json["rows"]
    assert [(row["metric"], row["n"]) for row in rows if row["scoring"]] == [
        (f["metric"], str(f["n"])) for f in figures
    ]


def test_a_wrong_answer_is_traced_to_its_document(cli, jsonl):
    documents = ["Lindqvist built the bridge; Marsh painted it.", "The tunnel was built by Okoro."]
    said = ["It was Okoro.", "Marsh did.", "Hard to put in words."]
    cli(
        "import",
        jsonl(
            "x.jsonl",
            [
                {"query": f"Who built bridge {n}?", "ans": "Lindqvist", "prediction": text, "docs": documents}
                for n, text in enumerate(said)
            ],
        ),
    )
    (analysis,) = cli("report --format json").json["analysis"]
    names = ["took an answer from a noise document", "took the wrong fact from a relevant document", "other"]
    assert [pattern["name"] for pattern in analysis["patterns"]] == names


def test_a_narrow_heading_never_ends_with_two_ellipses():
    models = ["groq:meta-llama/llama-4-maverick-17b-128e-preview-2031", "groq:meta-llama/llama-4-scout-17b-16e"]
    names = ModelNames(models)
    for width in range(2, 20):
        heading = names.heading(models[0], width)
        assert len(heading) <= width and "……" not in heading


def test_a_long_name_of_a_function_is_shortened_and_stays_distinct():
    models = [f"python:company_support_{module}:answer" for module in ("models", "bots")]
    models += ["python:company_support_models:llama_4_maverick_17b_128e_instruct_fp8", "python:app:ask"]
    first, second, long, short = map(ModelNames(models).shorten, models)
    assert (first, second, short) == ("company_support_models:answer", "company_support_bots:answer", "app:ask")
    assert long.startswith("llama_4_mav") and len(long) < 30
