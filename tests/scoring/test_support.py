import pytest

import workbench

DOCUMENTS = [
    "The Orlin bridge opened on 14 May 2031. It cost 1,250,000 dollars, and has four lanes.",
    "A firm from Korea built it for the United States Navy. Its span is 412.6 metres.",
]


def unsourced(response, documents=DOCUMENTS):
    verdict = workbench.score(response, question="What of the Orlin bridge?", documents=documents)
    return [response[match.start : match.end] for match in verdict.matches if match.kind == "unsourced"]


@pytest.mark.parametrize(
    ("response", "marked"),
    [
        ("It was designed by Harlow Venn in 2029.", ["Harlow Venn", "2029"]),
        ("It opened in 2031 [1], as source 9 says [2, 7].", ["source 9", "[2, 7]"]),
        ("Norrowgate", ["Norrowgate"]),
        ("It cost $1.25 million, has 4 lanes, and spans about 413 metres.", []),
        ("A Korean firm built it for the US Navy (document 2).", []),
        ("Here are 2 Key Facts:\n1. **Opening Date:** May 2031.\n7. Finally, it has lanes.", []),
        ("<think>Perhaps Harlow Venn, in 1999.</think>It opened in 2031.", []),
    ],
)
def test_what_no_document_has_is_marked(response, marked):
    assert unsourced(response) == marked


def test_an_invented_sentence_raises_the_doubt():
    copied = "The bridge opened on 14 May 2031, and has four lanes."
    invented = f"{copied} Cyclists may cross free of charge at weekends, thanks to a generous municipal subsidy."
    first, second = (workbench.score(text, documents=DOCUMENTS).support_doubt for text in (copied, invented))
    assert 0 < first < 0.1 and 0.4 < second < 1


@pytest.mark.parametrize(
    ("response", "documents"),
    [
        ("I cannot answer from these documents. Try asking Harlow Venn.", DOCUMENTS),
        ("It was Harlow Venn.", []),
        ("It was Harlow Venn.", ['{"name": "Orlin", "lanes": 4}']),
    ],
)
def test_it_is_silent_where_it_has_nothing_to_go_by(response, documents):
    assert workbench.score(response, documents=documents).support_doubt is None and unsourced(response, documents) == []


def test_the_score_command_reads_documents(cli, jsonl):
    (line,) = cli(
        "score", jsonl("a.jsonl", [{"question": "Who?", "documents": DOCUMENTS, "response": "By Ito."}])
    ).lines
    assert line["support_doubt"] > 0 and [match["kind"] for match in line["matches"]] == ["unsourced"]


@pytest.mark.parametrize(
    ("document", "marked"),
    [
        ("The bridge opened on Feb 9, 2031.", []),
        ("The bridge opened on 9 Feb 2031.", []),
        ("The bridge opened on Febr. 9, 2031.", []),
        ("The Feb bridge opened on day 9 of 2031.", ["February"]),
    ],
)
def test_a_name_that_a_document_abbreviates_is_not_marked(document, marked):
    assert unsourced("It opened on February 9, 2031.", [document]) == marked
