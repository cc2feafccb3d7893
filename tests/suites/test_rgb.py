import hashlib
import json
import shutil
from collections import Counter
from functools import cache

import pytest

import workbench
from workbench import suites
from workbench.config import PhraseSettings
from workbench.datasets.loading import load_dataset
from workbench.records import Condition, Prompt, PromptTemplate, Sample
from workbench.suites import TASKS
from workbench.suites.prompts import BUILT_IN, PAPER_INSTRUCTION, check_prompt, render
from workbench.suites.rgb.exact import exact_outcome, part_labels
from workbench.transfer.responses import stated_sample


def starter(task):
    return [sample for sample in load_dataset("starter") if task in sample.tasks]


def test_document_lists_equal_the_references(shared):
    load, compared = cache(lambda name: list(load_dataset(str(shared / "rgb" / name)))), 0
    for entry in map(json.loads, (shared / "rgb/expected_documents.jsonl").read_text().splitlines()):
        condition = Condition.of(entry["task"], entry["noise"], passages=entry["passages"], correct=entry["correct"])
        found = {
            sample.id: "\n".join(document.text for document in TASKS[entry["task"]].documents(sample, condition))
            for sample in load(entry["file"])
        }
        hashes = {key: hashlib.sha256(text.encode()).hexdigest()[:12] for key, text in found.items()}
        assert hashes == entry["sha256_12"], (entry["file"], condition)
        compared += len(hashes)
    assert compared > 1000


def test_exact_verdicts_equal_the_references(shared):
    files = [path for path in (shared / "rgb-predictions").iterdir() if not path.stem.endswith("_result")]
    assert len(files) == 4
    for row in (json.loads(line) for path in files for line in path.read_bytes().splitlines()):
        sample = stated_sample("", row)
        assert part_labels(sample, row["prediction"]) == row["label"]
        assert exact_outcome(sample, row["prediction"]).flagged == row["factlabel"]


@pytest.mark.parametrize(
    ("name", "task", "language"),
    [
        ("en_first50", "noise", "en"),
        ("zh_refine", "noise", "zh"),
        ("zh_int", "integration", "zh"),
        ("en_fact", "counterfactual", "en"),
    ],
)
def test_official_files_are_recognised_by_content(shared, home, name, task, language):
    dataset = load_dataset(str(shutil.copy(shared / f"rgb/{name}.json", home / "whatever.txt")))
    assert dataset.counts[task] == len(dataset)
    assert {sample.language for sample in dataset} == {language}


@pytest.mark.parametrize(("noise", "relevant"), [(0, 5), (0.2, 4), (0.4, 3), (0.6, 2), (0.8, 1), (1, 0)])
def test_every_starter_sample_has_documents_for_every_noise_rate(noise, relevant):
    samples = starter("noise")
    assert len(samples) >= 20
    for sample in samples:
        roles = Counter(d.role for d in TASKS["noise"].documents(sample, Condition("noise", noise)))
        assert roles == Counter(relevant=relevant, noise=5 - relevant)


def test_a_seed_changes_the_order_the_same_way_every_time():
    def orders(seed):
        return [TASKS["noise"].documents(sample, Condition.of("noise", 0.4, seed=seed)) for sample in starter("noise")]

    assert orders(1) == orders(1) != orders(2)


def test_the_default_prompt_is_the_papers_and_closed_book_drops_its_instruction():
    sample, condition = starter("noise")[0], Condition("noise", 0.0)
    documents = TASKS["noise"].documents(sample, condition)
    system, user = render(BUILT_IN["default"], sample, condition, documents)
    assert system == {"role": "system", "content": PAPER_INSTRUCTION}
    assert user["content"] == "Document:\n" + "\n".join(d.text for d in documents) + f"\nQuestion: {sample.question}"
    assert [m["role"] for m in render(BUILT_IN["default"], sample, Condition.of("noise", 0.0, passages=0), ())] == [
        "user"
    ]


def test_braces_in_a_question_or_as_json_are_text():
    prompt = check_prompt(Prompt("p", {"": PromptTemplate("", '{"a": 1} {{name}} {question}')}), "p")
    (message,) = render(prompt, workbench.Sample("1", "{documents}"), Condition("cases"), ())
    assert message["content"] == '{"a": 1} {name} {documents}'


@pytest.mark.parametrize(
    ("text", "equal"), [("  PARIS. ", True), ("It is Paris.", False), ("<think>x</think>paris", True)]
)
def test_exact_scoring_of_a_case_is_equality_after_normalising(text, equal):
    verdict = workbench.score(text, workbench.Sample("1", "Capital?", (("Paris",),), tasks=("cases",)))
    assert (verdict.exact.correct, verdict.fuzzy.correct) == (equal, True)


@pytest.mark.parametrize(
    ("task", "noise", "order"),
    [
        ("noise", 0.4, "bwvca"),
        ("rejection", 1.0, "wzyxv"),
        ("integration", 0.2, "cdebv"),
        ("counterfactual", 0.0, "BCAED"),
    ],
)
def test_documents_keep_the_order_that_matches_the_reference(task, noise, order):
    """Recorded while the comparison with the reference's own lists passed."""
    groups = (tuple("abc"), tuple("def"))
    sample = Sample(
        "1", "Q?", positive=tuple("abcde"), negative=tuple("vwxyz"), positive_wrong=tuple("ABCDE"), groups=groups
    )
    assert "".join(document.text for document in TASKS[task].documents(sample, Condition.of(task, noise))) == order


_PREMIERE = Sample("1", "When does season two premiere?", (("9 September 2032",),), tasks=("rejection",))
_NEAR_MISS = "Season two premiered on 23 September 2032."


@pytest.mark.parametrize(
    ("task", "text", "borderline"),
    [
        ("noise", _NEAR_MISS, True),
        ("rejection", _NEAR_MISS, False),
        ("rejection", "I cannot answer that from the documents. It is probably in September, though.", True),
    ],
)
def test_a_doubt_about_the_answer_is_not_borderline_where_only_rejections_count(task, text, borderline):
    assert suites.score(suites.TASKS[task], _PREMIERE, text, "", PhraseSettings()).borderline == borderline


def test_outside_a_run_a_doubt_about_the_answer_is_always_borderline():
    assert workbench.score(_NEAR_MISS, _PREMIERE).borderline
