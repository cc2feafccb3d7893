"""The summary at the top of a run's report: the main results, and whether the targets were met."""

from collections import Counter, defaultdict
from collections.abc import Iterator, Sequence

from workbench.analysis import diagnosis
from workbench.analysis.baseline import Baseline
from workbench.analysis.diagnosis import UNSUPPORTED
from workbench.analysis.metrics import Figure
from workbench.analysis.report import Report
from workbench.axes import caption
from workbench.records import Cause, captions
from workbench.reports.blocks import Paragraph, Words
from workbench.reports.names import without_default_prompt
from workbench.reports.rates import value_text
from workbench.reports.scorecard import overridden_sentences, summaries
from workbench.scoring.retrieval import RETRIEVAL_RATE
from workbench.suites import TASKS, condition_title, is_own_retrieval
from workbench.text import listed, listed_briefly, metric_title, per_thousand, percent, plural, seconds

_MOST_MISSES_NAMED = 3
_MOST_ARMS_NAMED = 3
_FAILURE_CAUSES = {
    "retrieval missed the evidence ({})": diagnosis.RETRIEVAL_FAULTS,
    "the right document was retrieved, but lacks the expected answer ({})": (diagnosis.GOLD_LACKS_ANSWER,),
    "the retrieved documents contradict each other ({})": (diagnosis.CONFLICTING_SOURCE,),
    "the model failed although it had the evidence ({})": diagnosis.GENERATION_FAULTS,
    "the model should have rejected the question ({})": (diagnosis.NOT_DECLINED,),
    "the model made unsupported claims ({})": (UNSUPPORTED,),
    "a right answer cites a wrong document ({})": (diagnosis.WRONG_CITATION,),
    "the scoring is unsure ({})": (diagnosis.UNCERTAIN,),
}


def baseline_value(line: Baseline, value: float | None) -> str:
    if line.metric == "cost":
        return per_thousand(value)
    if line.metric == "latency":
        return seconds(value)
    return percent(value, 1) if line.is_rate else value_text(value, is_rate=False)


def against_target(line: Baseline) -> str:
    """Say how a figure compares with its target, and why it does not count if it seems to meet it."""
    measured = "unknown" if line.mean is None else baseline_value(line, line.mean)
    comparison = f"{measured} against a target of {baseline_value(line, line.target)}"
    if line.metric == "cost":
        comparison += " per 1,000 requests"
    if line.cannot_be_missed:
        return f'{comparison}, which checks nothing because it can never be missed (write "1%" for one percent)'
    if not line.lacks_evidence:
        return comparison
    if line.too_little_noise is not None:
        return f"{comparison}, but the real share of noise was {percent(line.too_little_noise)}"
    gap = f"{comparison}, but it could not be measured for {plural(line.missing, 'request')}"
    if line.worst_case is None:
        return gap
    return (
        f"{gap}, so it may be as {'high' if line.lower_is_better else 'low'} as {baseline_value(line, line.worst_case)}"
    )


def target_verdict(line: Baseline) -> Words:
    if line.met:
        return Words("✓ met", "good")
    return Words("✗ cannot tell" if line.lacks_evidence or line.mean is None else "✗ missed", "bad")


def place_of(line: Baseline | Figure) -> str:
    """Name the model, its parameters and the condition that a figure belongs to."""
    arm = line.cell.arm
    parameters = [caption(name, value) for name, value in arm.parameters.items()]
    prompt = [] if arm.prompt in ("default", "imported") else [arm.prompt_title]
    return ", ".join([arm.model, *prompt, *parameters, condition_title(line.cell.condition)])


def _miss(line: Baseline) -> str:
    return f"{metric_title(line.metric)} is {against_target(line)} ({place_of(line)})"


def _targets(report: Report) -> Iterator[Paragraph]:
    aimed = report.targets
    missed = report.missed
    if missed:
        more = f"; and {len(missed) - _MOST_MISSES_NAMED} more" if len(missed) > _MOST_MISSES_NAMED else ""
        named = "; ".join(map(_miss, missed[:_MOST_MISSES_NAMED]))
        yield Paragraph(f"✗ Missed {len(missed)} of {plural(len(aimed), 'target')}: {named}{more}.", "bad")
    elif aimed:
        yield Paragraph("✓ The target was met." if len(aimed) == 1 else "✓ Every target was met.", "good")


def _overlap(first: Figure, second: Figure) -> bool:
    return (first.low or 0) <= (second.high or 1) and (second.low or 0) <= (first.high or 1)


def _over_noise(figures: Sequence[Figure]) -> str:
    """Describe one arm's result at its lowest and at its highest noise rate."""
    first, last = (pick(figures, key=lambda figure: figure.cell.condition.noise or 0) for pick in (min, max))
    start, end = (f"{value_text(one.value)} at {percent(one.cell.condition.noise)} noise" for one in (first, last))
    could_be_chance = first.value != last.value and _overlap(first, last)
    return f"{start} and {end}" + ("; this difference may be chance" if could_be_chance else "")


def _across_arms(figures: Sequence[Figure]) -> str:
    """Describe each arm's result at the highest noise rate, starting with the best."""
    hardest = max(figure.cell.condition.noise or 0 for figure in figures)
    rivals = [figure for figure in figures if (figure.cell.condition.noise or 0) == hardest]
    names = captions([figure.cell.facts | {"group": figure.group} for figure in rivals], always=())
    ranked = sorted(zip(rivals, names, strict=True), key=lambda rival: -(rival[0].value or 0))
    where = f" at {percent(hardest)} noise" if len(rivals) < len(figures) else ""
    if len({figure.value for figure in rivals}) == 1 and len(rivals) > 1:
        return f"{value_text(rivals[0].value)} for every model and setting{where}"
    shown = ranked if len(ranked) <= _MOST_ARMS_NAMED else [ranked[0], ranked[-1]]
    rates = [f"{value_text(figure.value)} for {without_default_prompt(name)}" for figure, name in shown]
    return (listed(rates) if shown is ranked else f"from {rates[1]} to {rates[0]}") + where


