"""The one-line bars: tabs and progress, the current choices, and the keys."""

from collections.abc import Sequence

from textual.binding import Binding
from textual.content import Content
from textual.widget import Widget
from textual.widgets import Static

from workbench.text import bar, dollars
from workbench.tui.keys.bindings import key_name
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look

TABS = {"bench": "Bench", "label": "Label", "ab": "A/B", "runs": "Runs", "board": "Board"}
Choice = tuple[str, str, str]
"""A key, the current value, and the action that changes it."""


class Bar(Static):
    DEFAULT_CSS = "Bar { height: 1; padding: 0 1; text-wrap: nowrap; text-overflow: ellipsis; }"
    ALLOW_SELECT = False

    def on_mount(self) -> None:
        self.auto_links = False

    def show(self, content: Content) -> None:
        if not (isinstance(self.content, Content) and content.is_same(self.content)):
            self.update(content, layout=False)


def _progress(workspace: Workspace, width: int) -> Content:
    runner, cells = workspace.runner, 6 if width < 100 else 20
    if work := runner.work:
        p = work.dispatcher.progress
        state = "stopping" if work.dispatcher.cancelled else "‖ paused" if p.paused else p.time_left
        extra = [
            words
            for count, words in ((p.failed, f"{p.failed} failed"), (runner.queued, f"+{runner.queued} queued"))
            if count
        ]
        share = bar(p.finished / max(1, p.total), cells)
        return Content.assemble(
            f"{p.finished:,}/{p.total:,} ", (share, look.NOTED), f" {'  '.join([state, p.money, *extra])}"
        )
    if waiting := workspace.labels.waiting:
        return look.text(f"{waiting} to save, after another write", look.MUTED)
    if runner.busy:
        return look.text("planning…", look.MUTED)
    if last := runner.last:
        failed = f", {last.failed:,} failed" if last.failed else ""
        return look.text(f"{last.answered:,}/{last.total:,} answered{failed}  {last.money}", look.MUTED)
    return Content()


class TopBar(Bar):
    DEFAULT_CSS = "TopBar { background: $panel; padding: 0 1 0 0; }"

    def follow(self, workspace: Workspace) -> None:
        tabs = Content().join(
            look.clickable(
                Content.styled(f" {number} {title} ", "bold reverse $text-primary")
                if mode == self.app.current_mode
                else Content.assemble((f" {number} ", look.MUTED), f"{title} "),
                f"app.switch_mode('{mode}')",
            )
            for number, (mode, title) in enumerate(TABS.items(), 1)
        )
        status = _progress(workspace, self.size.width)
        self.show(tabs + " " * max(1, self.size.width - tabs.cell_length - status.cell_length) + status)


class ActivityBar(Static):
    """What is holding the run up, and what other processes are running. Absent when there is neither."""

    DEFAULT_CSS = "ActivityBar { display: none; height: auto; max-height: 4; padding: 0 1; color: $text-warning; }"

    def follow(self, workspace: Workspace) -> None:
        work = workspace.runner.work
        activity, share = work.dispatcher.progress.activity() if work else workspace.loading
        shown = [f"◌ {activity} {'' if share is None else bar(share, 20)}"] if activity else []
        shown += [
            f"◌ Run {run.id}, elsewhere: {run.total - run.pending:,}/{run.total:,} "
            f"{bar(1 - run.pending / max(1, run.total), 10)} {dollars(run.cost)} {', '.join(run.spec.models)}"
            for run in workspace.elsewhere
        ]
        self.display = bool(shown)
        if (content := look.text("\n".join(shown))) != self.content:
            self.update(content)


class ChoiceBar(Bar):
    def offer(self, choices: Sequence[Choice]) -> None:
        """The longest values are shortened until all fit."""
        values = [look.line(value) for _, value, _ in choices]
        room = self.size.width - sum(len(key) + 3 for key, _, _ in choices) + 2
        longest = max((value.cell_length for value in values), default=0)
        while longest > 4 and sum(min(value.cell_length, longest) for value in values) > room:
            longest -= 1
        self.show(
            Content("  ").join(
                look.keyed(key, value.truncate(longest, ellipsis=True).plain, f"screen.{action}")
                for (key, _, action), value in zip(choices, values, strict=True)
            )
        )


class KeyBar(Widget):
    """As many keys as fit, in the order given. The last always fits."""

    DEFAULT_CSS = "KeyBar { height: 1; padding: 0 1; background: $panel; text-wrap: nowrap; }"
    ALLOW_SELECT = False

    def __init__(self, bindings: Sequence[Binding] = ()) -> None:
        super().__init__()
        self._shown = bindings
        self.auto_links = False

    def offer(self, bindings: Sequence[Binding]) -> None:
        if bindings != self._shown:
            self._shown = bindings
            self.refresh()

    def render(self) -> Content:
        keys = [
            look.keyed(key_name(b), b.description, b.action if b.action.startswith("app.") else f"screen.{b.action}")
            for b in self._shown
        ]
        while len(keys) > 1 and sum(one.cell_length + 2 for one in keys) - 2 > self.size.width:
            del keys[-2]
        return Content("  ").join(keys)
