"""The `why` command."""

from dataclasses import asdict
from pathlib import Path

import click

from workbench.cli import options
from workbench.cli.options import examples, open_store
from workbench.cli.output import reserve_stdout, say, say_estimate, show, show_json

_MOST_LISTED = 20


@click.command(epilog=examples("why --dry-run", "why 3 --limit 20", "why --format json"))
@options.run_argument
@click.option("--limit", metavar="N", help="Examine only this many failures, with the models in turn. Default: all.")
@options.stack(
    options.run_flags("concurrency", "max_cost"),
    options.dry_run,
    options.listing_format,
    options.output,
    options.database,
)
def why(run_id: int | None, dry_run: bool, format: str, output: Path | None, **settings: str | None) -> int:
    """Find the causes of a run's failures, by asking again with one thing changed.

    The requests never count in the run's own figures. Run the command again to continue after a stop.
    """
    from workbench.analysis.causes import conclusion
    from workbench.analysis.report import build_report
    from workbench.cli.progress import drive, say_above
    from workbench.config import load_config
    from workbench.engine.execution.why import CauseFinding, failures_of_run
    from workbench.engine.planning.estimate_blocks import estimate_blocks
    from workbench.records import RunSpec
    from workbench.reports.blocks import Cell, Heading, Name, Table
    from workbench.reports.error_analysis import causes, why_data
    from workbench.store.results import results_of
    from workbench.store.runs import get_run
    from workbench.suites import condition_title
    from workbench.text import one_line

    spec = RunSpec(()).changed(**settings)
    reserve_stdout()
    config = load_config()
    store = open_store(write=not dry_run)
    run = get_run(store, run_id)
    finding = CauseFinding(store, failures_of_run(store, run.id, spec.limit), spec, config, say_above)
    estimates = finding.estimate()
    if dry_run and format == "json":
        show_json({"estimates": list(map(asdict, estimates)), "failures": finding.unexplained}, output)
        return 0
    if dry_run:
        show(Heading("Dry run: nothing was sent"), *estimate_blocks(estimates), store=store, path=output)
        return 0
    if estimates:
        say_estimate(estimates)
    drive(finding.dispatcher, finding.run)
    if finding.unexplained:
        reason = ", because --max-cost was reached" * finding.dispatcher.capped
        say(f"Some experiments are unfinished{reason}. Run `rgb-workbench why {run.id}` again to continue.")

    report = build_report(store, run.id, config.phrases)
    examined = list(results_of(store, report.causes.examined_ids))
    if format == "json":
        show_json(why_data(report, examined), output)
    else:
        rows: list[list[Cell]] = [
            [
                Name(one.cell.arm.model),
                condition_title(one.cell.condition),
                one_line(one.sample.question, 70),
                conclusion(one),
            ]
            for one in examined[:_MOST_LISTED]
        ]
        title = f"The first {_MOST_LISTED} failures" if len(examined) > _MOST_LISTED else "Each failure"
        listing = [Table(["model", "condition", "question", "finding"], rows, title)] if rows else []
        show(*causes(report, always=True), *listing, store=store, path=output)
    return 130 if finding.dispatcher.cancelled else int(bool(finding.unexplained))


COMMANDS = (why,)
