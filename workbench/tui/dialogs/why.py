"""Finding the causes of failures from the TUI, and showing each experiment."""

from collections.abc import Generator, Iterator, Sequence
from itertools import groupby

from textual.app import App, ComposeResult

from workbench.analysis.causes import conclusion, is_covered, is_failure
from workbench.engine.execution.why import CauseFinding
from workbench.errors import WorkbenchError
from workbench.records import Result, RunSpec
from workbench.reports.blocks import Block, Cell, Paragraph, Table, Tone, Words
from workbench.reports.names import without_default_prompt
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.database import Store
from workbench.store.results import load_results
from workbench.suites import condition_title
from workbench.text import one_line
from workbench.tui.dialogs.base import CLOSE, Dialog
from workbench.tui.dialogs.estimate import approve, is_small
from workbench.tui.keys.actions import bindings_for
from workbench.tui.lifecycle.background import background
from workbench.tui.state.runner import Say, Work
from workbench.tui.state.workspace import Workspace
from workbench.tui.widgets.report_pane import ReportPane


async def find_causes(app: App[None], workspace: Workspace, result_ids: Sequence[int]) -> bool:
    """Show the estimate unless it is small, and run the experiments. Return False if the user declined or stopped."""
    chosen = workspace.choices.spec
    spec = RunSpec((), concurrency=chosen.concurrency, max_cost=chosen.max_cost)

    def finding(store: Store, say: Say = lambda _: None) -> CauseFinding:
        return CauseFinding(store, result_ids, spec, workspace.config, say)

    def steps(store: Store, say: Say) -> Generator[Work, None, None]:
        yield finding(store, say)

    estimates = await workspace.read(lambda store: finding(store).estimate())
    if not (is_small(estimates) or await approve(app, estimates, workspace.names)):
        return False
    return await workspace.carry_out(steps)


def _experiment_blocks(result: Result, is_running: bool) -> Iterator[Block]:
    answer = split_reasoning(result.attempt.response.raw)[0]
    rows: list[list[Cell]] = [["as it was asked", Words("✗", "bad"), Words(one_line(answer, 100), "muted")]]
    for change, group in groupby(result.finding.trials if result.finding else (), key=lambda trial: trial.change):
        trials = list(group)
        marks = "".join("✓" if trial.is_right else "✗" for trial in trials)
        tone: Tone = "bad" if "✓" not in marks else "warning" if "✗" in marks else "good"
        rows.append([change, Words(marks, tone), Words(one_line(trials[-1].response, 100), "muted")])
    title = f"{without_default_prompt(str(result.cell.arm))} · {condition_title(result.cell.condition)}"
    yield Table(["experiment", "", "response"], rows, title)
    if result.finding is None:
        yield Paragraph("Asking again…" if is_running else "The experiments were not finished.", "muted")
        return
    if number := result.finding.document:
        yield Paragraph(f"Document {number}: {one_line(result.documents[number - 1].text, 300)}", "muted")
    yield Paragraph(conclusion(result), "strong")


class WhyDialog(Dialog[None]):
    ACTIONS = [CLOSE]
    BINDINGS = bindings_for(ACTIONS)

    def __init__(self, workspace: Workspace, results: Sequence[Result]) -> None:
        failures = [result for result in results if is_failure(result)]
        if not failures:
            raise WorkbenchError("There is no failed response here to explain.")
        self._ids = [result.id for result in failures if is_covered(result.cell.condition)]
        if not self._ids:
            raise WorkbenchError(
                "Causes are found only under noise, integration, rejection and cases, without stress tests."
            )
        super().__init__(f"Why: {failures[0].sample.question}")
        self._workspace = workspace
        self._pane = ReportPane()

    def body(self) -> ComposeResult:
        yield self._pane

    def _show(self, is_running: bool) -> None:
        results = load_results(self._workspace.store, self._ids)
        blocks = [block for result in results for block in _experiment_blocks(result, is_running)]
        self._pane.show_blocks(blocks, self._workspace.names)

    def on_mount(self) -> None:
        self._show(is_running=True)
        self._investigate()

    @background
    async def _investigate(self) -> None:
        try:
            await find_causes(self.app, self._workspace, self._ids)
        finally:
            self._show(is_running=False)
