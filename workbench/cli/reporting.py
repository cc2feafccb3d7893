"""`runs`, `report` and `compare`."""

from collections.abc import Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import click

from workbench.cli import options
from workbench.cli.options import examples, open_store
from workbench.cli.output import say, show, show_json, show_report

if TYPE_CHECKING:
    from workbench.store.database import Store


def print_run(
    store: "Store",
    run_id: int | None,
    format: str,
    output: Path | None,
    scoring: str,
    targets: Sequence[str] | None = None,
) -> int:
    """Print a run's report and return the exit status. Without `targets`, an A/B run prints its comparison."""
    from workbench.analysis.comparison import compare_prompts
    from workbench.analysis.report import build_report
    from workbench.config import load_config
    from workbench.store.runs import get_run

    run = get_run(store, run_id)
    if run.kind == "ab" and targets is None:
        show_report(compare_prompts(store, run.id, scoring), format, output)
        return int(run.answered < run.total)
    report = build_report(store, run.id, load_config().phrases, targets or (), scoring)
    show_report(report, format, output)
    for line in report.missed:
        unknown = " (the figure is unknown)" if line.mean is None else ""
        say(f"Missed the {line.metric} target{unknown}: {line.cell.model}, {line.cell.condition}.")
    return int(bool(run.answered < run.total or report.missed))


@click.command(epilog=examples("runs", "runs --format json"))
@options.stack(options.listing_format, options.database)
def runs(format: str) -> None:
    """List the runs, newest first."""
    from workbench.reports.listing import runs_json, runs_table
    from workbench.store.runs import list_runs

    found = list_runs(open_store(write=False))
    if format == "json":
        show_json(runs_json(found))
    elif found:
        show(runs_table(found))
    else:
        say("No runs yet. Start one with `rgb-workbench run -m local:smollm2-360m --limit 2`.")


@click.command(
    epilog=examples("report", "report 3 --format html -o report.html", "report --target accuracy=90 --target latency=2")
)
@options.run_argument
@options.stack(options.targets, options.scoring, options.report_format, options.output, options.database)
def report(run_id: int | None, targets: tuple[str, ...], scoring: str, format: str, output: Path | None) -> int:
    """Print a run's report: metrics, baseline and analysis."""
    return print_run(open_store(write=False), run_id, format, output, scoring, targets)


@click.command(epilog=examples("compare 3 4", "compare 5 --format md"))
@click.argument("first", metavar="RUN", type=options.RUN_ID)
@click.argument("second", metavar="[RUN]", type=options.RUN_ID, required=False)
@options.stack(options.scoring, options.report_format, options.output, options.database)
def compare(first: int, second: int | None, scoring: str, format: str, output: Path | None) -> None:
    """Pair two runs, or the two prompts of one A/B run."""
    from workbench.analysis.comparison import compare_prompts, compare_runs

    store = open_store(write=False)
    found = compare_prompts(store, first, scoring) if second is None else compare_runs(store, first, second, scoring)
    show_report(found, format, output)


COMMANDS = (runs, report, compare)
