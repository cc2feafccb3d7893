"""Fills a blank cell of the board, by starting a run or asking a judge."""

from collections.abc import Callable

from textual.app import App

from workbench.analysis.board import Gap
from workbench.errors import WorkbenchError
from workbench.records import RunSpec
from workbench.reports.board import what_would_fill
from workbench.store.prompts import pinned
from workbench.store.runs import Run, get_run
from workbench.suites.judge_questions import paper_questions, task_questions
from workbench.tui.dialogs.estimate import approved_plan
from workbench.tui.dialogs.judging import ask_judge
from workbench.tui.state.workspace import Workspace

Started = Callable[[int], None]
"""A callback that receives the id of a run when it starts."""


async def approve_and_start(
    app: App[None], workspace: Workspace, spec: RunSpec, started: Started = lambda _: None
) -> bool:
    """Show a run's estimate, and start the run if the user approves. Return whether they did."""
    plan = await approved_plan(app, workspace, spec)
    if not plan:
        return False
    for note in plan.notes:
        app.notify(note)
    workspace.start(plan, started)
    return True


def _spec_for(gap: Gap, run: Run) -> RunSpec:
    """Return the spec of the run behind the row's other cells, limited to the gap's model and condition."""
    assert gap.condition
    arm = gap.beside.cell.arm
    return RunSpec(
        models=(arm.model,),
        data=run.spec.data,
        reading=run.spec.reading,
        tasks=(gap.condition.task,),
        noise=(gap.condition.noise or 0.0,),
        factors=gap.condition.factors,
        parameters=arm.parameters,
        prompts=(pinned(arm.prompt),),
        limit=run.spec.limit,
        repeats=run.spec.repeats,
        concurrency=run.spec.concurrency,
    )


async def fill_gap(app: App[None], workspace: Workspace, gap: Gap, started: Started = lambda _: None) -> None:
    if gap.needs_judge:
        questions = paper_questions if paper_questions(gap.beside.cell.condition) else task_questions
        await ask_judge(app, workspace, gap.beside.selection, questions)
        return
    run = get_run(workspace.store, gap.beside.runs[-1])
    if run.kind == "import":
        raise WorkbenchError(f"This row was imported. Import {what_would_fill(gap)} to fill the cell.")
    await approve_and_start(app, workspace, _spec_for(gap, run), started)
