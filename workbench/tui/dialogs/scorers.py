"""The dialog that applies one of the user's own scorers to stored responses."""

from textual.app import App

from workbench.config import config_path
from workbench.engine.execution.rubrics import RubricScoring
from workbench.engine.grading.user_scorers import apply_function
from workbench.errors import WorkbenchError
from workbench.store.database import Store
from workbench.store.selection import Selection
from workbench.tui.dialogs.estimate import approve
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.state.runner import Say
from workbench.tui.state.workspace import Workspace


async def apply_scorer(app: App[None], workspace: Workspace, selection: Selection) -> None:
    config = workspace.config
    if not config.scorers:
        raise WorkbenchError(f'Add [scorers.NAME] to {config_path()}, with a "function", or a "rubric" and a "model".')
    options = [Option(name, scorer.function or scorer.rubric) for name, scorer in config.scorers.items()]
    name = await app.push_screen_wait(Picker("Apply which scorer?", options))
    if not name:
        return
    if config.scorers[name].function:
        step = workspace.note_step
        app.notify(
            await workspace.query(
                lambda store: apply_function(store, selection, name, config, step, lambda: not app.is_running)
            )
        )
        return

    def scoring(store: Store, say: Say = lambda _: None) -> RubricScoring:
        return RubricScoring(store, selection, name, config, say)

    estimate = await workspace.read(lambda store: scoring(store).estimate())
    if await approve(app, [estimate], workspace.names):
        workspace.runner.submit(scoring)
