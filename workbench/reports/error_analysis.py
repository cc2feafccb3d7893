"""The sections of a run's report that explain its failures: causes, sources, categories and what to read."""

from collections.abc import Iterator, Mapping, Sequence
from typing import Any

from workbench.analysis.causes import CAUSES, conclusion
from workbench.analysis.report import Report
from workbench.records import Arm, Result
from workbench.reports.blocks import Block, Cell, Heading, Name, Paragraph, Table, Words
from workbench.reports.run_details import arm_names, responses_in
from workbench.scoring.matching.reasoning import split_reasoning
from workbench.text import listed, one_line, plural, points


def _counts(report: Report, ids_by_arm: Mapping[Arm, Sequence[int]], title: str) -> list[Cell]:
    cells: list[Cell] = []
    for arm, name in arm_names(report).items():
        ids = ids_by_arm.get(arm, ())
        cells.append(Words(f"{len(ids):,}", "strong", responses_in(report, ids, f"{name} · {title}")) if ids else "0")
    return cells


def _by_model(report: Report, heading: str, rows: Sequence[Sequence[Cell]], title: str = "") -> Table:
    names = list(map(Name, arm_names(report).values()))
    return Table([heading, *names], rows, title, range(1, len(names) + 1))


def remedies(report: Report) -> Iterator[dict[str, Any]]:
    """Yield, for each model and remedy, how many of the examined failures the experiments cured with it."""
    for arm, by_cause in report.causes.found.items():
        for cause, words in CAUSES.items():
            if words.remedy and by_cause.get(cause):
                examined = sum(map(len, by_cause.values()))
                counts = {"recovered": len(by_cause[cause]), "examined": examined}
                yield {
                    "model": arm.model,
                    "prompt": arm.prompt,
                    "cause": cause,
                    "remedy": words.remedy,
                    **counts,
                    "settings": arm.settings,
                }


def _remedy_table(report: Report) -> Iterator[Table]:
    found = report.causes.found
    rows = []
    for cause, words in CAUSES.items():
        if words.remedy and any(by_cause.get(cause) for by_cause in found.values()):
            shares = []
            for arm in arm_names(report):
                cured = len(found.get(arm, {}).get(cause, ()))
                examined = sum(map(len, found.get(arm, {}).values()))
                shares.append(f"{cured:,} of {examined:,} ({points(cured / examined)}%)" if cured else "–")
            rows.append([words.remedy, *shares])
    if rows:
        yield _by_model(report, "remedy", rows, "Failures that each remedy was shown to recover")


def coverage_notes(report: Report) -> Iterator[str]:
    causes = report.causes
    if unexamined := causes.failures.total() - len(causes.examined_ids):
        command = f"`rgb-workbench why {report.run.id}`"
        yield f"The cause of {plural(unexamined, 'failure')} has not been tested. {command} does that."
    if causes.left_out:
        counts = [f"{count:,} under {name}" for name, count in causes.left_out.items()]
        yield f"The search for causes leaves out the failures of other tasks: {listed(counts)}."


def causes(report: Report, always: bool = False) -> Iterator[Block]:
    """Yield the section on the measured causes. Unless `always` is set, it is left out if none has been tested."""
    found = report.causes.found
    if not (found or always):
        return
    yield Heading("Causes")
    rows = []
    for cause, words in CAUSES.items():
        ids_by_arm = {arm: by_cause.get(cause, ()) for arm, by_cause in found.items()}
        if any(ids_by_arm.values()):
            rows.append([f"{cause}: {words.about}", *_counts(report, ids_by_arm, cause)])
    if rows:
        yield _by_model(report, "cause", rows, "Failures by cause, found by asking again")
    elif not report.causes.failures:
        yield Paragraph("There is no failure to explain.")
    if tables := list(_remedy_table(report)):
        yield from tables
        limits = (
            "The experiments stop at the first change that fixes a failure, so a later remedy may fix more. "
            "What a remedy does to right answers was not measured."
        )
        yield Paragraph(limits, "muted")
    yield from (Paragraph(note, "muted") for note in coverage_notes(report))


