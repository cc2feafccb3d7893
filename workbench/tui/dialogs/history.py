"""A prompt's versions, to compare or to restore."""

from collections.abc import Sequence

from textual.app import App, ComposeResult
from textual.content import Content

from workbench.analysis.prompt_history import Version, prompt_history
from workbench.errors import WorkbenchError
from workbench.reports.names import ModelNames
from workbench.reports.prompt_history import version_blocks
from workbench.transfer.prompts import load_prompt, write_prompt
from workbench.tui.dialogs.base import CLOSE, Confirm, Dialog
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look
from workbench.tui.widgets.line_list import LineList
from workbench.tui.widgets.report_pane import ReportPane

_WINNER_STYLES = {"b": look.GOOD, "a": look.BAD, None: look.MUTED}


class HistoryDialog(Dialog[tuple[str, str]]):
    """Returns two versions to compare, the older first."""

    DEFAULT_CSS = """
    HistoryDialog LineList { height: auto; max-height: 35%; }
    HistoryDialog ReportPane.pane, HistoryDialog ReportPane.pane:focus { height: 1fr; margin: 1 0 0 0; }
    """
    AUTO_FOCUS = "LineList"
    ACTIONS = [
        Action("compare", word="compare with another"),
        Action("restore", word="restore", special_key="ctrl+r"),
        CLOSE,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, versions: Sequence[Version], names: ModelNames) -> None:
        super().__init__(f"The history of {versions[0].prompt.name}", large=True)
        self._versions = versions[::-1]
        self._names = names
        self._list = LineList(self._row, self._show_current)

    def body(self) -> ComposeResult:
        yield self._list
        yield ReportPane()

    def on_mount(self) -> None:
        self._list.fill(len(self._versions))
        self._show_current()

    @property
    def _current(self) -> Version:
        return self._versions[self._list.cursor]

    def _row(self, index: int, width: int) -> Content:
        version = self._versions[index]
        changes = [
            look.line(f"  {item.task} {item.difference * 100:+z.0f}", _WINNER_STYLES[item.winner])
            for item in version.changes
            if item.difference is not None
        ]
        summary = Content().join(changes).truncate(width // 2, ellipsis=True)
        title = look.line(version.title, "bold") + "  " + look.line(version.prompt.note)
        return look.fitted(title, width - summary.cell_length) + summary

    def _show_current(self) -> None:
        self.query_one(ReportPane).show_blocks(version_blocks(self._current), self._names, " ")

    @background
    async def action_compare(self) -> None:
        current = self._current
        options = [Option(version.title, version.prompt.note) for version in self._versions if version is not current]
        if not options:
            raise WorkbenchError("This prompt has only one version.")
        if other := await self.app.push_screen_wait(Picker(f"Compare {current.title} with", options)):
            newer, older = (version.title for version in self._versions if version.title in (current.title, other))
            self.dismiss((older, newer))

    @background
    async def action_restore(self) -> None:
        version = self._current
        words = f"The file of {version.prompt.name} gets this wording again. Every version stays in the history."
        if await self.app.push_screen_wait(Confirm(f"Restore {version.title}?", words)):
            write_prompt(version.prompt)
            self.dismiss(None)
            self.notify(f"{version.prompt.name} is {version.title} again.")


async def browse_history(app: App[None], workspace: Workspace, prompt: str) -> tuple[str, str] | None:
    """Returns the two versions that the user wants to compare, if any."""
    name = load_prompt(prompt, workspace.store).name
    versions = await workspace.read(lambda store: prompt_history(workspace.use_same_rules(store), name))
    pair = await app.push_screen_wait(HistoryDialog(versions, workspace.names))
    await workspace.choose()  # a version may have been restored
    return pair
