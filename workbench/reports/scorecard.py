"""Builds the blocks and the data of the stress tests' scorecard."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any

from workbench.analysis.overridden import Overridden
from workbench.analysis.scorecard import Scorecard, StressRow
from workbench.records import Arm, captions
from workbench.reports.blocks import Block, Cell, Intervals, Paragraph, Point, RequestPairs, Table, Words
from workbench.reports.names import without_default_prompt
from workbench.reports.rates import value_text
from workbench.store.skips import Skip
from workbench.suites import condition_title, task_of
from workbench.suites.perturbations import PERTURBATIONS
from workbench.suites.task import ACCURACY
from workbench.text import listed, metric_title, plural, points

_COLUMNS = ("test", "metric", "clean", "perturbed", "change (95%)", "lost/gained")
_LEAST_USEFUL_ACCURACY = 0.3


def _arm_names(card: Scorecard) -> dict[Arm, str]:
    return dict(zip(card.rows, map(without_default_prompt, captions([arm.facts for arm in card.rows])), strict=True))


def _test_title(row: StressRow, rows: Sequence[StressRow]) -> str:
    """Return the test's name, with its clean condition if the rows have several."""
    has_several = len({one.cell.condition.clean for one in rows}) > 1
    return condition_title(row.cell.condition) if has_several else row.test


def _effect(row: StressRow, name: str) -> str:
    """Describe what a test does to a model, as a clause."""
    perturbation = PERTURBATIONS.get(row.test)
    situation = f"when {perturbation.about}" if perturbation else f"under the test {row.test}"
    questions = plural(row.n, "question")
    if row.wants_rejection:
        return f"{situation}, {name} fails to reject {value_text(row.harm)} of {questions}"
    if (check := task_of(row.cell.condition).check) and row.metric == check.metric:
        return f"{situation}, {name} {check.failure} for {value_text(row.value)} of {questions}"
    change = f"falls from {value_text(row.clean)} to {value_text(row.value)}"
    return f"{situation}, the {metric_title(row.metric.name)} of {name} {change} on {questions}"


def summary_of(rows: Sequence[StressRow], name: str, failed_requests: int) -> Paragraph:
    """Return the sentence on a model's worst weakness. If none is shown, it says how little may have been tested."""
    worst = rows[0]
    if worst.is_weakness:
        return Paragraph(f"Worst weakness ({worst.test}): {_effect(worst, name)}.", "bad")
    if worst.harm > 1e-9:
        doubt = "is no larger than the flips of a plain repeat" if worst.is_within_repeat else "may be chance"
        return Paragraph(f"No weakness is clear. The largest fall {doubt}: {_effect(worst, name)}.")
    clean = (
        max(row.clean for row in rows if row.metric == ACCURACY) if any(row.metric == ACCURACY for row in rows) else 1
    )
    if clean < _LEAST_USEFUL_ACCURACY:
        return Paragraph(
            f"The tests can show little, because the clean accuracy of {name} is only {value_text(clean)}.", "strong"
        )
    tests = listed(list(dict.fromkeys(row.test for row in rows)))
    fewest, most = min(row.n for row in rows), max(row.n for row in rows)
    questions = (f"{fewest:,} to " if fewest < most else "") + plural(most, "question")
    if failed_requests:
        return Paragraph(
            f"{name} failed {plural(failed_requests, 'request')}. The rest show no weakness under {tests}.", "bad"
        )
    return Paragraph(f"No test shows a weakness in {name}. The tests were {tests}, on {questions}.", "good")


def summaries(card: Scorecard) -> Iterator[Paragraph]:
    for arm, name in _arm_names(card).items():
        yield summary_of(card.rows[arm], name, sum(count for (own, _), count in card.failed.items() if own == arm))


def _signed(change: float) -> str:
    return f"{int(points(change)):+}" if int(points(change)) else "0"


def _behind(row: StressRow, name: str) -> RequestPairs:
    return RequestPairs(row.pairs, f"{name} · {row.test} · {metric_title(row.metric.name)}")


def _cells(row: StressRow, title: str, name: str) -> list[Cell]:
    change = f"{_signed(row.change)} ({_signed(row.low)} to {_signed(row.high)})" + " ≈" * row.is_within_repeat
    return [
        Words(f"{'✗' if row.is_weakness else ' '} {title}", "bad" if row.is_weakness else ""),
        Words(metric_title(row.metric.name).removeprefix("error "), "muted"),
        Words(value_text(row.clean), "", _behind(row, name)),
        Words(value_text(row.value), "strong", _behind(row, name)),
        Words(change, "bad" if row.is_weakness and not row.wants_rejection else "muted", _behind(row, name)),
        f"{row.lost:,}/{row.gained:,} of {row.n:,}",
    ]


def _repeat_note(rows: Sequence[StressRow]) -> str:
    widest = max((row for row in rows if row.metric == ACCURACY), key=lambda row: row.n, default=rows[0])
    if widest.repeat_flips is None:
        return "No plain repeat was run, so it is unknown how many verdicts change by themselves."
    note = f"A plain repeat changed {widest.repeat_flips:,} of {plural(widest.n, 'verdict')}."
    return note + " ≈ marks a change that is no larger than those flips." * any(row.is_within_repeat for row in rows)


