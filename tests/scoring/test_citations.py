import pytest

from workbench.records import Attempt, Document, Response, Sample
from workbench.scoring.citations import check_citations, wrong_citations

DOCUMENTS = (
    Document("Dogs travel free.[7] See rules.txt.", id="c1", aliases=("docs/pets.md",)),
    Document("The ferry carries 120 cars.", id="c2", aliases=("docs/fleet.pdf",)),
)


def attempt(text, retrieved=DOCUMENTS):
    sample = Sample("1", "How many cars?", answer=(("120",),), relevant_ids=("c2",))
    return Attempt("cases", sample, Response(raw=text, retrieved=retrieved), ())


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("120 [2].", [True]),
        ("120 [1][2]", [False, True]),
        ("120 [1, 2]", [False, True]),
        ("120 [2-3]", [True, False]),
        ("120【2】[^2][doc2] (Source 2)", [True] * 4),
        ("According to document 1, it is 120.", [False]),
        ("根据文档2，120辆。", [True]),
        ("120 [0]", [False]),
        ("120 [c2], not [c9]", [True, False]),
        ("120 (source: fleet.pdf)", [True]),
        ("See docs/pets.md and other.md.", [False, False]),
        ("It is 120 (2) in [2019], says `x[1]`. Dogs travel free.[7] See rules.txt.", []),
        ("<think>Maybe [1].</think>120", []),
    ],
)
def test_citations_by_number_id_and_file_name(text, verdicts):
    assert [is_right for _, is_right in check_citations(attempt(text))] == verdicts


def test_a_citation_is_not_checked_without_the_documents():
    assert [is_right for _, is_right in check_citations(attempt("120 [2]", None))] == [None]


def test_only_the_wrong_citation_is_highlighted():
    assert [match.phrase for match in wrong_citations(attempt("120 [2], see [1]."))] == ["[1]"]


def test_the_metrics_appear_only_when_responses_cite_and_work_as_targets(server, cli):
    run = "run -m groq:x --task noise --noise 0.4 --limit 4 --fresh --concurrency 1 --format json"
    assert not [row for row in cli(run).json["rows"] if "citation" in row["metric"]]
    cli(run, "--target", "citation_rate=50", status=1)
    server.script = lambda call: "It is so [9]." if call.number % 2 else "It is so."
    ran = cli(run, "--target", "citation_accuracy=50", status=1)
    assert (ran.figure("citation_rate")["k"], ran.figure("citation_rate")["n"]) == (2, 4)
    assert (ran.figure("citation_accuracy")["k"], ran.figure("citation_accuracy")["n"]) == (0, 2)


@pytest.mark.parametrize(
    ("text", "verdicts"),
    [
        ("120 [2, p. 4]", [True]),
        ("120 cars<sup>2</sup> on 900 m<sup>2</sup>", [True]),
        ("120 [ID:1]", [None]),
        ("120 [1]\n\nSources:\n[1] docs/fleet.pdf", [True, True, True]),
    ],
)
def test_other_ways_of_citing(text, verdicts):
    assert [is_right for _, is_right in check_citations(attempt(text))] == verdicts


def test_a_file_name_may_have_spaces():
    documents = (Document("The ferry carries 120 cars.", id="Our fleet.pdf"),)
    assert [is_right for _, is_right in check_citations(attempt("120, says Our fleet.pdf", documents))] == [True]
