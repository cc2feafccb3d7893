"""`run`, `ab` and `resume`: the commands that send requests."""

from contextlib import suppress
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.axes import read_parameters, read_sweeps
from workbench.cli import options
from workbench.cli.options import ListCommand, examples, open_store
from workbench.cli.output import reserve_stdout, say, show, show_json
from workbench.cli.reporting import print_comparison, print_report
from workbench.errors import WorkbenchError

if TYPE_CHECKING:
    from workbench.config import Config
    from workbench.engine.planning.plan import Plan
    from workbench.store.database import Store

_OF_THE_OUTPUT = ("verbose", "format", "output", "scoring", "metrics", "fail_if_worse")
_run_options = options.stack(
    click.option(
        "-m",
        "--model",
        "models",
        multiple=True,
        required=True,
        metavar="MODEL",
        help="provider:id, or a name from the config file; repeatable.",
    ),
    click.option("--data", default="starter", show_default=True, metavar="NAME|FILE"),
    options.reading,
    options.tasks("noise, rejection, integration, counterfactual, ifeval or cases. Default: all that the data serves."),
    click.option(
        "--noise", multiple=True, callback=options.rates, metavar="RATES", help="As in 0,0.4. Default: the paper's."
    ),
    options.axes(),
    click.option("--vary", multiple=True, metavar="NAME=A,B", help="Sweep passages, position, seed or any parameter."),
    click.option("--limit", type=int, help="Samples per condition."),
    click.option("--repeats", type=int, default=1, help="Independent requests per sample."),
    click.option("--pause", type=float, metavar="SECONDS", help="Wait so long between repeats."),
    click.option("--judge", metavar="MODEL", help="Have this model judge the responses afterwards."),
    click.option("--name", default="", help="A name for the run."),
    options.verbose,
    options.concurrency,
    options.max_cost,
    click.option("--fresh", is_flag=True, help="Ask anew instead of reusing stored responses."),
    click.option("--dry-run", is_flag=True, help="Send nothing; show the requests, a prompt and the estimated cost."),
    options.targets,
    options.scoring,
    options.report_format,
    options.output,
    options.database,
)


def _dry_run(store: "Store", plan: "Plan", config: "Config", format: str) -> None:
    from workbench.engine.planning.estimate import estimate
    from workbench.reports.blocks import Block, Heading, Paragraph, Table
    from workbench.suites import condition_title
    from workbench.suites.prompts import transcript
    from workbench.text import dollars

    estimates, first = estimate(store, plan, config), next(plan.questions())
    if format == "json":
        show_json({"estimates": [asdict(one) for one in estimates], "messages": first.messages})
        return
    rows = [
        [e.model, *(f"{n:,}" for n in (e.needed, e.reused, e.input_tokens, e.output_tokens)), dollars(e.cost)]
        for e in estimates
    ]
    columns = ["model", "requests needed", "reused", "input tokens", "output tokens", "cost"]
    blocks: list[Block] = [
        Table(columns, rows, "Dry run: nothing was sent. Tokens and cost are estimates.", range(1, 6))
    ]
    for prompt, messages in zip(plan.prompts, first.messages, strict=True):
        blocks.append(Heading(f"Prompt {prompt.name} on sample {first.sample.id}, {condition_title(first.condition)}"))
        blocks.append(Paragraph(transcript(messages)))
    show(*blocks)


def _execute(store: "Store", run_id: int, config: "Config", verbose: bool) -> int:
    """Returns the exit status so far."""
    from workbench.cli.progress import drive, say_above
    from workbench.engine.execution.run import Execution

    execution = Execution(store, run_id, config, say_above, verbose)
    drive(execution.dispatcher, execution.run)
    dispatchers = [execution.dispatcher]
    if judging := execution.follow_up():
        drive(judging.dispatcher, judging.run)
        say(judging.summary())
        dispatchers.append(judging.dispatcher)
    unfinished = [one for one in dispatchers if one.progress.answered < one.progress.total]
    if unfinished:
        say(f"`rgb-workbench resume {run_id}` makes the requests that are left.")
    return 130 if any(one.cancelled for one in unfinished) else int(bool(unfinished))


