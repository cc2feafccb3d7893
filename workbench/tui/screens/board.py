"""The Board screen: every model in one table, across runs and imports."""

from dataclasses import astuple, replace
from typing import Any

from textual.app import ComposeResult

from workbench.analysis.board import Board, build_board
from workbench.errors import WorkbenchError
from workbench.reports.blocks import Block, Heading, Paragraph, Responses
from workbench.reports.board import board_charts, board_table_blocks
from workbench.reports.listing import descriptions
from workbench.scoring import scoring_title
from workbench.store.database import Store
from workbench.store.runs import get_run, list_runs
from workbench.store.selection import Selection
from workbench.text import one_line
from workbench.tui.dialogs.choosing import pick_scoring, pick_tag
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.keys.actions import Action, bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.screens.base import COMMON_ACTIONS, JUDGE_BORDERLINE, WARNINGS
from workbench.tui.screens.planning import PlanningScreen
from workbench.tui.state.board_choice import load_board_choice, paper_runs_like, save_board_choice
from workbench.tui.widgets.bars import Choice, models_choice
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
        Action("export", "Save the tables or a chart", "write to a file"),
        Action("published", "Show or hide the paper's columns and published rows"),
        Action("next_section", "Go to the tables or the charts", "charts"),
        Action("previous_section"),
        Action("grid", "Show these runs' questions in the grid"),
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
        self._choice = load_board_choice(self.workspace.store)
        self._tables = ReportPane(_HELP, id="body")

    def body(self) -> ComposeResult:
        yield self._tables

    def in_view(self) -> Selection | None:
        return Selection(runs=self._choice.runs)

    def _choose(self, **changes: Any) -> None:
        self._choice = replace(self._choice, **changes)
        save_board_choice(self.workspace.store, self._choice)
        self._loaded_state = None

    def choices(self) -> list[Choice]:
        runs, scoring, by, _ = astuple(self._choice)
        choices = [Choice("filter", f"runs {' '.join(map(str, runs))}" if runs else "every run")]
        choices.append(models_choice(self.workspace.choices.spec.models, self.workspace.names))
        if scoring != "final":
            choices.append(Choice("scoring", f"scoring: {scoring_title(scoring)}"))
        if by:
            choices.append(Choice("by", f"by {by}"))
        return choices

    async def reload(self) -> None:
        choice = self._choice
        try:
            self._board = await self.workspace.read(
                lambda store: build_board(self.workspace.use_same_rules(store, choice.runs), *astuple(choice))
            )
        except WorkbenchError:  # a run has been deleted, or has no such tag
            self._choice = replace(load_board_choice(self.workspace.store), by=None)
            raise
        blocks: list[Block] = [_EMPTY]
        if self._board.tables:
            blocks = [*board_table_blocks(self._board), Heading("Charts"), *board_charts(self._board)]
        self._tables.show_blocks(blocks, self.workspace.names, "Board")

    def receive(self, subject: object, came_from: str) -> None:
        self.action_run_all()

    def _show_paper_run(self, run_id: int) -> None:
        """Show a new run of the paper's tables, with earlier ones on the same data. This runs in another thread."""
        with Store(self.workspace.store.path, verify=False) as store:
            self._choose(runs=paper_runs_like(get_run(store, run_id), list_runs(store)), paper=None)

    def include_run(self, run_id: int) -> None:
        if self._choice.runs:
            self._choose(runs=(*self._choice.runs, run_id), paper=self._board and self._board.paper)

    @background
    async def action_run_all(self) -> None:
        from workbench.tui.dialogs.paper import run_paper

        await run_paper(self.app, self.workspace, self._show_paper_run)

    def action_published(self) -> None:
        self._choose(paper=not (self._board and self._board.paper))

    def action_next_section(self) -> None:
        self._tables.toggle_last_section()

    action_previous_section = action_next_section

    async def action_grid(self) -> None:
        await self.hand_over("grid", self._choice.runs)

    def action_open(self) -> None:
        self._tables.action_pick()

    @background
    async def action_audit(self) -> None:
        from workbench.tui.dialogs.audit import pick_audit

        behind = self._tables.target
        cell_ids = behind.selection.cell_ids if isinstance(behind, Responses) else ()
        if target := await pick_audit(self.app, self.workspace, self._choice.runs, cell_ids):
            await self.hand_over("label", target)

    def action_filter(self) -> None:
        async def accept(typed: str) -> None:
            words = typed.replace(",", " ").split()
            if not all(word.isdecimal() and len(word) < 12 for word in words):
                raise WorkbenchError("Type run numbers, as in 3 4 7.")
            self._choose(runs=tuple(get_run(self.workspace.store, int(word)).id for word in words), paper=None)

        field = Field("runs", " ".join(map(str, self._choice.runs)), "every run, or numbers as in 3 4 7")
        described = descriptions(list_runs(self.workspace.store))
        words = "\n".join(
            one_line(f"{run_id}: {' · '.join(filter(None, parts))}", 160) for run_id, parts in described.items()
        )
        self.app.push_screen(Form("Runs", [field], accept, self.workspace.names.shorten(words)))

    @background
    async def action_scoring(self) -> None:
        self._choose(scoring=await pick_scoring(self.app, self._choice.scoring))

    @background
    async def action_by(self) -> None:
        self._choose(by=await pick_tag(self.app, self.workspace, Selection(runs=self._choice.runs), self._choice.by))

    @background
    async def action_export(self) -> None:
        from workbench.tui.dialogs.export import export_subject

        if self._board:
            await export_subject(self.app, self.workspace, "board", self._board)