def finding_data(result: Result) -> dict[str, Any]:
    assert result.finding
    number = result.finding.document
    return {
        "model": result.cell.arm.model,
        "question": result.sample.question,
        "cause": result.finding.cause,
        "document": result.documents[number - 1].text if number else None,
        "document_number": number,
        "conclusion": conclusion(result),
        "sample_id": result.sample.id,
        "prompt": result.cell.arm.prompt,
        "task": result.cell.condition.task,
        "noise": result.cell.condition.noise,
        "repeat": result.repeat,
        "experiments": [
            {"change": one.change, "response": one.response, "right": one.is_right} for one in result.finding.trials
        ],
    }


def wrong_sources(report: Report) -> Iterator[Block]:
    traced = report.wrong_sources
    if not (traced and traced.sources):
        return
    yield Heading("Sources")
    rows: list[list[Cell]] = [
        [
            one.name,
            Words(f"{len(one.result_ids):,}", "strong", responses_in(report, one.result_ids, one.name)),
            Words(one.example, "muted"),
        ]
        for one in traced.sources
    ]
    title = f"Documents that the {plural(traced.examined, 'wrong answer')} draw on"
    note = "An answer is traced to the retrieved documents that have its names and numbers. That is a hint, not a test."
    yield Table(["document", "answers", "example"], rows, title, (1,), note=note)


def annotations(report: Report) -> Iterator[Block]:
    if not (report.categories or report.noted):
        return
    yield Heading("Categories")
    ranked = sorted(report.categories.items(), key=lambda item: -sum(map(len, item[1].values())))
    rows = [[name, *_counts(report, ids_by_arm, name)] for name, ids_by_arm in ranked]
    if report.noted:
        rows.append([Words("(with a note)", "muted"), *_counts(report, report.noted, "notes")])
    yield _by_model(report, "category", rows, "Responses in your categories")


def worth_reading(report: Report) -> Iterator[Block]:
    if not (report.reading_list and report.reading_list.items):
        return
    yield Heading("To read")
    rows: list[list[Cell]] = []
    for result, reasons, _ in report.reading_list.items:
        question = Words(
            one_line(result.sample.question, 80), "", responses_in(report, [result.id], f"sample {result.sample.id}")
        )
        answer = split_reasoning(result.attempt.response.raw)[0]
        rows.append([question, Words(one_line(answer, 120), "muted"), Words("; ".join(reasons), "warning")])
    note = "These are offline hints, not verdicts."
    if unchecked := report.reading_list.unchecked:
        note += f" The names and numbers of the first {plural(unchecked, 'response')} were not checked."
    yield Table(["question", "response", "reason"], rows, "The responses most worth reading", note=note)


def error_analysis_data(report: Report) -> dict[str, Any]:
    def counted(ids_by_arm: Mapping[Arm, Sequence[int]], **about: str) -> list[dict[str, Any]]:
        return [
            {"model": arm.model, "prompt": arm.prompt, **about, "count": len(ids), "settings": arm.settings}
            for arm, ids in ids_by_arm.items()
        ]

    found = report.causes.found
    return {
        "cause_counts": [
            row for arm in found for cause, ids in found[arm].items() for row in counted({arm: ids}, cause=cause)
        ],
        "remedies": list(remedies(report)),
        "categories": [row for name, ids in report.categories.items() for row in counted(ids, category=name)],
        "noted": counted(report.noted),
        "wrong_sources": [
            {"document": one.name, "count": len(one.result_ids), "example": one.example}
            for one in (report.wrong_sources.sources if report.wrong_sources else ())
        ],
        "worth_reading": [
            {
                "sample_id": result.sample.id,
                "question": result.sample.question,
                "response": split_reasoning(result.attempt.response.raw)[0][:500],
                "reasons": reasons,
                "support_doubt": doubt,
            }
            for result, reasons, doubt in (report.reading_list.items if report.reading_list else ())
        ],
    }


def why_data(report: Report, examined: Sequence[Result]) -> dict[str, Any]:
    """Return what `why --format json` prints. `examined` are the failures that have a cause."""
    summary = error_analysis_data(report)
    return {
        "run": report.run.id,
        "causes": list(map(finding_data, examined)),
        "cause_counts": summary["cause_counts"],
        "remedies": summary["remedies"],
        "unexamined": report.causes.failures.total() - len(examined),
        "left_out": dict(report.causes.left_out),
        "notes": list(coverage_notes(report)),
    }
