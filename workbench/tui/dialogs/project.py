"""The dialogs that load one of a project's experiments on the Bench, or run it as a gate."""

from textual.app import App

from workbench.engine.gate import plan_gates
from workbench.engine.planning.estimate import estimate
from workbench.errors import WorkbenchError
from workbench.reports.gate import gate_blocks
from workbench.tui.dialogs.base import BlocksNotice, Confirm
from workbench.tui.dialogs.estimate import approve
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.workspace import Workspace


async def _pick(app: App[None], workspace: Workspace) -> str | None:
    experiments = workspace.config.experiments
    options = [Option(name, f"{', '.join(one.spec.models)} on {one.spec.data}") for name, one in experiments.items()]
    return await app.push_screen_wait(Picker("Experiment", options))


async def choose_experiment(app: App[None], workspace: Workspace) -> None:
    if name := await _pick(app, workspace):
        before = workspace.choices
        workspace.use_experiment(name)
        try:
            await workspace.choose(data=workspace.choices.spec.data)
        except WorkbenchError:
            workspace.choices = before
            raise


async def run_gate(app: App[None], workspace: Workspace, update: bool) -> None:
    name = await _pick(app, workspace)
    if not name:
        return
    config = workspace.config
    (gate,) = await workspace.read(lambda store: plan_gates(store, [name], config, update))
    question = Confirm(
        f"Replace the baseline of {name}?", "The experiment runs now. If it meets its targets, it is the new baseline."
    )
    if update and not await app.push_screen_wait(question):
        return
    estimates = await workspace.read(lambda store: estimate(store, gate.plan, config))
    if await approve(app, estimates, workspace.names, gate.plan) and await workspace.carry_out(gate.executions):
        app.push_screen(BlocksNotice("The gate", list(gate_blocks([gate.result])), workspace.names))