def _finish(
    store: "Store",
    run_id: int,
    config: "Config",
    verbose: bool,
    format: str,
    output: Path | None,
    scoring: str,
    metrics: tuple[str, ...] = (),
    fail_if_worse: bool = False,
) -> int:
    from workbench.analysis.sides import Sides
    from workbench.store.runs import get_run

    if (status := _execute(store, run_id, config, verbose)) == 130:
        return status
    if get_run(store, run_id).kind == "ab":
        return print_comparison(store, Sides((run_id,)), format, output, scoring, metrics, fail_if_worse) or status
    return print_report(store, run_id, format, output, scoring) or status


def _start(kind: str, dry_run: bool, parameters: tuple[str, ...], vary: tuple[str, ...], **settings: Any) -> int:
    from workbench.analysis.comparison import check_metrics
    from workbench.config import load_config
    from workbench.engine.planning.applications import fitted_to_applications
    from workbench.engine.planning.plan import check_models, make_plan, write_plan
    from workbench.records import RunSpec

    reserve_stdout()
    settings["reading"] = options.read_options(settings).as_data()
    shown = {name: settings.pop(name) for name in _OF_THE_OUTPUT if name in settings}
    config, spec = (
        load_config(),
        RunSpec(()).changed(parameters=read_parameters(parameters), vary=read_sweeps(vary), **settings),
    )
    reader = open_store(write=False)
    plan = make_plan(reader, spec, config)
    check_metrics(shown.get("metrics", ()), [condition.task for condition in plan.conditions])
    for note in plan.notes:
        say(note)
    if not dry_run:
        check_models(plan.spec, config)
    with suppress(*([WorkbenchError] if dry_run else [])):  # a dry run needs no key
        plan, warning = fitted_to_applications(plan, config)
        if warning:
            say(warning)
    if dry_run:
        _dry_run(reader, plan, config, shown["format"])
        return 0
    reader.close()
    store = open_store(verify=False)
    return _finish(store, write_plan(store, plan, kind=kind), config, **shown)


@click.command(
    cls=ListCommand,
    epilog=examples(
        "run -m local:smollm2-360m --task noise --noise 0,0.8 --limit 4",
        "run -m groq:openai/gpt-oss-20b -m anthropic:claude-haiku-5-5 --data en --dry-run",
        "run -m python:app:answer --data test_cases.json --repeats 3 --target accuracy=90",
    ),
)
@click.option(
    "--prompt", "prompts", multiple=True, default=["default"], metavar="NAME|FILE", help="Repeatable. Default: default."
)
@_run_options
def run(**settings: Any) -> int:
    """Run models on a dataset and print the report.

    Stored responses are reused, so running a command again pays only for what is missing.
    """
    return _start("run", **settings)


@click.command(
    cls=ListCommand, epilog=examples("ab -m local:smollm2-360m --prompt default --prompt cautious --until-decided")
)
@click.option("--prompt", "prompts", multiple=True, required=True, metavar="NAME|FILE", help="Twice: A, then B.")
@click.option("--until-decided", is_flag=True, help="Stop each comparison once an anytime-valid test has a winner.")
@options.stack(options.metric, options.fail_if_worse, _run_options)
def ab(**settings: Any) -> int:
    """Check whether prompt B really beats prompt A."""
    if len(settings["prompts"]) != 2:
        raise click.UsageError("Give --prompt twice: first A, then B.")
    if settings["targets"]:
        raise click.UsageError("--target is for `run` and `report`.")
    return _start("ab", **settings)


@click.command(epilog=examples("resume", "resume 3 --max-cost 2"))
@options.run_argument
@options.stack(
    options.concurrency,
    options.max_cost,
    options.verbose,
    options.scoring,
    options.report_format,
    options.output,
    options.database,
)
def resume(run_id: int | None, concurrency: int | None, max_cost: float | None, **shown: Any) -> int:
    """Finish a run: make its pending requests and retry the failed."""
    from workbench.config import load_config
    from workbench.engine.execution.run import reopen

    reserve_stdout()
    config, store = load_config(), open_store()
    return _finish(store, reopen(store, run_id, config, concurrency=concurrency, max_cost=max_cost), config, **shown)


COMMANDS = (run, ab, resume)
