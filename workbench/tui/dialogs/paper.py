"""The form that sets up a run of the paper's tables."""

from collections.abc import Sequence
from dataclasses import replace
from pathlib import PurePath

from textual.app import App

from workbench.datasets.loading import download_needed
from workbench.datasets.reading.files import head_of
from workbench.engine.planning.estimate import estimate, summed
from workbench.records import RunSpec
from workbench.suites import rgb
from workbench.tui.dialogs.data import download
from workbench.tui.dialogs.estimate import approve
from workbench.tui.dialogs.form import Field, Form, typed_path
from workbench.tui.dialogs.gaps import Started, approve_and_start
from workbench.tui.dialogs.judging import pick_judge
from workbench.tui.state.workspace import Workspace

_OWN = "current"
_WITH_JUDGE = "choose one next"
_DATA = "en and zh are the authors' corrected files. The _original ones are those that the paper used."
_FILE = "A local file for this table, in place of the data above. If any is given, only those tables are run."
_FIELDS = [
    Field("data", "en", choices=("en", "zh", "en_original", "zh_original", _OWN), about=_DATA),
    Field("limit", hint="all", about="The number of samples per column. The estimate shows its effect on cost."),
    Field("judge", _WITH_JUDGE, choices=(_WITH_JUDGE, "none"), about="The columns Rej*, ED* and CR need a judge."),
    Field("max cost", hint="no limit", about="Each run stops at this cost in dollars."),
    Field("temperature", hint="the model's default", about="The authors' script uses 0.7 by default."),
    *(Field(task.name, hint="optional: a file", path=True, about=_FILE) for task in rgb.TASKS),
]


async def _start_each(app: App[None], workspace: Workspace, specs: Sequence[RunSpec], started: Started) -> bool:
    """Show one estimate for several runs, and start them if the user approves it."""
    plans = await workspace.read(lambda store: [workspace.plan(store, spec) for spec in specs])
    estimates = await workspace.read(
        lambda store: [one for plan in plans for one in estimate(store, plan, workspace.config)]
    )
    if not await approve(app, summed(estimates), workspace.names):
        return False
    for plan in plans:
        workspace.start(plan, started)
    return True


async def run_paper(app: App[None], workspace: Workspace, started: Started) -> None:
    """Set up and start the paper's run. It takes only the models from the Bench.

    If the user declines the estimate, the form reopens with its values, so that they can try a smaller limit.
    """
    chosen = workspace.choices.spec
    fields = list(_FIELDS)
    specs: list[RunSpec] = []

    async def accept(*typed: str) -> None:
        data, limit, _, max_cost, temperature, *files = typed
        spec = RunSpec(chosen.models, concurrency=chosen.concurrency, paper=True, name="the paper's tables")
        spec = spec.changed(limit=limit or None, max_cost=max_cost or None, temperature=temperature or None)
        paths = {task.name: typed_path(file).absolute() for task, file in zip(rgb.TASKS, files, strict=True) if file}
        for path in paths.values():
            head_of(path)
        whole = spec.changed(data=chosen.data, **chosen.reading) if data == _OWN else spec.changed(data=data)
        specs[:] = [spec.changed(data=path, tasks=task) for task, path in paths.items()] or [whole]
        fields[:] = [replace(field, value=value) for field, value in zip(fields, typed, strict=True)]

    words = workspace.names.shorten(
        f"This fills the paper's four tables for {', '.join(chosen.models)}, with the paper's prompt. "
        f"You will see an estimate first. The current dataset is {PurePath(chosen.data).name}."
    )
    while await app.push_screen_wait(Form("The paper's tables", list(fields), accept, words)):
        if any(field.value == _WITH_JUDGE for field in fields):
            judge = await pick_judge(app, workspace)
            if not judge:
                continue
            specs[:] = [spec.changed(judge=judge) for spec in specs]
        if download_needed(specs[0].data) and not await download(app, specs[0].data):
            return
        if len(specs) > 1:
            if await _start_each(app, workspace, specs, started):
                return
        elif await approve_and_start(app, workspace, specs[0], started):
            return
