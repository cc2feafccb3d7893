"""The Board screen: every model in one table, across runs and imports."""

from textual.app import ComposeResult

from workbench.analysis.board import Board, build_board
from workbench.errors import WorkbenchError
from workbench.reports.blocks import Block, Paragraph, Responses
from workbench.reports.board import board_table_blocks
from workbench.scoring import scoring_title
from workbench.store.runs import get_run
from workbench.store.selection import Selection
from workbench.tui.dialogs.choosing import pick_scoring, pick_tag
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_ACTIONS, JUDGE_BORDERLINE, WARNINGS
from workbench.tui.screens.planning import PlanningScreen
from workbench.tui.style import look
from workbench.tui.widgets.bars import Choice
from workbench.tui.widgets.report_pane import ReportPane

_HELP = "The bottom line shows the selected figure in full. Press Enter or click to list its responses."
_EMPTY = Paragraph(
    "There are no responses yet. Press m to choose models, and R to run the paper's tables for them. "
    "Runs from the Bench (1) also appear here."
)


class BoardScreen(PlanningScreen):
    help_text = "Each model and set-up has a row, from every run and import. Different settings are never combined."
    AUTO_FOCUS = "ReportPane"
    ACTIONS = [
        Action("run_all", "Run the paper's tables for the chosen models", "the paper's tables"),
        Action("open", word="open", special_key="enter"),
        Action("models", "Choose the models for the paper's tables"),
        Action("audit", "Audit the figure under the cursor, to cite it"),
        Action("export", "Save the board as HTML, Markdown, JSON, CSV or LaTeX", "write to a file"),
        Action("filter", "Choose the runs", "choose runs"),
        Action("scoring", "Choose the scoring"),
        Action("by", "Break the figures down by a tag"),
        JUDGE_BORDERLINE,
        WARNINGS,
        *COMMON_ACTIONS,
    ]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self) -> None:
        super().__init__()
        self._board: Board | None = None
        self._runs: tuple[int, ...] = ()
        self._scoring = "final"
        self._by: str | None = None
        self._tables = ReportPane(_HELP, id="body")

    def body(self) -> ComposeResult:
        yield self._tables

    def in_view(self) -> Selection | None:
        return Selection(runs=self._runs)

    def choices(self) -> list[Choice]:
        choices = [Choice("filter", f"runs {' '.join(map(str, self._runs))}" if self._runs else "every run")]
        choices.append(
            Choice("models", look.named(", ".join(self.workspace.choices.spec.models), self.workspace.names))
        )
        if self._scoring != "final":
            choices.append(Choice("scoring", f"scoring: {scoring_title(self._scoring)}"))
        if self._by:
            choices.append(Choice("by", f"by {self._by}"))
        return choices

    async def reload(self) -> None:
        asked = self._runs, self._scoring, self._by
        try:
            self._board = await self.workspace.read(
                lambda store: build_board(self.workspace.use_same_rules(store, asked[0]), *asked)
            )
        except WorkbenchError:  # a run has been deleted, or has no such tag
            self._runs = ()
            self._by = None
            raise
        blocks: list[Block] = list(board_table_blocks(self._board)) if self._board.tables else [_EMPTY]
        self._tables.show_blocks(blocks, self.workspace.names, "Board")

    def receive(self, subject: object, came_from: str) -> None:
        self.action_run_all()

    def _show_only(self, run_id: int) -> None:
        self._runs = (run_id,)

    def include_run(self, run_id: int) -> None:
        if self._runs:
            self._runs += (run_id,)

    @background
    async def action_run_all(self) -> None:
        from workbench.tui.dialogs.paper import run_paper

        await run_paper(self.app, self.workspace, self._show_only)

    def action_open(self) -> None:
        self._tables.action_pick()

    @background
    async def action_audit(self) -> None:
        from workbench.tui.dialogs.audit import pick_audit

        behind = self._tables.target
        cell_ids = behind.selection.cell_ids if isinstance(behind, Responses) else ()
        if target := await pick_audit(self.app, self.workspace, self._runs, cell_ids):
            await self.hand_over("label", target)

    def action_filter(self) -> None:
        async def accept(typed: str) -> None:
            words = typed.replace(",", " ").split()
            if not all(word.isdecimal() and len(word) < 12 for word in words):
                raise WorkbenchError("Type run numbers, as in 3 4 7.")
            self._runs = tuple(get_run(self.workspace.store, int(word)).id for word in words)
            self.reload_now()

        field = Field("runs", " ".join(map(str, self._runs)), "every run, or numbers as in 3 4 7")
        self.app.push_screen(Form("Runs", [field], accept))

    @background
    async def action_scoring(self) -> None:
        self._scoring = await pick_scoring(self.app, self._scoring)
        self.reload_now()

    @background
    async def action_by(self) -> None:
        self._by = await pick_tag(self.app, self.workspace, Selection(runs=self._runs), self._by)
        self.reload_now()

    @background
    async def action_export(self) -> None:
        from workbench.tui.dialogs.export import export_subject

        if self._board:
            await export_subject(self.app, self.workspace, "board", self._board)
