"""The dialogs for judging: the cost estimate before it, and the judge's card after it."""

from textual.app import App

from workbench.analysis.judge_cards import JudgeCard, judge_cards
from workbench.engine.execution.judging import Judging, drop_judge
from workbench.errors import WorkbenchError
from workbench.providers import is_application
from workbench.providers.local import is_embedded
from workbench.records import RunSpec
from workbench.reports.blocks import Responses
from workbench.reports.judges import disagreements, judge_blocks
from workbench.reports.names import ModelNames
from workbench.store.database import Store
from workbench.store.selection import Selection
from workbench.suites.judge_questions import Questions
from workbench.tui.dialogs.base import BlocksNotice
from workbench.tui.dialogs.estimate import approve
from workbench.tui.dialogs.models import ModelPicker
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.state.runner import Say
from workbench.tui.state.workspace import Workspace


async def pick_judge(app: App[None], workspace: Workspace) -> str | None:
    """Let the user pick a judge.

    The last judge is listed first, and then the models under test, except embedded ones, which are too small to judge.
    """
    likely = (workspace.choices.judge, *workspace.choices.spec.models)
    first = tuple(model for model in likely if model and not is_embedded(model) and not is_application(model))
    judge = await app.push_screen_wait(ModelPicker("The judge", workspace.config, first))
    if judge:
        workspace.remember(judge=judge)
    return judge


async def ask_judge(app: App[None], workspace: Workspace, selection: Selection, questions: Questions) -> str | None:
    """Let the user choose a judge and approve its cost, then queue the judging. Return the judge."""
    model = await pick_judge(app, workspace)
    if not model:
        return None

    def judging(store: Store, say: Say = lambda _: None) -> Judging:
        return Judging(store, selection, RunSpec((model,)), workspace.config, say, questions=questions)

    estimate = await workspace.read(lambda store: judging(store).estimate())
    if not await approve(app, [estimate], workspace.names):
        return None
    workspace.runner.submit(judging)
    return model


class JudgeCardDialog(BlocksNotice, inherit_bindings=False):
    """A judge's card. Its result is True if the user wants to label the disagreements."""

    ACTIONS = [
        Action("label", word="label the disagreements"),
        Action("drop", word="drop this judge", special_key="delete,backspace"),
        *BlocksNotice.ACTIONS,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, workspace: Workspace, run_id: int, card: JudgeCard) -> None:
        names = ModelNames([*workspace.names.models, card.judge])
        super().__init__(f"Run {run_id}", list(judge_blocks(card)), names)
        self._workspace = workspace
        self._run_id = run_id
        self._card = card

    def action_label(self) -> None:
        if not self._card.differing:
            raise WorkbenchError("The judge and the offline scoring agree on every response.")
        self.dismiss(True)

    @background
    async def action_drop(self) -> None:
        await self._workspace.query(lambda store: drop_judge(store, self._run_id, self._card.judge))
        self.dismiss(None)
        self.notify("The judge was removed from this run. Its replies are kept, so asking it again is free.")


async def show_judge_card(
    app: App[None], workspace: Workspace, run_id: int, judge: str | None = None
) -> Responses | None:
    """Show how a judge did on a run. Return its disagreements, if the user wants to label them."""
    cards = {card.judge: card for card in await workspace.read(lambda store: judge_cards(store, Selection((run_id,))))}
    if not cards or (judge and judge not in cards):
        raise WorkbenchError(f"Run {run_id} has no verdicts from {judge or 'a judge'}.")
    if judge is None and len(cards) > 1:
        judge = await app.push_screen_wait(Picker("Which judge?", list(map(Option, cards))))
        if judge is None:
            return None
    card = cards[judge or next(iter(cards))]
    wants_to_label = await app.push_screen_wait(JudgeCardDialog(workspace, run_id, card))
    return disagreements(card) if wants_to_label else None
