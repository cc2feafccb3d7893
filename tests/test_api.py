import json

import pytest

import workbench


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
