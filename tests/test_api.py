import json

import pytest

import workbench
from workbench._api import RunOptions
from workbench.options import run_options


def test_run_report_and_compare(server, cli):
    run = workbench.run("groq:x", tasks=["noise"], noise=[0.4], limit=3, prompts=["default", "concise"])
    assert workbench.report(run) == cli("report --format json").json
    assert json.loads(workbench.render_report(run, "json"))["run"] == run
    assert workbench.compare(run)["comparisons"][0]["n"] == 3


async def test_run_works_inside_a_notebooks_event_loop(server):
    assert [workbench.run("groq:x", tasks="cases"), await workbench.run_async("groq:x", tasks="cases")] == [1, 2]


def test_only_the_documented_names_are_exported():
    assert all(getattr(workbench, name) for name in workbench.__all__)
    with pytest.raises(AttributeError):
        _ = workbench.Store


def test_run_takes_every_declared_option():
    assert {"models", "data", *RunOptions.__annotations__} == set(run_options())


@pytest.mark.parametrize(
    ("call", "named"),
    [
        (lambda: workbench.run(5), "model"),
        (lambda: workbench.run("groq:x", limit="many"), "limit"),
        (lambda: workbench.run("groq:x", limit=2.5), "limit"),
        (lambda: workbench.run("groq:x", noise=[None]), "noise"),
        (lambda: workbench.run("groq:x", parameters=[1]), "param"),
        (lambda: workbench.run("groq:x", parameters={"stop": {1}}), "param"),
        (lambda: workbench.run("groq:x", vary=3), "vary"),
        (lambda: workbench.run("groq:x", fresh="no"), "fresh"),
        (lambda: workbench.run("groq:x", data=None, db=3), "db"),
        (lambda: workbench.score(None), "response"),
        (lambda: workbench.score("Paris", answer=42), "answer"),
        (lambda: workbench.score("Paris", "Paris"), "sample"),
        (lambda: workbench.score("P, a, r, i, s", workbench.Sample("1", "Where?", "Paris")), "sample"),
        (lambda: workbench.load_samples(7), "data"),
        (lambda: workbench.load_samples(columns=["question"]), "columns"),
        (lambda: workbench.report("last"), "run"),
        (lambda: workbench.report(10**30), "run"),
        (lambda: workbench.render_report(1, None), "format"),
        (lambda: workbench.compare(1, a="model=x"), "a"),
        (lambda: workbench.board(scoring=None), "scoring"),
        (lambda: workbench.board(["x"]), "integer"),
        (lambda: workbench.agreement(None), "runs"),
        (lambda: workbench.build_dataset(None, "name"), "docs"),
    ],
)
def test_a_wrong_type_raises_the_workbenchs_error_and_names_the_argument(call, named):
    with pytest.raises(workbench.WorkbenchError, match=named):
        call()


def test_any_text_can_be_scored():
    assert workbench.score("Paris \ud800", answer=[["Paris", 75]]).fuzzy.correct
