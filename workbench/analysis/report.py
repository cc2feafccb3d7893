"""Everything that a run's report says, computed from its results."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace
from heapq import nlargest

from workbench.analysis.audited_figures import AuditedFigure
from workbench.analysis.baseline import (
    Baseline,
    baselines,
    check_targets,
    read_targets,
    unmeasured_targets,
    varying_outcomes,
)
from workbench.analysis.board import Board, build_board
from workbench.analysis.causes import RunCauses, run_causes
from workbench.analysis.diagnosis import Diagnosis, diagnose
from workbench.analysis.judge_cards import JudgeCard, judge_cards
from workbench.analysis.judge_trust import weak_judge_warning
from workbench.analysis.metrics import Figure, figures, main_figures, mean_metrics_in_runs, sort_cells, tag_groups
from workbench.analysis.overridden import Overridden, knew_but_misled
from workbench.analysis.reading_list import ReadingList, reading_list
from workbench.analysis.run_notes import run_notes
from workbench.analysis.scorecard import Scorecard, build_scorecard
from workbench.analysis.tallies import load_tallies
from workbench.analysis.wrong_sources import WrongSources, wrong_sources
from workbench.config import PhraseSettings
from workbench.errors import WorkbenchError
from workbench.records import Arm, Cell, Result
from workbench.store import results, runs
from workbench.store.annotations import annotations_in_cells
from workbench.store.cells import cells_of_run
from workbench.store.database import Store
from workbench.store.results import BriefResult
from workbench.store.selection import Selection
from workbench.suites import task_of
from workbench.suites.task import MeanMetric

_MOST_UNSUPPORTED = 10


@dataclass(frozen=True, slots=True)
class InstructionCount:
    """The number of times that an arm got one type of instruction (`n`), and passed the strict and loose checks."""

    arm: Arm
    instruction: str
    n: int
    strict: int
    loose: int
    result_ids: tuple[int, ...]


@dataclass(slots=True)
class Report:
    run: runs.Run
    figures: list[Figure]
    scoring: str = "final"
    by: str | None = None
    """The tag that the figures are broken down by."""
    board: Board | None = None
    """The run's own board, if it has several arms or settings."""
    notes: list[str] = field(default_factory=list)
    baseline: list[Baseline] = field(default_factory=list)
    varying: dict[Cell, dict[str, list[str]]] = field(default_factory=dict)
    """The outcomes of the samples whose repeats disagree, by cell and sample id."""
    instructions: list[InstructionCount] = field(default_factory=list)
    diagnoses: list[Diagnosis] = field(default_factory=list)
    examples: dict[int, Result] = field(default_factory=dict)
    """The results that the diagnoses give as examples, by id."""
    failures: Counter[tuple[str, str]] = field(default_factory=Counter)
    """The number of failed requests, by model and error."""
    judges: list[JudgeCard] = field(default_factory=list)
    audits: list[AuditedFigure] = field(default_factory=list)
    unsupported: list[Result] = field(default_factory=list)
    """The worst of the responses that a judge or a person found unsupported, the worst first."""
    causes: RunCauses = field(default_factory=RunCauses)
    categories: dict[str, dict[Arm, list[int]]] = field(default_factory=dict)
    """The ids of the results in each of the user's categories, by arm."""
    noted: dict[Arm, list[int]] = field(default_factory=dict)
    wrong_sources: WrongSources | None = None
    reading_list: ReadingList | None = None
    scorecard: Scorecard | None = None
    overridden: list[Overridden] = field(default_factory=list)
    too_little_noise: dict[Cell, float] = field(default_factory=dict)
    """The real share of noise in each cell that has less than half of the requested noise."""

    @property
    def headline(self) -> list[Figure]:
        """The figures of each task's main metric, under the same scoring as the tables."""
        if self.board and self.scoring != "automatic":
            return [figure for _, figure in self.board.headline]
        return main_figures(self.figures, self.scoring)

    @property
    def targets(self) -> list[Baseline]:
        """The baselines that have a target."""
        return [baseline for baseline in self.baseline if baseline.target is not None]

    @property
    def missed(self) -> list[Baseline]:
        """The baselines whose targets are not met."""
        return [baseline for baseline in self.baseline if baseline.met is False]


def _instruction_counts(store: Store, run_id: int) -> list[InstructionCount]:
    checks: dict[tuple[Arm, str], list[tuple[str, str]]] = defaultdict(list)
    result_ids: dict[tuple[Arm, str], list[int]] = defaultdict(list)
    for result_id, cell, instructions, opinions in results.instruction_results(store, run_id):
        for instruction, strict, loose in zip(instructions, opinions.strict, opinions.loose, strict=True):
            checks[cell.arm, instruction].append((strict, loose))
            result_ids[cell.arm, instruction].append(result_id)
    counts = []
    for (arm, instruction), marks in checks.items():
        strict_passes = sum(strict == "1" for strict, _ in marks)
        loose_passes = sum(loose == "1" for _, loose in marks)
        counts.append(
            InstructionCount(
                arm, instruction, len(marks), strict_passes, loose_passes, tuple(result_ids[arm, instruction])
            )
        )
    return sorted(counts, key=lambda count: (str(count.arm), count.instruction))


def _figures_by_tag(store: Store, run_id: int, tag: str, values: Sequence[str]) -> Iterator[Figure]:
    for value in values:
        tallies = load_tallies(store, Selection(runs=(run_id,), tag=(tag, value)))
        with_results = {cell: tally for cell, tally in tallies.items() if tally.samples or tally.failed}
        yield from figures(with_results, group=value)


