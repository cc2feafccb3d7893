"""The form that sets up a run of the paper's tables."""

from pathlib import PurePath

from textual.app import App

from workbench.datasets.loading import download_needed
from workbench.records import RunSpec
from workbench.tui.dialogs.data import download
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.gaps import Started, approve_and_start
from workbench.tui.dialogs.judging import pick_judge
from workbench.tui.state.workspace import Workspace

_OFFICIAL = ("en", "zh")
_OWN = "current dataset"
_WITH_JUDGE = "choose one next"


def _fields(spec: RunSpec, data: str, wants_judge: bool) -> list[Field]:
    judge = _WITH_JUDGE if wants_judge else "none"
    return [
        Field("data", data, choices=(*_OFFICIAL, _OWN), about="en and zh are the paper's English and Chinese data."),
        Field(
            "limit",
            str(spec.limit or ""),
            "all",
            about="The number of samples per column. The estimate shows its effect on cost and precision.",
        ),
        Field("judge", judge, choices=(_WITH_JUDGE, "none"), about="The columns Rej* and ED* need a judge."),
        Field("max cost", str(spec.max_cost or ""), "no limit", about="The run stops at this cost in dollars."),
    ]


async def run_paper(app: App[None], workspace: Workspace, started: Started) -> None:
    """Set up and start the paper's run.

    If the user declines the estimate, the form reopens with its values, so that they can try a smaller limit.
    """
    chosen = workspace.choices.spec
    base = RunSpec(
        chosen.models, prompts=chosen.prompts[:1], parameters=chosen.parameters, concurrency=chosen.concurrency
    )
    spec = base.changed(limit=chosen.limit)
    data_choice = _OFFICIAL[0]
    wants_judge = True

    async def accept(data: str, limit: str, judge: str, max_cost: str) -> None:
        nonlocal spec, data_choice, wants_judge
        own = {"data": chosen.data, **chosen.reading} if data == _OWN else {"data": data}
        spec = base.changed(
            **own, limit=limit or None, max_cost=max_cost or None, paper=True, name="the paper's tables"
        )
        data_choice = data
        wants_judge = judge == _WITH_JUDGE

    words = workspace.names.shorten(
        f"This fills the paper's four tables for {', '.join(spec.models)}. You will see an estimate first. "
        f"The current dataset is {PurePath(chosen.data).name}."
    )
    while await app.push_screen_wait(
        Form("The paper's tables", _fields(spec, data_choice, wants_judge), accept, words)
    ):
        if wants_judge:
            judge = await pick_judge(app, workspace)
            if not judge:
                continue
            spec = spec.changed(judge=judge)
        if download_needed(spec.data) and not await download(app, spec.data):
            return
        if await approve_and_start(app, workspace, spec, started):
            return
