"""Setting up a run of the paper's tables."""

from textual.app import App

from workbench.datasets.loading import download_needed
from workbench.records import RunSpec
from workbench.tui.dialogs.data import download
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.gaps import Started, approve_and_start
from workbench.tui.dialogs.judging import pick_judge
from workbench.tui.state.workspace import Workspace

_OFFICIAL = ("en", "zh")
_OWN = "the Bench's"
_WITH_JUDGE = "choose one next"


async def run_paper(app: App[None], workspace: Workspace, started: Started) -> None:
    chosen = workspace.choices.spec
    base = RunSpec(
        chosen.models, prompts=chosen.prompts[:1], parameters=chosen.parameters, concurrency=chosen.concurrency
    )
    spec = base
    wants_judge = False

    async def accept(data: str, limit: str, judge: str, max_cost: str) -> None:
        nonlocal spec, wants_judge
        own = {"data": chosen.data, **chosen.reading} if data == _OWN else {"data": data}
        spec = base.changed(
            **own, limit=limit or None, max_cost=max_cost or None, paper=True, name="the paper's tables"
        )
        wants_judge = judge == _WITH_JUDGE

    fields = [
        Field("data", "en", choices=(*_OFFICIAL, _OWN), about="en and zh are the paper's, in English and Chinese."),
        Field(
            "limit", str(chosen.limit or ""), "all", about="Samples for each column. The estimate shows the trade-off."
        ),
        Field("judge", _WITH_JUDGE, choices=(_WITH_JUDGE, "none"), about="Without a judge, Rej* and ED* stay blank."),
        Field("max cost", "", "no limit", about="Dollars at which the run stops."),
    ]
    words = workspace.names.shorten(
        f"Every column of the four tables, for {', '.join(spec.models)}. An estimate comes first."
    )
    if not await app.push_screen_wait(Form("The paper's tables", fields, accept, words)):
        return
    if wants_judge:
        judge = await pick_judge(app, workspace)
        if not judge:
            return
        spec = spec.changed(judge=judge)
    if download_needed(spec.data) and not await download(app, spec.data):
        return
    await approve_and_start(app, workspace, spec, started)