def _add_baselines(store: Store, report: Report, rows: Sequence[BriefResult], extra_targets: Sequence[str]) -> None:
    """Fill in `baseline` and `varying`, if the run has targets or repeats."""
    run = report.run
    means = mean_metrics_in_runs(store, [run.id])
    # A scorer that has given no score yet may still have a target.
    requested_means = [MeanMetric(name, is_rate=False) for name in run.spec.scorers]
    check_targets(
        extra_targets, {task_of(row.cell.condition): None for row in rows} or None, [*requested_means, *means]
    )
    targets = read_targets([*run.spec.targets, *extra_targets], [*requested_means, *means])
    if not targets and run.spec.repeats <= 1:
        return

    by_cell: dict[Cell, list[BriefResult]] = defaultdict(list)
    for row in rows:
        by_cell[row.cell].append(row)
    for cell in sort_cells(list(by_cell)):
        of_cell = baselines(cell, by_cell[cell], targets, report.scoring, means)
        report.baseline += [replace(line, too_little_noise=report.too_little_noise.get(cell)) for line in of_cell]
        varying = varying_outcomes(by_cell[cell], report.scoring)
        if varying:
            report.varying[cell] = varying

    measured = {baseline.metric for baseline in report.baseline}
    for name in read_targets(extra_targets):
        if name not in measured:
            raise WorkbenchError(f'--target: run {run.id} has no figure for "{name}".')
    report.baseline += unmeasured_targets(report.baseline, targets)


def _add_annotations(store: Store, report: Report, rows: Sequence[BriefResult]) -> None:
    annotations = annotations_in_cells(store, [stored.id for stored in cells_of_run(store, report.run.id)])
    for row in rows:
        annotation = annotations.get(row.id)
        if annotation and annotation.has_note:
            report.noted.setdefault(row.cell.arm, []).append(row.id)
        if annotation and annotation.category:
            report.categories.setdefault(annotation.category, {}).setdefault(row.cell.arm, []).append(row.id)


def _diagnoses(rows: Sequence[BriefResult], scoring: str) -> list[Diagnosis]:
    by_arm: dict[Arm, list[BriefResult]] = defaultdict(list)
    for row in rows:
        by_arm[row.cell.arm].append(row)
    return [diagnose(arm, arm_rows, scoring) for arm, arm_rows in by_arm.items()]


def _load_examples(store: Store, diagnoses: Sequence[Diagnosis]) -> dict[int, Result]:
    result_ids: list[int] = []
    for diagnosis in diagnoses:
        for pattern in diagnosis.patterns:
            result_ids += pattern.examples
    return {result.id: result for result in results.load_results(store, result_ids)}


def _worst_unsupported(store: Store, rows: Sequence[BriefResult]) -> list[Result]:
    """Return the unsupported responses in which a judge marked the most text."""
    ids = [row.id for row in rows if row.opinions and row.opinions.final.supported is False]

    def marked(result: Result) -> int:
        return sum(end - start for start, end in result.unsupported_spans)

    return nlargest(_MOST_UNSUPPORTED, results.results_of(store, ids), key=marked)


def outline(store: Store, run_id: int | None = None) -> Report:
    """Return a report with only its figures, which are quick to compute however large the run is."""
    run = runs.get_run(store, run_id)
    tallies = load_tallies(store, Selection(runs=(run.id,)))
    return Report(run, list(figures(tallies)))


def build_report(
    store: Store,
    run_id: int | None,
    settings: PhraseSettings,
    targets: Sequence[str] = (),
    scoring: str = "final",
    by: str | None = None,
) -> Report:
    """Return the whole report of a run, or of the latest one.

    `targets` add to those that the run was started with. `scoring` is for the board, baselines and diagnoses.
    """
    report = outline(store, run_id)
    report.scoring = scoring
    run = report.run
    whole_run = Selection(runs=(run.id,))
    tag_values: list[str] = []
    if by:
        report.by, tag_values = tag_groups(store, whole_run, by)
    if scoring.startswith("judge:") and not any(figure.scoring == scoring for figure in report.figures):
        raise WorkbenchError(f"--scoring {scoring}: run {run.id} was not judged by that model.")

    arms = {figure.cell.arm for figure in report.figures}
    if len(arms) > 1 or run.spec.vary:
        report.board = build_board(store, [run.id], scoring, report.by, paper=False)
    if report.by:
        report.figures = list(_figures_by_tag(store, run.id, report.by, tag_values))

    rows = list(results.brief_results(store, whole_run))
    report.too_little_noise = {
        stored.cell: stored.real_noise or 0 for stored in cells_of_run(store, run.id) if stored.lacks_most_noise
    }
    _add_baselines(store, report, rows, targets)
    report.scorecard = build_scorecard(store, run.id, rows, scoring, settings)
    report.overridden = knew_but_misled(store, cells_of_run(store, run.id), scoring)
    report.causes = run_causes(store, run.id, rows)
    report.wrong_sources = wrong_sources(store, rows, scoring)
    report.reading_list = reading_list(store, rows, settings)
    _add_annotations(store, report, rows)
    report.diagnoses = _diagnoses(rows, scoring)
    report.examples = _load_examples(store, report.diagnoses)
    report.instructions = _instruction_counts(store, run.id)
    report.failures = Counter((row.cell.arm.model, row.error) for row in rows if row.error is not None)
    report.notes = run_notes(store, run, rows, settings)
    report.unsupported = _worst_unsupported(store, rows)
    report.judges = judge_cards(store, whole_run)
    report.notes += [weak_judge_warning(card.judge) for card in report.judges if card.weak]
    if any(figure.labels for figure in report.figures):
        report.audits = (report.board or build_board(store, [run.id], paper=False)).audits
    if any(figure.corrected for figure in report.figures):
        report.notes.append(
            "The corrected rate estimates how people would score all responses. Its interval allows for scoring errors."
        )
    return report
