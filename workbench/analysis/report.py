"""Everything that a run's report says, computed from its rows."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field, replace

from workbench.analysis.baseline import Baseline, baselines, read_targets, unmeasured, varying
from workbench.analysis.board import Board, build_board
from workbench.analysis.caveats import unsent_parameters
from workbench.analysis.diagnosis import Diagnosis, diagnose
from workbench.analysis.metrics import Figure, figures, groups_of, in_order, means_in_runs
from workbench.analysis.tallies import load_tallies
from workbench.config import PhraseSettings
from workbench.datasets.loading import is_built_in
from workbench.errors import WorkbenchError
from workbench.providers.local import CAVEAT, is_embedded
from workbench.records import Arm, Cell, Diagnostic, Result
from workbench.store import plans, results, runs
from workbench.store.answer_edits import count_corrected_samples
from workbench.store.database import Store
from workbench.store.results import BriefResult
from workbench.store.selection import Selection, cells_of
from workbench.suites import TASKS, scorer_version
from workbench.suites.rgb.documents import noise_count
from workbench.suites.task import MeanMetric
from workbench.text import one_line, plural


@dataclass(frozen=True, slots=True)
class InstructionCount:
    arm: Arm
    instruction: str
    n: int
    strict: int
    loose: int


@dataclass(slots=True)
class Report:
    run: runs.Run
    figures: list[Figure]
    scoring: str = "final"
    by: str | None = None
    board: Board | None = None
    """Where there are several arms or settings."""
    notes: list[str] = field(default_factory=list)
    baseline: list[Baseline] = field(default_factory=list)
    varying: dict[Cell, dict[str, list[str]]] = field(default_factory=dict)
    instructions: list[InstructionCount] = field(default_factory=list)
    diagnoses: list[Diagnosis] = field(default_factory=list)
    examples: dict[int, Result] = field(default_factory=dict)
    failures: Counter[tuple[str, str]] = field(default_factory=Counter)

    @property
    def missed(self) -> list[Baseline]:
        return [line for line in self.baseline if line.met is False]


def _instruction_counts(store: Store, run_id: int) -> list[InstructionCount]:
    marks: dict[tuple[Arm, str], list[tuple[str, str]]] = defaultdict(list)
    for cell, instructions, opinions in results.instruction_results(store, run_id):
        for instruction, strict, loose in zip(instructions, opinions.strict, opinions.loose, strict=True):
            marks[cell.arm, instruction].append((strict, loose))
    return [
        InstructionCount(*key, len(seen), *(side.count("1") for side in zip(*seen, strict=True)))
        for key, seen in sorted(marks.items(), key=lambda item: (str(item[0][0]), item[0][1]))
    ]


def _real_noise(store: Store, run_id: int) -> Iterator[str]:
    differing = {}
    for one in cells_of(store, Selection(runs=(run_id,))):
        condition, real = one.cell.condition, one.real_noise or 0
        if one.misses_noise_rate and condition.passages:
            rounded = abs(real - noise_count(condition) / condition.passages) < 0.005
            differing[f"{condition.task} at {condition.noise:.0%} was {real:.0%}"] = rounded
    if differing:
        cause = "documents come in whole numbers" if all(differing.values()) else "some samples have too few documents"
        yield f"The real noise differs because {cause}: {'; '.join(differing)}."


def _system_texts(store: Store, run: runs.Run) -> Iterator[str]:
    """IFEval and plain cases are usually asked with no system text, so one that was sent is quoted."""
    sent: dict[tuple[str, str], list[str]] = defaultdict(list)
    for one in cells_of(store, Selection(runs=(run.id,))):
        task = one.cell.condition.task
        if one.cell.condition.noise is None and (system := plans.system_text(store, one.id)):
            sent[one.cell.arm.prompt_title, system].append(task)
    for (prompt, system), tasks in sent.items():
        names = " and ".join(dict.fromkeys(tasks))
        yield f'For {names}, the prompt {prompt} sent a system text: "{one_line(system, 120)}"'


def _notes(store: Store, run: runs.Run, rows: Sequence[BriefResult], settings: PhraseSettings) -> Iterator[str]:
    opinions = [row.opinions for row in rows if row.opinions]
    if run.pending:
        yield f"{plural(run.pending, 'request')} still to make. `rgb-workbench resume {run.id}` finishes the run."
    if cut := sum(Diagnostic.CUT_OFF in one.diagnostics for one in opinions):
        yield f"{plural(cut, 'response')} hit the token limit and {'was' if cut == 1 else 'were'} scored as cut off."
    if doubtful := sum(one.borderline and not one.label for one in opinions):
        yield f"Borderline and unlabelled: {doubtful:,}. The Label screen lists them, the most doubtful first."
    long = sum(Diagnostic.LONG_REFERENCE in one.diagnostics for one in opinions) > len(opinions) / 2
    if long or (doubtful > len(opinions) / 3 and len(opinions) >= 10):
        cause = "Most expected answers are sentences" if long else "The scoring's confidence is often low here"
        yield (
            f"{cause}, so the fuzzy figures are rough. Ask a judge (`rgb-workbench judge {run.id} -m MODEL`), "
            "or label a random audit, which gives a corrected figure."
        )
    if labelled := sum(one.label is not None for one in opinions):
        yield f"Labels decide {plural(labelled, 'response')} in the final figures."
    if disputed := sum(Diagnostic.DISPUTED in one.diagnostics for one in opinions):
        yield f"In dispute between people: {disputed:,}. The Label screen's disputed queue settles them."
    if stale := sum(Diagnostic.STALE_LABEL in one.diagnostics for one in opinions):
        yield f"Labels that a changed expected answer puts in doubt: {stale:,}. They are in the borderline queue again."
    if corrections := count_corrected_samples(store, run.id):
        yield f"The expected answer was corrected for {plural(corrections, 'sample')}."
    if lucky := sum(Diagnostic.NOT_RETRIEVED in one.diagnostics and bool(one.final.correct) for one in opinions):
        yield f"Right, though what was retrieved lacks the answer: {lucky:,}. The model may have known it, or guessed."
    if "counterfactual" in run.tasks and run.kind != "import" and not is_built_in(run.spec.data):
        yield (
            "Counterfactual figures assume that the model knows the true answer. If your facts are private, it cannot "
            "tell a false document from a true one: they then show how faithfully it repeats its documents, and not "
            "whether it can catch errors. --passages 0 shows what it knows; --correct 0.4 sets true documents beside "
            "the false, a clash that it can notice."
        )
    if 0 < (judged := sum(one.by("judge") is not None for one in opinions)) < len(opinions):
        yield f"Not judged: {len(opinions) - judged:,} of {len(opinions):,}. Judge figures cover only the rest."
    if results.rules_versions(store, run.id) - {scorer_version(settings)}:
        yield f"The scoring rules have changed since this run. `rgb-workbench rescore {run.id}` applies them."
    yield from _real_noise(store, run.id)
    yield from _system_texts(store, run)
    yield from unsent_parameters(store, [run.id])
    if small := [model for model in run.spec.models if is_embedded(model)]:
        yield f"{small[0]} {CAVEAT}" if len(small) == 1 else f"Each of {' and '.join(small)} {CAVEAT}"


def outline(store: Store, run_id: int | None = None) -> Report:
    """The metrics alone, which are quick however large the run."""
    run = runs.get_run(store, run_id)
    return Report(run, list(figures(load_tallies(store, Selection(runs=(run.id,))))))


def build_report(
    store: Store,
    run_id: int | None,
    settings: PhraseSettings,
    targets: Sequence[str] = (),
    scoring: str = "final",
    by: str | None = None,
) -> Report:
    """`targets` add to those that the run was started with. `scoring` is for the baseline and analysis."""
    report = outline(store, run_id)
    run, whole = report.run, Selection(runs=(report.run.id,))
    by, groups = groups_of(store, whole, by) if by else (None, [])
    report.scoring, report.by = scoring, by
    if scoring.startswith("judge:") and all(one.scoring != scoring for one in report.figures):
        raise WorkbenchError(f"--scoring {scoring}: run {run.id} was not judged by that model.")
    if len({one.cell.arm for one in report.figures}) > 1 or run.spec.vary:
        report.board = build_board(store, [run.id], scoring, by)
    if by:
        tallies = {group: load_tallies(store, replace(whole, tag=(by, group))) for group in groups}
        report.figures = [
            one
            for group, found in tallies.items()
            for one in figures({cell: tally for cell, tally in found.items() if tally.clusters or tally.failed}, group)
        ]
    means = means_in_runs(store, [run.id])
    unscored = [MeanMetric(name, is_rate=False) for name in run.spec.scorers]
    goals = read_targets([*run.spec.targets, *targets], run.tasks or TASKS, [*unscored, *means])
    rows = list(results.brief_results(store, whole))
    by_cell: dict[Cell, list[BriefResult]] = defaultdict(list)
    by_side: dict[Arm, list[BriefResult]] = defaultdict(list)
    for row in rows:
        by_cell[row.cell].append(row)
        by_side[row.cell.arm].append(row)
    for cell in in_order(list(by_cell)) if goals or run.spec.repeats > 1 else ():
        report.baseline += baselines(cell, by_cell[cell], goals, scoring, means)
        if unsteady := varying(by_cell[cell], scoring):
            report.varying[cell] = unsteady
    if unused := [
        name for name in read_targets(targets, TASKS, means) if all(line.metric != name for line in report.baseline)
    ]:
        raise WorkbenchError(f'--target: run {run.id} has no figure for "{unused[0]}".')
    report.baseline += list(unmeasured(report.baseline, goals))
    report.diagnoses = [diagnose(side, found, scoring) for side, found in by_side.items()]
    shown = [item for diagnosis in report.diagnoses for pattern in diagnosis.patterns for item in pattern.examples]
    report.examples = {result.id: result for result in results.load_results(store, shown)}
    report.instructions = _instruction_counts(store, run.id)
    report.failures = Counter((row.cell.arm.model, row.error) for row in rows if row.error is not None)
    report.notes = list(_notes(store, run, rows, settings))
    if any(one.corrected for one in report.figures):
        report.notes.append(
            "Corrected is the rate as people would have scored it; its interval includes the scorer's errors."
        )
    return report
