"""The one-line bars: tabs and progress, the current choices, and the keys."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import TYPE_CHECKING, NamedTuple

from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from workbench.reports.names import ModelNames
from workbench.store.runs import Run
from workbench.text import bar, dollars
from workbench.tui.keys.actions import SCREENS, Action, switch_to
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look

if TYPE_CHECKING:
    from workbench.engine.dispatch.dispatcher import Dispatcher

_GAP = "  "


class Choice(NamedTuple):
    """Something that the user has chosen, and the action that changes it."""

    action: str
    value: str | Content
    shortened: Callable[[int], Content] | None = None
    """A function that fits the value in a width. Without it, the end of the value is cut off."""


def models_choice(models: Sequence[str], names: ModelNames) -> Choice:
    return Choice("models", look.named(", ".join(models), names), partial(look.model_list, models, names))


class Bar(Static):
    DEFAULT_CSS = "Bar { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }"
    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.auto_links = False

    def show(self, content: Content) -> None:
        if not (isinstance(self.content, Content) and content.is_same(self.content)):
            self.update(content, layout=False)


def _run_progress(dispatcher: "Dispatcher", queued: int, bar_width: int) -> Content:
    progress = dispatcher.progress
    state = progress.time_left
    if dispatcher.cancelled:
        state = "stopping"
    elif progress.paused:
        state = "‖ paused"
    words = [state, progress.money]
    if progress.failed:
        words.append(f"{progress.failed} failed")
    if queued:
        words.append(f"+{queued} queued")
    share = bar(progress.finished / max(1, progress.total), bar_width)
    return Content.assemble(f"{progress.finished:,}/{progress.total:,} ", (share, look.INFO), f" {_GAP.join(words)}")


def _status(workspace: Workspace, width: int) -> Content:
    runner = workspace.runner
    if work := runner.work:
        return _run_progress(work.dispatcher, runner.queued, 6 if width < 100 else 20)
    if waiting := workspace.labels.waiting:
        return look.text(f"{waiting} to save (database is busy)", look.MUTED)
    if runner.busy:
        return look.text("planning…", look.MUTED)
    if last := runner.last:
        failed = f", {last.failed:,} failed" if last.failed else ""
        return look.text(f"{last.answered:,}/{last.total:,} answered{failed}  {last.money}", look.MUTED)
    return Content()


class TopBar(Bar):
    DEFAULT_CSS = "TopBar { background: $panel; padding: 0 1 0 0; }"

    def _tab(self, number: int, mode: str) -> Content:
        if mode == self.app.current_mode:
            return Content.styled(f" {number} {SCREENS[mode]} ", "bold reverse $text-primary")
        return look.clickable(Content.assemble((f" {number} ", look.MUTED), f"{SCREENS[mode]} "), switch_to(mode))

    def follow(self, workspace: Workspace) -> None:
        tabs = Content().join(self._tab(number, mode) for number, mode in enumerate(SCREENS, 1))
        status = _status(workspace, self.size.width)
        self.show(tabs + " " * max(1, self.size.width - tabs.cell_length - status.cell_length) + status)


def _elsewhere(run: Run) -> str:
    done = run.total - run.pending
    progress = f"{done:,}/{run.total:,} {bar(done / max(1, run.total), 10)}"
    return f"◌ Run {run.id} (another process): {progress} {dollars(run.cost)} {', '.join(run.spec.models)}"


class ActivityBar(Static):
    """A bar that shows what delays the run, and what other processes are running. It is hidden when empty."""

    DEFAULT_CSS = "ActivityBar { display: none; height: auto; max-height: 4; padding: 0 1; color: $text-warning; }"

    def follow(self, workspace: Workspace) -> None:
        work = workspace.runner.work
        activity, share = work.dispatcher.progress.activity() if work else workspace.loading
        lines = [f"◌ {activity} {'' if share is None else bar(share, 20)}"] if activity else []
        lines += map(_elsewhere, workspace.elsewhere)
        self.display = bool(lines)
        content = look.text(workspace.names.shorten("\n".join(lines)))
        if content != self.content:
            self.update(content)


class ChoiceBar(Bar):
    def offer(self, choices: Sequence[Choice]) -> None:
        """Show the choices. The longest values are shortened until all of them fit."""
        self.display = bool(choices)
        actions = [Action(choice.action) for choice in choices]
        keys = [look.text(f"{action.key_name} " if action.keys else "", look.KEY) for action in actions]
        values = [look.line(value) if isinstance(value, str) else value for _, value, _ in choices]
        room = self.size.width - sum(key.cell_length for key in keys) - len(_GAP) * (len(choices) - 1)
        longest = max((value.cell_length for value in values), default=0)
        while longest > 4 and sum(min(value.cell_length, longest) for value in values) > room:
            longest -= 1
        for index, choice in enumerate(choices):
            if choice.shortened and values[index].cell_length > longest:
                values[index] = choice.shortened(longest)
        shown = (
            look.clickable(key + value.truncate(longest, ellipsis=True), action.link)
            for action, key, value in zip(actions, keys, values, strict=True)
        )
        self.show(Content(_GAP).join(shown))


class KeyBar(Widget):
    """A bar that shows as many keys as fit, in the order given. The last two are always shown."""

    DEFAULT_CSS = "KeyBar { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; }"
    ALLOW_SELECT = False

    def __init__(self, actions: Sequence[Action] = ()) -> None:
        super().__init__()
        self._actions = actions
        self.auto_links = False

    def offer(self, actions: Sequence[Action]) -> None:
        if actions != self._actions:
            self._actions = actions
            self.refresh()

    def render(self) -> Content:
        keys = [look.keyed(action.key_name, action.word, action.link) for action in self._actions if action.word]
        while len(keys) > 2 and Content(_GAP).join(keys).cell_length > self.size.width:
            del keys[-3]
        return Content(_GAP).join(keys)