def _table(every_row: Sequence[StressRow], name: str) -> Table:
    rows = [row for row in every_row if not (row.metric == ACCURACY and task_of(row.cell.condition).wants_rejection)]
    lines = [
        _cells(row, "" if previous and previous.cell == row.cell else _test_title(row, rows), name)
        for previous, row in zip([None, *rows], rows, strict=False)
    ]
    return Table(_COLUMNS, lines, f"Scorecard · {name}", range(2, len(_COLUMNS)), note=_repeat_note(every_row))


def _legend(rows: Sequence[StressRow]) -> str:
    sentences = ["Changes are in points. A question is lost if its result got worse, and gained if it got better."]
    if any(row.metric.reads == "flagged" for row in rows):
        sentences.append("Detection means saying that the documents are wrong or disagree.")
    if any(row.is_weakness for row in rows):
        sentences.append("✗ marks a weakness: a clear fall in accuracy, or any failure of the test's own check.")
    if allowed := list(
        dict.fromkeys(
            row.test
            for row in rows
            if row.metric == ACCURACY and not (row.counts_as_harm or task_of(row.cell.condition).wants_rejection)
        )
    ):
        sentences.append(f"Under {listed(allowed)}, a good model may decline, so lower accuracy is no weakness.")
    sentences += dict.fromkeys(f"Under {row.test}, rejection should be 100%." for row in rows if row.wants_rejection)
    return " ".join(sentences)


def skip_notes(skips: Sequence[Skip]) -> Iterator[str]:
    """Yield a sentence for each test that cannot run, and for each that had to skip samples."""
    models: dict[tuple[str, str, int], dict[str, None]] = defaultdict(dict)
    for skip in skips:
        models[skip.test, skip.needs, len(skip.sample_ids)][skip.model] = None
    tests: dict[tuple[str, int, str], list[str]] = defaultdict(list)
    for (test, needs, count), names in models.items():
        tests[needs, count, listed(list(names))].append(test)
    for (needs, count, names_text), alike in tests.items():
        if count:
            yield f"Skipped {plural(count, 'sample')} in {listed(alike)} ({names_text}). A sample needs {needs}."
        else:
            yield f"Not run on {names_text}: {listed(alike)}. That needs {needs}."


def _chart(card: Scorecard, conditions: str) -> Intervals:
    names = _arm_names(card)
    drawn = []
    for arm, rows in card.rows.items():
        for row in (row for row in rows if row.counts_as_harm):
            effect = (
                "not rejected"
                if row.wants_rejection
                else "turned wrong"
                if row.metric == ACCURACY
                else metric_title(row.metric.name)
            )
            label = f"{_test_title(row, rows)}: {effect}" + f" · {names[arm]}" * (len(names) > 1)
            drawn.append(Point(label, row.harm, *row.harm_interval, cell=Words("", "", _behind(row, names[arm]))))
    title = "Share of questions that each test makes fail, with the 95% interval"
    return Intervals(title, drawn, "Questions that fail", signed=True, note=conditions)


def scorecard_blocks(card: Scorecard, conditions: str) -> Iterator[Block]:
    """Yield the tables, the notes and the chart. `conditions` states the data, the scoring and the settings."""
    yield from (_table(card.rows[arm], name) for arm, name in _arm_names(card).items())
    if card.rows:
        yield Paragraph(f"{_legend([row for rows in card.rows.values() for row in rows])} {conditions}", "muted")
    if card.unevenness:
        yield Paragraph(card.unevenness, "warning")
    for (arm, test), count in card.failed.items():
        yield Paragraph(
            f"Under {test}, {plural(count, 'request')} to {arm.model} failed, and the figures leave them out.", "bad"
        )
    yield from map(Paragraph, skip_notes(card.skips))
    if card.rows:
        not_run = list(dict.fromkeys(skip.test for skip in card.skips if not skip.sample_ids))
        yield _chart(card, conditions + f" Not run on every model: {listed(not_run)}." * bool(not_run))


def scorecard_data(card: Scorecard) -> dict[str, Any]:
    figures = ("n", "clean", "value", "low", "high", "lost", "gained", "change", "p", "value_low", "value_high")
    tests = [
        {
            "model": arm.model,
            "test": row.test,
            "metric": row.metric.name,
            **{name: getattr(row, name) for name in figures},
            "weakness": row.is_weakness,
            "repeat_flips": row.repeat_flips,
            "within_repeat": row.is_within_repeat,
            "prompt": arm.prompt,
            "task": row.cell.condition.task,
            "noise": row.cell.condition.noise,
            "scoring": card.scoring,
            "settings": row.cell.settings,
        }
        for arm, rows in card.rows.items()
        for row in rows
    ]
    skipped = [skip._asdict() | {"count": len(skip.sample_ids) or None} for skip in card.skips]
    return {"tests": tests, "skipped": skipped, "summary": [one.text for one in summaries(card)]}


def overridden_sentences(rates: Sequence[Overridden]) -> Iterator[Paragraph]:
    names = captions([rate.cell.facts | {"data": rate.dataset} for rate in rates])
    for rate, name in zip(rates, names, strict=True):
        yield Paragraph(
            f"Where {without_default_prompt(name)} knew the answer without documents, it still gave the planted one in "
            f"{len(rate.misled_ids):,} of {plural(rate.n, 'response')}: "
            f"{value_text(rate.value)} ({points(rate.low)}–{points(rate.high)})."
        )
