"""The recipes of docs/architecture.md."""

from dataclasses import replace

import workbench
from workbench import axes, providers, suites
from workbench.providers.base import Provider
from workbench.records import Response
from workbench.scoring.matching import packs
from workbench.scoring.matching.packs.loading import load_pack
from workbench.suites import cases as cases_suite
from workbench.suites import rgb


def test_a_provider(monkeypatch, cases, sql):
    class Echo(Provider):
        endpoint = "echo"

        async def complete(self, request, listener):
            return Response(raw=request.question)

    monkeypatch.setitem(providers.PROVIDERS, "echo", Echo)
    workbench.run("echo:x", cases(1))
    assert sql("SELECT response FROM results") == [("Say 0",)]


def test_a_suite(monkeypatch, server, cases):
    monkeypatch.setitem(suites.TASKS, "quiz", replace(cases_suite.TASK, name="quiz", title="Quiz"))
    workbench.run("groq:x", cases(2), tasks="quiz")
    assert {row["task"] for row in workbench.board()["rows"]} == {"quiz"}


def test_an_axis(monkeypatch, server, sql):
    def documents(sample, condition):
        return rgb.NOISE.documents(sample, condition) * condition.factor("copies")

    monkeypatch.setitem(axes.AXES, "copies", axes.Axis("copies", "of each document", int, 1))
    monkeypatch.setitem(
        suites.TASKS, "noise", replace(rgb.NOISE, factors=(*rgb.NOISE.factors, "copies"), documents=documents)
    )
    workbench.run("groq:x", tasks="noise", noise=0.4, limit=1, vary={"copies": [1, 2]})
    found = sql("SELECT json_extract(settings, '$.copies'), json_array_length(documents) FROM results ORDER BY 1")
    assert found == [(1, 5), (2, 10)]


def test_a_language(monkeypatch, home):
    (home / "nl.toml").write_text(
        """
        common_words = "ik niet het een"
        [lists]
        documents = ["document*"]
        [[phrase]]
        name = "ik weet het niet"
        kind = "refusal"
        wordings = ["ik weet/zie (het/dat) … niet"]
        counts = "Ik weet het helaas niet."
        does_not_count = "Ik weet het."
        """
    )
    pack = load_pack(home / "nl.toml")
    monkeypatch.setitem(packs.PACKS, "nl", pack)
    assert [workbench.score(text).fuzzy.rejected for text in pack.phrases[0].examples] == [True, False]
