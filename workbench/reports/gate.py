"""Presents a gate's results as blocks for people, as JSON data and as JUnit XML."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from typing import Any
from xml.etree import ElementTree

from workbench.analysis.baseline import Baseline
from workbench.analysis.gate import BaselineCheck, MetricTest
from workbench.analysis.gate_questions import GateQuestion
from workbench.analysis.gate_result import GateResult
from workbench.reports.blocks import Block, Cell, Heading, Name, Paragraph, Responses, Table, Words
from workbench.reports.data import fields_of
from workbench.reports.findings import against_target, borderline_doubts, culprits, place_of, target_verdict
from workbench.reports.rates import value_text
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.store.selection import Selection
from workbench.text import listed_briefly, metric_title, one_line, plural, visible
from workbench.transfer.baselines import BaselineRow

_MOST_LISTED = 10
_LEGEND = (
    "A question whose result changed is asked again. It is lost if it stays worse, gained if it stays better, and "
    "erratic if it varies. A metric fails if more questions are lost than gained, and erratic answers cannot explain "
    "the difference. It also fails, without asking again, if p (the chance of such a drop by luck) is below 0.025."
)


def _change(test: MetricTest) -> str:
    before, after = (value_text(value, test.is_rate) for value in (test.before, test.after))
    worse = len(test.got_worse)
    counts = f"{plural(worse, 'question')} got worse, and {len(test.changes) - worse:,} got better"
    if test.lost > test.gained and not test.is_clearly_worse:
        counts += f"; {test.lost:,} stayed worse when asked again"
    return f"{metric_title(test.metric)} went from {before} to {after} ({test.where}): {counts}"


def _not_passed(question: GateQuestion) -> str:
    values = question.values_of(question.main_metric)
    outcome = f"was right in {values.count(1)} of {len(question.answers)} tries"
    if not values:
        outcome = "has no expected answer to check"
    return f'"{one_line(question.row.question, 80)}" must pass, but {outcome} ({question.row.where}).'


def _target_name(line: Baseline) -> str:
    return f"{metric_title(line.metric)} target ({place_of(line)})"


def reasons(result: GateResult) -> list[str]:
    """Return every reason why the gate fails."""
    worse = [f"Worse: {_change(test)}." for test in (result.check.tests if result.check else ()) if test.failed]
    missed = [f"Missed the {_target_name(line)}: {against_target(line)}." for line in result.report.missed]
    return [*result.faults, *map(_not_passed, result.required_but_wrong), *worse, *missed]


def _changed_questions(rows: Sequence[BaselineRow], how: str) -> Iterator[str]:
    questions = list(dict.fromkeys(f'"{one_line(row.question, 60)}"' for row in rows))
    if questions:
        count = plural(len(questions), "question")
        yield f"{count} {how} since the baseline could not be compared: {listed_briefly(questions)}."


def notes(result: GateResult) -> Iterator[str]:
    if not result.passed:
        yield from (paragraph.text for paragraph in culprits(result.report))
    yield from borderline_doubts(result.report)
    yield from result.notes
    if result.updated:
        yield f"Wrote the baseline {result.updated}."
    if check := result.check:
        yield from _changed_questions(check.added, "added")
        yield from _changed_questions(check.removed, "removed")
        if check.questions_needed and result.passed:
            yield (
                "Some answers vary between tries, so the gate may miss a drop of 5 percentage points. "
                f"To detect it, you need about {check.questions_needed:,} questions."
            )


def _verdict(test: MetricTest, target: Responses | None) -> Words:
    if test.failed:
        return Words("✗ significantly worse" if test.is_clearly_worse else "✗ lost questions", "bad", target)
    if test.got_worse and test.before != test.after:
        return Words("✓ not clearly worse", "muted", target)
    return Words("✓", "good", target)


def _tests_table(check: BaselineCheck) -> Table:
    rows: list[list[Cell]] = []
    for test in check.tests:
        values = (value_text(value, test.is_rate) for value in (test.before, test.after))
        worse = Selection(result_ids=tuple(change.question.result_ids[0] for change in test.got_worse))
        target = Responses(worse, f"questions with worse {metric_title(test.metric)}") if test.got_worse else None
        rows.append(
            [
                Name(test.where),
                metric_title(test.metric),
                *values,
                f"{test.n:,}",
                *("–" if test.is_clearly_worse else str(n) for n in (test.lost, test.gained, test.erratic)),
                f"{test.p:.2g}",
                _verdict(test, target),
            ]
        )
    return Table(
        ["", "metric", "baseline", "now", "n", "lost", "gained", "erratic", "p", ""], rows, numeric=range(2, 9)
    )


def _worse_samples(result: GateResult) -> list[tuple[str, str, str]]:
    """Return each worse question, the metrics that dropped, and its response. Failed tests come first."""
    falls = defaultdict(list)
    for test in sorted(result.check.tests if result.check else (), key=lambda test: not test.failed):
        for change in test.got_worse:
            falls[change.question.result_ids[0]].append(metric_title(test.metric))
    shown = [result.examples[result_id] for result_id in falls if result_id in result.examples]
    return [
        (
            one_line(example.sample.question, 100),
            ", ".join(falls[example.id]),
            one_line(split_reasoning(example.attempt.response.raw)[0], 120),
        )
        for example in shown
    ]


def gate_blocks(results: Sequence[GateResult]) -> Iterator[Block]:
    for result in results:
        yield Heading(f"{result.name}: {'✓ passed' if result.passed else '✗ failed'}")
        yield from (Paragraph(reason, "bad") for reason in reasons(result))
        yield from (Paragraph(note, "warning") for note in notes(result))
        if result.check and result.check.tests:
            yield _tests_table(result.check)
            yield Paragraph(_LEGEND, "muted")
        targets: list[list[Cell]] = [
            [
                Name(_target_name(line)),
                against_target(line),
                target_verdict(line),
            ]
            for line in result.report.targets
        ]
        if result.required and not result.required_but_wrong:
            yield Paragraph(f"✓ Every question that must pass was right ({len(result.required):,}).", "good")
        if targets:
            yield Table(["target", "", ""], targets)
        if worse := _worse_samples(result)[:_MOST_LISTED]:
            yield Table(["question", "worse on", "response"], worse, "Questions that got worse")


def gate_data(results: Sequence[GateResult]) -> dict[str, Any]:
    experiments = [
        {
            "name": result.name,
            "run": result.report.run.id,
            "passed": result.passed,
            "reasons": reasons(result),
            "notes": list(notes(result)),
            "metrics": [
                fields_of(test, "where metric n before after lost gained erratic p failed")
                for test in (result.check.tests if result.check else ())
            ],
            "targets": [fields_of(line, "metric mean target met missing") for line in result.report.targets],
            "worse": [
                dict(zip(("question", "metrics", "response"), row, strict=True)) for row in _worse_samples(result)
            ],
        }
        for result in results
    ]
    return {"passed": all(result.passed for result in results), "experiments": experiments}


def _failure_text(test: MetricTest) -> str:
    questions = [f'"{one_line(change.question.row.question, 80)}"' for change in test.got_worse]
    return f"{_change(test)}. These questions got worse: {listed_briefly(questions, _MOST_LISTED)}."


def junit_xml(results: Sequence[GateResult]) -> str:
    """Return JUnit XML with a suite for each experiment, and a test case for its requests, each metric and target."""
    root = ElementTree.Element("testsuites")
    for result in results:
        cases = [("the run can be checked in full", " ".join(result.faults))]
        for test in result.check.tests if result.check else ():
            cases.append((f"{test.metric} no worse ({test.where})", _failure_text(test) if test.failed else ""))
        cases += [(_target_name(line), "" if line.met else against_target(line)) for line in result.report.targets]
        if result.required:
            cases.append(("every question that must pass", " ".join(map(_not_passed, result.required_but_wrong))))
        failures = sum(bool(failure) for _, failure in cases)
        name = visible(result.name)
        suite = ElementTree.SubElement(root, "testsuite", name=name, tests=str(len(cases)), failures=str(failures))
        for title, failure in cases:
            case = ElementTree.SubElement(suite, "testcase", classname=name, name=visible(title))
            if failure:
                ElementTree.SubElement(case, "failure", message=visible(failure)).text = visible(failure)
    ElementTree.indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{ElementTree.tostring(root, encoding="unicode")}\n'