def _task_sentence(task: str, figures: Sequence[Figure]) -> str:
    sides = {(figure.cell.arm, figure.cell.condition.factors, figure.group) for figure in figures}
    if len(sides) > 1:
        rates = _across_arms(figures)
    elif len(figures) > 1:
        rates = _over_noise(figures)
    else:
        rates = value_text(figures[0].value)
    if all(is_own_retrieval(figure.cell.condition) for figure in figures):
        return f"On the {condition_title(figures[0].cell.condition)}, {metric_title(figures[0].metric)} is {rates}."
    if all(figure.cell.condition.closed_book for figure in figures):
        return f"Without documents, {metric_title(figures[0].metric)} on the {task} questions is {rates}."
    return (TASKS[task].summary or f"On {task}, {metric_title(figures[0].metric)} is {{}}.").format(rates)


def _errors_by_pattern(report: Report) -> Counter[str]:
    counts: Counter[str] = Counter()
    for of_arm in report.diagnoses:
        counts.update({pattern.name: pattern.count for pattern in of_arm.patterns})
    return counts


def _commonest_error(report: Report) -> Iterator[Paragraph]:
    counts = _errors_by_pattern(report)
    if explained := [
        (name, count) for name, count in counts.most_common() if name != "other" and count * 5 >= counts.total() > 2
    ]:
        name, count = explained[0]
        yield Paragraph(f"The most common type of error ({count:,} of {counts.total():,}) is: {name}.")


def _commonest_cause(report: Report) -> Iterator[Paragraph]:
    counts = Counter[Cause]()
    for by_cause in report.causes.found.values():
        counts.update({cause: len(ids) for cause, ids in by_cause.items()})
    shown = [f"{count:,} {cause}" for cause, count in counts.most_common()]
    yield Paragraph(f"By asking again, the causes of {plural(counts.total(), 'failure')} are: {listed(shown)}.")


def culprits(report: Report) -> Iterator[Paragraph]:
    """Yield a sentence that divides an application's failures among its stages, where the cause is known."""
    counts = _errors_by_pattern(report)
    shares = {words: sum(counts[name] for name in names) for words, names in _FAILURE_CAUSES.items()}
    parts = [words.format(f"{count:,}") for words, count in shares.items() if count]
    is_application = any(figure.metric == RETRIEVAL_RATE.name for figure in report.figures)
    if not (parts and (is_application or counts[UNSUPPORTED])):
        return
    if others := counts.total() - sum(shares.values()):
        parts.append(f"other errors ({others:,})")
    scope = " An unsupported answer counts as a failure here, even if it is right." if counts[UNSUPPORTED] else ""
    yield Paragraph(f"The causes of the {plural(counts.total(), 'failure')} are: {'; '.join(parts)}.{scope}")


def borderline_doubts(report: Report) -> Iterator[str]:
    """Name the figures that borderline verdicts could move outside their intervals."""
    doubts = [
        f"{metric_title(figure.metric)} is shown as {value_text(figure.value)} but could be anywhere from "
        f"{' to '.join(map(value_text, figure.borderline_range))} ({place_of(figure)})"
        for figure in report.headline
        if figure.borderline_range
    ]
    if doubts:
        yield (
            f"Borderline verdicts may be wrong, so {listed_briefly(doubts, _MOST_MISSES_NAMED)}. "
            "To settle this, label the borderline responses or send them to a judge."
        )


def _untested_noise(report: Report) -> Iterator[Paragraph]:
    real_rates = {condition_title(cell.condition): real for cell, real in report.too_little_noise.items()}
    if real_rates:
        places = listed_briefly([f'"{title}" really has {percent(real)} noise' for title, real in real_rates.items()])
        yield Paragraph(f"The samples have too few noise documents, so {places}.", "warning")


def findings(report: Report) -> Iterator[Paragraph]:
    run = report.run
    yield from _targets(report)
    if run.answered < run.total:
        unmade = f", and {run.pending:,} pending" if run.pending else ""
        answered = f"{run.answered:,} of {plural(run.total, 'request')} answered, {run.failed:,} failed{unmade}."
        yield Paragraph(f"{answered} The rates count only answered requests. {run.remark}".strip(), "warning")
    if run.saved:
        saving = f"Stopping early saved {run.saved:,} of {plural(run.total + run.saved, 'request')}."
        caution = "A figure that stopped early has fewer questions, and tends to overstate the gap that stopped it."
        outcome = run.remark if run.answered == run.total else ""  # otherwise the warning above has it
        yield Paragraph(f"{outcome} {saving} {caution}".strip(), "strong")
    for card in report.judges:
        if card.weak:
            yield Paragraph(
                f"Some of these results rely on the judge {card.judge}, which is worse than the offline scoring.", "bad"
            )
    alike = defaultdict(list)
    if report.scorecard:
        yield from summaries(report.scorecard)
    for figure in () if run.spec.stress else report.headline:
        condition = figure.cell.condition
        if not condition.perturbation:
            alike[condition.task, condition.closed_book, condition.noise is None].append(figure)
    yield from (Paragraph(_task_sentence(task, figures)) for (task, *_), figures in alike.items())
    yield from _untested_noise(report)
    yield from (Paragraph(doubt, "warning") for doubt in borderline_doubts(report))
    yield from overridden_sentences(report.overridden)
    if not run.spec.stress:
        yield from culprits(report)
        yield from _commonest_cause(report) if report.causes.found else _commonest_error(report)
