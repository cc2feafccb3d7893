"""The `init` and `gate` commands."""

from contextlib import closing
from pathlib import Path

import click

from workbench.cli import options
from workbench.cli.options import examples, open_store
from workbench.cli.output import reserve_stdout, say, show, show_json, write


@click.command(epilog=examples("init", "init 3"))
@options.stack(options.run_argument, options.database)
def init(run_id: int | None) -> None:
    """Create the project file rgb-workbench.toml from a run.

    The run's data is copied into the project, and the run becomes the baseline.
    """
    from workbench.config import load_config
    from workbench.engine.project import write_project

    say(write_project(open_store(write=False), run_id, load_config()))


@click.command(epilog=examples("gate", "gate nightly --format md --junit gate.xml", "gate --update-baseline"))
@click.argument("names", nargs=-1, metavar="[NAME]...")
@click.option("--update-baseline", is_flag=True, help="Make this run the baseline, if it meets its targets.")
@click.option("--junit", type=options.FILE, callback=options.writable, help="Also write JUnit XML to this file.")
@click.option("--format", type=click.Choice(["table", "md", "json"]), default="table", show_default=True)
@options.stack(options.output, options.database)
def gate(names: tuple[str, ...], update_baseline: bool, junit: Path | None, format: str, output: Path | None) -> int:
    """Run the project's experiments, and check the results.

    The exit status is 1 if a target is missed, or if any metric is worse than the baseline.
    """
    from workbench.cli.progress import say_above
    from workbench.cli.running import execute
    from workbench.config import load_config
    from workbench.engine.gate import plan_gates
    from workbench.reports.gate import gate_blocks, gate_data, junit_xml, reasons
    from workbench.reports.markdown import to_markdown
    from workbench.reports.names import ModelNames

    reserve_stdout()
    config = load_config()
    store = open_store()
    gates = plan_gates(store, names, config, update_baseline)
    for one in gates:
        for warning in one.plan.warnings:
            say(warning)
        with closing(one.executions(store, say_above)) as executions:
            if any(execute(execution, suggest_resume=False) == 130 for execution in executions):
                return 130
    results = [one.result for one in gates]
    if junit:
        write([junit_xml(results)], junit)
    if format == "json":
        show_json(gate_data(results), output)
    elif format == "md":
        write([to_markdown(gate_blocks(results), ModelNames())], output)
    else:
        show(*gate_blocks(results), path=output)
    if format != "table" or output:  # the log must show why the gate failed, even if the summary goes elsewhere
        for result in results:
            for reason in reasons(result):
                say(f"{result.name}: {reason}")
    return int(not all(result.passed for result in results))


COMMANDS = (init, gate)
