"""The notes in a run's report: what a reader should know before trusting its figures, and what to do about it."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from workbench.analysis.caveats import unsent_parameters
from workbench.config import PhraseSettings
from workbench.datasets.loading import is_built_in
from workbench.providers.local import CAVEAT, is_embedded
from workbench.records import Diagnostic, Opinions
from workbench.scoring.retrieval import RECALL, RETRIEVAL_RATE
from workbench.store import plans, results
from workbench.store.answer_edits import count_corrected_samples
from workbench.store.cells import cells_of_run
from workbench.store.database import Store
from workbench.store.results import BriefResult
from workbench.store.runs import Run
from workbench.suites import is_own_retrieval, scorer_version
from workbench.suites.rgb.documents import noise_count
from workbench.text import one_line, plural

_ROUNDING_TOLERANCE = 0.005
_QUOTED_CHARACTERS = 120


def _count_with(diagnostic: Diagnostic, responses: Sequence[Opinions]) -> int:
    return sum(diagnostic in opinions.diagnostics for opinions in responses)


def _completeness_notes(run: Run, responses: Sequence[Opinions]) -> Iterator[str]:
    if run.pending:
        yield f"The run has {plural(run.pending, 'request')} left. `rgb-workbench resume {run.id}` finishes it."
    cut_off = _count_with(Diagnostic.CUT_OFF, responses)
    if cut_off:
        verb = "was" if cut_off == 1 else "were"
        yield f"{plural(cut_off, 'response')} hit the token limit and {verb} scored as cut off."


def _doubt_notes(run: Run, responses: Sequence[Opinions]) -> Iterator[str]:
    doubtful = sum(opinions.borderline and not (opinions.label or opinions.by("judge")) for opinions in responses)
    if not doubtful:
        return
    yield f"The Label screen lists {plural(doubtful, 'borderline response')} from this run."

    if _count_with(Diagnostic.LONG_REFERENCE, responses) > len(responses) / 2:
        cause = "Most expected answers are sentences"
    elif len(responses) >= 10 and doubtful > len(responses) / 3:
        cause = "The scoring's confidence is often low here"
    else:
        return
    yield (
        f"{cause}, so the offline figures are rough. "
        f"Ask a judge (`rgb-workbench judge {run.id} -m MODEL --borderline`), "
        "or label a random audit, which gives a corrected figure."
    )


def _label_notes(store: Store, run: Run, responses: Sequence[Opinions]) -> Iterator[str]:
    labelled = sum(opinions.label is not None for opinions in responses)
    if labelled:
        yield f"This run has labels on {plural(labelled, 'response')}. A label overrides the automatic verdict."
    disputed = _count_with(Diagnostic.DISPUTED, responses)
    if disputed:
        yield f"People disagree on {plural(disputed, 'response')}. Use the Label screen's disputed queue to decide."
    stale = _count_with(Diagnostic.STALE_LABEL, responses)
    if stale:
        yield (
            f"The expected answer changed for {plural(stale, 'labelled response')}. "
            "Check the labels again in the borderline queue."
        )
    corrected = count_corrected_samples(store, run.id)
    if corrected:
        yield f"The expected answer was corrected for {plural(corrected, 'sample')}."


def _prior_knowledge_notes(run: Run, responses: Sequence[Opinions]) -> Iterator[str]:
    """Yield notes on figures that depend on what the model knows without its documents."""
    not_retrieved = [opinions for opinions in responses if Diagnostic.NOT_RETRIEVED in opinions.diagnostics]
    right = sum(bool(opinions.final.correct) for opinions in not_retrieved)
    if right:
        verb = "was" if right == 1 else "were"
        yield (
            f"{plural(right, 'answer')} {verb} correct although retrieval missed the answer. "
            "The model may have known it, or guessed."
        )
    if "counterfactual" in run.tasks and run.kind != "import" and not is_built_in(run.spec.data):
        yield (
            "Counterfactual figures assume that the model knows the true answer. If your facts are private, it cannot "
            "tell a false document from a true one. The figures then show how closely it follows its documents, not "
            "whether it can detect errors. --passages 0 shows what the model knows. --correct 0.4 mixes true "
            "documents with the false ones, so that it can notice the conflict."
        )


def _needs_no_judge(row: BriefResult) -> bool:
    """Return whether the response is closed-book and unjudged. It has no documents for a judge to ask about."""
    return row.cell.condition.closed_book and not (row.opinions and row.opinions.by("judge"))


def _scoring_notes(store: Store, run: Run, responses: Sequence[Opinions], settings: PhraseSettings) -> Iterator[str]:
    judged = sum(opinions.by("judge") is not None for opinions in responses)
    if 0 < judged < len(responses):
        yield f"The judge's figures cover only {judged:,} of {len(responses):,} responses. The others were not judged."
    versions = {version for version, run_ids in results.runs_by_rules(store).items() if run.id in run_ids}
    if versions - {scorer_version(settings)}:
        yield f"The scoring rules have changed since this run. `rgb-workbench rescore {run.id}` applies them."


def _retrieval_notes(run: Run, rows: Sequence[BriefResult]) -> Iterator[str]:
    cells = dict.fromkeys(row.cell for row in rows)
    retrievers = dict.fromkeys(cell.arm.model for cell in cells if is_own_retrieval(cell.condition))
    for model in retrievers if run.kind != "import" else ():
        yield f"{model} gets only the question, and does its own retrieval, so each question was asked once."
    reporting_arms = {row.cell.arm for row in rows if row.reports_documents}
    silent = sum(row.cell.arm in reporting_arms and not row.reports_documents for row in rows if row.opinions)
    if silent:
        yield f"{plural(silent, 'response')} did not report any documents, and the retrieval metrics leave them out."
    reporting = [row for row in rows if row.reports_documents and row.opinions]
    unmatched = sum(row.has_gold and RETRIEVAL_RATE.name not in row.scores for row in reporting)
    if unmatched:
        yield (
            f"The documents of {plural(unmatched, 'response')} cannot be compared with the gold documents, because "
            "one side has only ids and the other only texts. The retrieval metrics leave them out."
        )
    scored = [row for row in reporting if RETRIEVAL_RATE.name in row.scores]
    right = sum(bool(row.opinions and row.opinions.final.correct) for row in scored)
    if 2 * right > len(scored) and not any(row.scores[RETRIEVAL_RATE.name] for row in scored):
        yield (
            "Most answers are correct although no retrieved document matches a gold document. Check that the "
            "application reports its documents, and that their ids match the ids in the data file."
        )
    by_answer = sum(RETRIEVAL_RATE.name in row.scores and RECALL.name not in row.scores for row in rows)
    if by_answer:
        yield (
            f"For {plural(by_answer, 'response')} no gold passage or id is known, so retrieval counts as a success if "
            "a retrieved document contains the answer."
        )
    has_support_verdicts = any(row.opinions and row.opinions.final.supported is not None for row in rows)
    if any(RETRIEVAL_RATE.name in row.scores for row in rows) and not has_support_verdicts:
        yield (
            'Unsupported claims are not counted here. The Label screen\'s queue "least supported" shows likely ones, '
            f"and a judge can count them (`rgb-workbench judge {run.id} -m MODEL --supported`)."
        )


def _real_noise_notes(store: Store, run: Run) -> Iterator[str]:
    is_only_rounding: dict[str, bool] = {}  # by the description of each mismatch
    for stored in cells_of_run(store, run.id):
        condition = stored.cell.condition
        if not stored.misses_noise_rate or not condition.passages:
            continue
        real_noise = stored.real_noise or 0
        rounded_noise = noise_count(condition) / condition.passages
        mismatch = f"{condition.task} at {condition.noise:.0%} really has {real_noise:.0%} noise"
        is_only_rounding[mismatch] = abs(real_noise - rounded_noise) < _ROUNDING_TOLERANCE
    if not is_only_rounding:
        return
    if all(is_only_rounding.values()):
        cause = "The number of noise documents is rounded"
    else:
        cause = "Some samples have too few documents"
    yield f"{cause}, so {'; '.join(is_only_rounding)}."


def _system_text_notes(store: Store, run: Run) -> Iterator[str]:
    """Quote any system message that was sent for a task without documents. IFEval and cases usually have none."""
    tasks_by_text: dict[tuple[str, str], list[str]] = defaultdict(list)
    for stored in cells_of_run(store, run.id):
        condition = stored.cell.condition
        if condition.noise is not None:
            continue
        system = plans.system_text(store, stored.id)
        if system:
            tasks_by_text[stored.cell.arm.prompt_title, system].append(condition.task)
    for (prompt, system), tasks in tasks_by_text.items():
        names = " and ".join(dict.fromkeys(tasks))
        yield f'For {names}, the prompt {prompt} sent a system message: "{one_line(system, _QUOTED_CHARACTERS)}"'


def _embedded_model_notes(run: Run) -> Iterator[str]:
    embedded = [model for model in run.spec.models if is_embedded(model)]
    if len(embedded) == 1:
        yield f"{embedded[0]} {CAVEAT}"
    elif embedded:
        yield f"Each of {' and '.join(embedded)} {CAVEAT}"


def run_notes(store: Store, run: Run, rows: Sequence[BriefResult], settings: PhraseSettings) -> list[str]:
    """Return the notes for a run's report. `rows` are the run's results."""
    responses = [row.opinions for row in rows if row.opinions]
    return [
        *_completeness_notes(run, responses),
        *_doubt_notes(run, responses),
        *_label_notes(store, run, responses),
        *_prior_knowledge_notes(
            run, [row.opinions for row in rows if row.opinions and not row.cell.condition.perturbation]
        ),
        *_scoring_notes(
            store, run, [row.opinions for row in rows if row.opinions and not _needs_no_judge(row)], settings
        ),
        *_retrieval_notes(run, rows),
        *_real_noise_notes(store, run),
        *_system_text_notes(store, run),
        *unsent_parameters(store, [run.id]),
        *_embedded_model_notes(run),
    ]
