"""The dialogs that choose a figure to audit, and that show the resulting sentence to cite."""

from collections.abc import Sequence

from textual.app import App

from workbench.analysis.audited_figures import AuditTarget, audit_targets
from workbench.analysis.board import build_board
from workbench.errors import WorkbenchError
from workbench.records import Diagnostic
from workbench.reports.audits import target_title
from workbench.text import metric_title, plural
from workbench.tui.dialogs.base import Notice
from workbench.tui.dialogs.picker import Option, Picker
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.state.workspace import Workspace
from workbench.tui.style import look


async def pick_audit(
    app: App[None], workspace: Workspace, runs: Sequence[int] = (), cell_ids: Sequence[int] = ()
) -> AuditTarget | None:
    """Let the user pick a figure of the board. With `cell_ids`, offer only the figures that include those cells."""
    pools = await workspace.read(lambda store: build_board(store, runs).pools)
    targets = [target for target in audit_targets(pools) if set(cell_ids) <= set(target.selection.cell_ids)]
    if not targets:
        raise WorkbenchError("There is no figure to audit yet. Run samples on the Bench (1).")
    if cell_ids and len(targets) == 1:
        return targets[0]
    options = []
    for index, target in enumerate(targets):
        responses = plural(sum(pool.tally.answered for pool in target.pools), "response")
        title = workspace.names.shorten(target_title(target))
        audited = sum(
            count
            for pool in target.pools
            for opinions, count in pool.tally.each()
            if Diagnostic.AUDITED in opinions.diagnostics
        )
        begun = f"begun: {audited:,} labelled · " if audited else ""
        options.append(
            Option(str(index), f"{begun}{metric_title(target.metric.name)}, {responses}", "✎ " * bool(audited) + title)
        )
    options.sort(key=lambda option: not option.name.startswith("✎"))
    picked = await app.push_screen_wait(Picker("Audit which figure?", options))
    return None if picked is None else targets[int(picked)]


class CitationDialog(Notice):
    ACTIONS = [Action("copy", word="copy", special_key="enter"), Action("close", word="close", special_key="escape")]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, sentence: str) -> None:
        advice = "\nThis sentence now also appears in the report and on the Board.\n"
        super().__init__("A figure to cite", look.lines(look.text(sentence), look.text(advice, look.MUTED)))
        self._sentence = sentence

    def action_copy(self) -> None:
        self.app.copy_to_clipboard(self._sentence)
        self.dismiss(None)
        self.notify("Copied the sentence.")
