"""Starting the stress tests, and trying one perturbation on one sample."""

from collections.abc import Generator
from dataclasses import replace

from textual.app import App

from workbench.engine.planning.perturbing import available_perturbations, can_be_perturbed
from workbench.engine.start import start
from workbench.errors import WorkbenchError
from workbench.records import RunSpec, Sample
from workbench.store.database import Store
from workbench.store.results import brief_results
from workbench.store.selection import Selection
from workbench.tui.dialogs.estimate import approved_plan
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.dialogs.options import typed_list
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.dialogs.side_by_side import CleanAndPerturbed
from workbench.tui.state.runner import Say, Work
from workbench.tui.state.setup import Setup
from workbench.tui.state.workspace import Workspace

_WRITER = "The model that writes the paraphrases, as in groq:openai/gpt-oss-120b. Without one, that test is left out."


def _stress_spec(setup: Setup) -> RunSpec:
    """Return the Bench's set-up with the stress tests' usual task and noise. The Bench's task is kept if it suits."""
    task = setup.condition.task
    return replace(
        setup.spec,
        tasks=(task,) if can_be_perturbed(task) else (),
        noise=(),
        targets=(),
        stress=True,
        until_decided=False,
    )


async def run_stress_tests(app: App[None], workspace: Workspace, setup: Setup) -> bool:
    """Ask which tests to run, show the estimate, and start them. Return whether they were started."""
    specs = [_stress_spec(setup)]
    names = ", ".join(available_perturbations(workspace.config))

    async def accept(tests: str, limit: str, writer: str) -> None:
        spec = specs[0].changed(perturb=typed_list(tests), limit=limit or None, writer=writer or None)
        await workspace.read(lambda store: workspace.plan(store, spec))  # so that an error is shown in the form
        specs[0] = spec

    fields = [
        Field("tests", " ".join(setup.spec.perturb), "all", about=f"Any of {names}."),
        Field(
            "limit", str(setup.spec.limit or ""), "all", about="The number of questions. Each is asked in every test."
        ),
        Field("writer", setup.spec.writer or "", "a model for the paraphrases (optional)", about=_WRITER),
    ]
    words = "Each question is asked clean, and again under each test. The scorecard then opens on the Runs screen."
    if not await app.push_screen_wait(Form("Stress tests", fields, accept, words)):
        return False
    plan = await approved_plan(app, workspace, specs[0])
    if plan:
        workspace.start(plan)
    return plan is not None


def _pairs_of(store: Store, run_id: int) -> list[tuple[int, int]]:
    rows = [row for row in brief_results(store, Selection(runs=(run_id,))) if row.repeat == 1]
    clean = {(row.cell.arm, row.cell.condition): row.id for row in rows if not row.cell.condition.perturbation}
    return [(clean[row.cell.arm, row.cell.condition.clean], row.id) for row in rows if row.cell.condition.perturbation]


async def try_perturbation(app: App[None], workspace: Workspace, setup: Setup, sample: Sample) -> None:
    """Let the user choose a perturbation, ask the sample clean and perturbed, and show the two side by side."""
    perturbations = available_perturbations(workspace.config)
    options = [Option(name, perturbation.about) for name, perturbation in perturbations.items()]
    name = await app.push_screen_wait(Picker("Try a stress test on this sample", options))
    if not name:
        return
    if perturbations[name].writer_prompt and not setup.spec.writer:
        raise WorkbenchError(f"The test {name} needs a model to write the question. Press o, and set the writer.")
    spec = replace(
        setup.current, perturb=(name,), limit=None, targets=(), judge=None, scorers=(), repeats=1, until_decided=False
    )
    plan = await workspace.read(lambda store: workspace.plan(store, spec, [sample]))
    run_ids: list[int] = []

    def steps(store: Store, say: Say) -> Generator[Work, None, None]:
        execution = start(store, plan, workspace.config, say)
        run_ids.append(execution.run_id)
        yield execution

    if await workspace.carry_out(steps):
        pairs = await workspace.read(lambda store: _pairs_of(store, run_ids[0]))
        if not pairs:
            raise WorkbenchError(f"This sample was skipped. The test {name} needs {perturbations[name].needs}.")
        app.push_screen(CleanAndPerturbed(workspace, f"{name} · {', '.join(spec.models)}", pairs))
