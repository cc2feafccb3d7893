"""The dialog that lists a prompt's versions, so that the user can compare or restore them."""

from collections.abc import Sequence

from textual.app import App, ComposeResult

from workbench.analysis.prompt_history import Version, prompt_history
from workbench.errors import WorkbenchError
from workbench.reports.names import ModelNames
from workbench.reports.prompt_history import history_table, version_blocks
from workbench.transfer.prompts import load_prompt, write_prompt
from workbench.tui.dialogs.base import CLOSE, Confirm, Dialog
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.state.workspace import Workspace
from workbench.tui.widgets.report_pane import ReportPane


class HistoryDialog(Dialog[tuple[str, str]]):
    """A list of a prompt's versions. Its result is the two versions to compare, with the older one first."""

    DEFAULT_CSS = """
    HistoryDialog #versions.pane { height: auto; max-height: 45%; }
    HistoryDialog #version.pane { height: 1fr; margin: 0; }
    """
    AUTO_FOCUS = "#versions"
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
        self._table = ReportPane(id="versions")
        self._details = ReportPane(id="version")

    def body(self) -> ComposeResult:
        yield self._table
        yield self._details

    def on_mount(self) -> None:
        self._table.show_blocks([history_table(self._versions)], self._names, " ")
        self.on_report_pane_moved()

    @property
    def _current(self) -> Version:
        assert isinstance(self._table.target, Version)
        return self._table.target

    def on_report_pane_moved(self) -> None:
        self._details.show_blocks(version_blocks(self._current), self._names, " ")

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
        words = f"This version will replace the file of {version.prompt.name}. All versions stay in the history."
        if await self.app.push_screen_wait(Confirm(f"Restore {version.title}?", words)):
            write_prompt(version.prompt)
            self.dismiss(None)
            self.notify(f"Restored {version.prompt.name} to {version.title}.")


async def browse_history(app: App[None], workspace: Workspace, prompt: str) -> tuple[str, str] | None:
    """Show a prompt's history. Return the two versions that the user wants to compare, if any."""
    name = load_prompt(prompt, workspace.store).name
    versions = await workspace.read(lambda store: prompt_history(workspace.use_same_rules(store), name))
    pair = await app.push_screen_wait(HistoryDialog(versions, workspace.names))
    await workspace.choose()  # a version may have been restored
    return pair
