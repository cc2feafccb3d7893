import json

import pytest

import workbench
from workbench.records import Instruction, Sample
from workbench.suites.ifeval.checks import CHECKERS

_ENGLISH = "the weather in the hills is lovely at this time of the year"
EXAMPLES = {
    "keywords:existence": ({"keywords": ["c++"]}, "I like C++.", "I like cc."),
    "keywords:frequency": ({"keyword": "a.b", "frequency": 2, "relation": "at least"}, "a.b A.B", "a.b axb"),
    "keywords:forbidden_words": ({"forbidden_words": ["cat"]}, "A catalogue.", "A Cat."),
    "keywords:letter_frequency": ({"letter": "#", "let_frequency": 2, "let_relation": "at least"}, "#a #b", "#a b"),
    "language:response_language": ({"language": "de"}, "Das Wetter ist heute wirklich sehr schön.", _ENGLISH),
    "length_constraints:number_sentences": ({"num_sentences": 2, "relation": "less than"}, "Dr. Ito left.", "Go. Now."),
    "length_constraints:number_words": ({"num_words": 3, "relation": "at least"}, "it's fine", "too few"),
    "length_constraints:number_paragraphs": ({"num_paragraphs": 2}, "a\n***\nb", "a\n\nb"),
    "length_constraints:nth_paragraph_first_word": (
        {"num_paragraphs": 2, "nth_paragraph": 2, "first_word": "then"},
        "a\n\nThen, b",
        "a\n\nb then",
    ),
    "detectable_content:number_placeholders": ({"num_placeholders": 2}, "[a] [b]", "[a] b"),
    "detectable_content:postscript": ({"postscript_marker": "P.S."}, "Hi\np.s. bye", "Hi PS bye"),
    "detectable_format:number_bullet_lists": ({"num_bullets": 2}, "* a\n- b", "* a\n* b\n* c"),
    "detectable_format:constrained_response": ({}, "My answer is no.", "No."),
    "detectable_format:number_highlighted_sections": ({"num_highlights": 2}, "*a* **b**", "*a* b"),
    "detectable_format:multiple_sections": ({"section_spliter": "Part", "num_sections": 2}, "Part 1 Part 2", "Part 1"),
    "detectable_format:json_format": ({}, '```json\n{"a": 1}\n```', "{a: 1}"),
    "detectable_format:title": ({}, "<<Joy>>", "<< >>"),
    "combination:two_responses": ({}, "a ****** b", "a ****** a"),
    "combination:repeat_prompt": ({"prompt_to_repeat": "Say hi."}, "say hi. Hi!", "Hi!"),
    "startend:end_checker": ({"end_phrase": "Bye."}, "So, bye.", "Bye. Now."),
    "startend:quotation": ({}, '"a"', '"a'),
    "change_case:capital_word_frequency": ({"capital_frequency": 2, "capital_relation": "less than"}, "A b", "A B"),
    "change_case:english_capital": ({}, _ENGLISH.upper(), _ENGLISH.title()),
    "change_case:english_lowercase": ({}, _ENGLISH, _ENGLISH.capitalize()),
    "punctuation:no_comma": ({}, "a b", "a, b"),
}


def check(text, name, **arguments):
    return workbench.score(text, Sample("1", "?", instructions=(Instruction(name, arguments),)))


@pytest.mark.parametrize("name", CHECKERS)
def test_each_instruction_passes_and_fails(name):
    arguments, good, bad = EXAMPLES[name]
    assert [check(text, name, **arguments).checks[0].strict for text in (good, bad, " ")] == [True, False, False]


def test_the_starter_set_covers_all_25_types():
    used = {rule.id for sample in workbench.load_samples() for rule in sample.instructions}
    assert used == set(CHECKERS) and len(used) == 25


def test_a_failure_has_its_evidence_and_highlights():
    words = check("one two", "length_constraints:number_words", num_words=300, relation="at least")
    assert words.checks[0].evidence == "2 words, needs at least 300"
    text = "<think>a, b</think>\nc, d"
    assert [match.start for match in check(text, "punctuation:no_comma").matches] == [text.rindex(",")]


def test_an_opening_line_fails_strictly_and_passes_loosely():
    (found,) = check("Sure, here:\nno commas", "punctuation:no_comma").checks
    assert (found.strict, found.loose) == (False, True)


def test_every_stable_verdict_matches_the_reference(shared, cli):
    ran = cli("score", shared / "ifeval/responses_gpt4.jsonl", "--data", shared / "ifeval/input_data.jsonl")
    ours = {line["key"]: line for line in ran.lines}
    expected = [json.loads(line) for line in (shared / "ifeval/expected_gpt4.jsonl").read_text().splitlines()]
    assert len(ours) == len(expected) == 541
    for row in expected:
        stable = [index for index in range(len(row["strict"])) if index not in row["unstable"]]
        for kind in ("strict", "loose"):
            assert [ours[row["key"]][kind][i] for i in stable] == [row[kind][i] for i in stable], row["key"]
    assert "matched to key 2785, although their prompts differ" in ran.err


def test_the_null_padded_export_reads_like_the_official_file(jsonl):
    padded = {"num_words": 3.0, "relation": "at least", "keyword": None}
    record = {"key": 7, "prompt": "?", "instruction_id_list": ["length_constraints:number_words"], "kwargs": [padded]}
    (sample,) = workbench.load_samples(jsonl("a.jsonl", [record]))
    assert sample.instructions[0].arguments == {"num_words": 3, "relation": "at least"}


@pytest.mark.parametrize(
    ("name", "cause"),
    [("no:such", "is not an IFEval instruction"), ("startend:end_checker", 'is missing the argument "end_phrase"')],
)
def test_a_bad_instruction_is_an_error_that_names_the_record(jsonl, name, cause):
    with pytest.raises(workbench.WorkbenchError, match=f"line 1 .key 7.*{cause}"):
        workbench.load_samples(
            jsonl("a.jsonl", [{"key": 7, "prompt": "?", "instruction_id_list": [name], "kwargs": [{}]}])
        )


def test_a_run_reports_the_five_metrics_and_each_type(server, cli, jsonl):
    rules = {"instruction_id_list": ["punctuation:no_comma", "detectable_format:title"], "kwargs": [{}, {}]}
    jsonl("a.jsonl", [{"key": n, "prompt": text} | rules for n, text in enumerate(["<<a>>", "a, b\n<<a>>", "a", "a,"])])
    server.script = lambda call: call.user
    ran = cli("run -m groq:x --data a.jsonl --format json")
    names = ("prompt_strict", "prompt_loose", "instruction_strict", "instruction_loose", "prompt_any")
    assert [ran.figure(name)["value"] for name in names] == [1 / 4, 2 / 4, 4 / 8, 5 / 8, 3 / 4]
    assert [(row["strict"], row["loose"]) for row in ran.json["instructions"]] == [(2, 2), (2, 3)]
    assert server.calls[0].body["max_completion_tokens"] == 4096


def test_a_case_can_check_its_format_beside_its_content(server, cli, jsonl):
    jsonl(
        "a.jsonl",
        [{"input": "?", "expected": "Paris", "instruction_id_list": ["punctuation:no_comma"], "kwargs": [{}]}],
    )
    server.script = lambda call: "Well, Paris."
    ran = cli("run -m groq:x --data a.jsonl --format json")
    assert (ran.figure()["value"], ran.figure("prompt_strict")["value"]) == (1, 0)
