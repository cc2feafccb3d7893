"""The `report`, `board` and `compare` commands."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.cli import options
from workbench.cli.options import examples, open_store
from workbench.cli.output import say, show_report

if TYPE_CHECKING:
    from workbench.analysis.sides import Sides
    from workbench.store.database import Store


def _use_same_rules(store: "Store", run_ids: Sequence[int]) -> None:
    from workbench.config import load_config
    from workbench.engine.grading.rescoring import bring_to_same_rules

    bring_to_same_rules(store, run_ids, load_config().phrases, say)


def print_report(
    store: "Store",
    run_id: int | None,
    format: str,
    output: Path | None,
    scoring: str,
    targets: Sequence[str] = (),
    by: str | None = None,
) -> int:
    """Print a run's report, and return the exit status."""
    from workbench.analysis.report import build_report
    from workbench.config import load_config
    from workbench.reports.findings import against_target, place_of
    from workbench.store.runs import get_run

    _use_same_rules(store, [get_run(store, run_id).id])
    report = build_report(store, run_id, load_config().phrases, targets, scoring, by)
    show_report(store, report, format, output)
    for line in report.missed:
        say(f"Missed the {line.metric} target: {place_of(line)}. It is {against_target(line)}.")
    return int(bool(report.run.answered < report.run.total or report.missed))


def print_comparison(
    store: "Store",
    sides: "Sides",
    format: str,
    output: Path | None,
    scoring: str,
    metrics: Sequence[str],
    fail_if_worse: bool,
) -> int:
    """Print a comparison, and return the exit status. With `fail_if_worse`, an incomplete comparison fails too."""
    from workbench.analysis.comparison import compare

    _use_same_rules(store, sides.runs)
    found = compare(store, sides, scoring, metrics, look_at_others=True)
    show_report(store, found, format, output)
    if not fail_if_worse:
        return 0
    for item in found.worse:
        say(f"B is worse: {item.model}, {item.task}, {item.metric}.")
    for item in found.also_worse:
        say(
            f"B is also worse: {item.model}, {item.task}, {item.metric}. "
            f"To fail on this too, add --metric {item.metric}."
        )
    if unfinished := found.incomplete or not all(item.n for item in found.items):
        say("Some requests failed, are pending or have no value for the metric, so B may be worse.")
    for gap in found.gaps:
        say(f"{gap} B may therefore be worse.")
    return int(bool(found.worse or unfinished or found.gaps))


@click.command(
    epilog=examples("report", "report 3 --format html -o report.html", "report --target accuracy=90 --target latency=2")
)
@options.run_argument
@options.stack(
    options.run_flags("targets"),
    options.by_tag,
    options.scoring,
    options.report_format,
    options.output,
    options.database,
)
def report(
    run_id: int | None, targets: tuple[str, ...] | None, by: str | None, scoring: str, format: str, output: Path | None
) -> int:
    """Print a run's report, with its metrics and error analysis."""
    return print_report(open_store(write=False), run_id, format, output, scoring, targets or (), by)


@click.command(epilog=examples("board", "board 3 4 --format latex -o board.tex"))
@click.argument("run_ids", metavar="[RUN]...", type=options.RUN_ID, nargs=-1)
@click.option("--published", is_flag=True, help="Use the RGB paper's columns, and add its published rows.")
@options.stack(options.by_tag, options.scoring, options.report_format, options.output, options.database)
def board(
    run_ids: tuple[int, ...], published: bool, by: str | None, scoring: str, format: str, output: Path | None
) -> None:
    """Print one table of all models, across runs and imports."""
    from workbench.analysis.board import build_board

    store = open_store(write=False)
    _use_same_rules(store, run_ids)
    show_report(store, build_board(store, run_ids, scoring, by, published or None), format, output)


@click.command(epilog=examples("compare 3 4 --fail-if-worse", "compare 5 --a passages=3 --b passages=20"))
@click.argument("first", metavar="[RUN", type=options.RUN_ID, required=False)
@click.argument("second", metavar="[RUN]]", type=options.RUN_ID, required=False)
@click.option(
    "--a",
    multiple=True,
    metavar="KEY=VALUE",
    help="Choose side A by model, prompt, noise or any other setting; repeatable.",
)
@click.option("--b", multiple=True, metavar="KEY=VALUE", help="Choose side B in the same way.")
@options.stack(
    options.metric, options.fail_if_worse, options.scoring, options.report_format, options.output, options.database
)
def compare(first: int | None, second: int | None, a: tuple[str, ...], b: tuple[str, ...], **rest: Any) -> int:
    """Compare two runs, or two models, prompts or settings."""
    from workbench.analysis.sides import Sides
    from workbench.store.runs import get_run

    store = open_store(write=False)
    run_ids = (get_run(store, first).id, *([second] if second else []))
    return print_comparison(store, Sides(run_ids, a, b), **rest)


COMMANDS = (report, board, compare)
