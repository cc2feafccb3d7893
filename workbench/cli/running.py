"""`run`, `ab` and `resume`: the commands that send requests."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.cli import options
from workbench.cli.options import ListCommand, examples, open_store
from workbench.cli.output import reserve_stdout, say, show, show_json
from workbench.cli.reporting import print_run

if TYPE_CHECKING:
    from workbench.config import Config
    from workbench.engine.planning import Plan
    from workbench.store.database import Store

_run_options = options.stack(
    click.option(
        "-m", "--model", "models", multiple=True, required=True, metavar="MODEL", help="provider:id; repeatable."
    ),
    click.option("--data", default="starter", show_default=True, metavar="NAME|FILE"),
    options.tasks("noise, rejection, integration, counterfactual, ifeval or cases. Default: all that the data serves."),
    click.option(
        "--noise", multiple=True, callback=options.rates, metavar="RATES", help="As in 0,0.4. Default: the paper's."
    ),
    click.option("--passages", type=int, default=5, show_default=True, help="Documents per request; 0 is closed-book."),
    click.option("--correct", type=float, default=0.0, help="The share of true documents in counterfactual requests."),
    click.option("--seed", type=int, help="Shuffle each sample differently. Default: the reference's order."),
    click.option("--limit", type=int, help="Samples per condition."),
    click.option("--repeats", type=int, default=1, help="Independent requests per sample."),
    click.option("--temperature", type=float, help="Default: the model's own."),
    click.option(
        "--max-tokens",
        type=int,
        help="The output limit. Default: 1024, 4096 for ifeval, and more if reasoning needs it.",
    ),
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
    from workbench.engine.estimating import estimate
    from workbench.reports.blocks import Block, Heading, Paragraph, Table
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
        blocks.append(Heading(f"Prompt {prompt.name} on sample {first.sample.id}, {first.condition}"))
        blocks.append(Paragraph(transcript(messages)))
    show(*blocks)


def _execute(store: "Store", run_id: int, config: "Config", format: str, output: Path | None, scoring: str) -> int:
    from workbench.cli.progress import drive, say_above
    from workbench.engine.running import Execution

    execution = Execution(store, run_id, config, say_above)
    drive(execution.dispatcher, execution.run)
    progress = execution.dispatcher.progress
    if progress.answered < progress.total:
        say(f"`rgb-workbench resume {run_id}` makes the requests that are left.")
    if execution.dispatcher.cancelled and progress.answered < progress.total:
        return 130
    return print_run(store, run_id, format, output, scoring)


def _start(dry_run: bool, format: str, output: Path | None, scoring: str, **settings: Any) -> int:
    from workbench.config import load_config
    from workbench.engine.planning import check_models, make_plan, write_plan
    from workbench.records import RunSpec

    reserve_stdout()
    config, spec = load_config(), RunSpec(**settings)
    reader = open_store(write=False)
    plan = make_plan(reader, spec)
    for note in plan.dataset.notes:
        say(note)
    if dry_run:
        _dry_run(reader, plan, config, format)
        return 0
    check_models(plan.spec, config)
    reader.close()
    store = open_store(verify=False)
    return _execute(store, write_plan(store, plan), config, format, output, scoring)


@click.command(
    cls=ListCommand,
    epilog=examples(
        "run -m local:smollm2-360m --task noise --noise 0,0.8 --limit 4",
        "run -m groq:openai/gpt-oss-20b -m anthropic:claude-haiku-5-5 --data en --dry-run",
        "run -m python:app:answer --data test_cases.json --repeats 3 --target accuracy=90",
    ),
)
@click.option("--prompt", default="default", show_default=True, metavar="NAME|FILE")
@_run_options
def run(prompt: str, **settings: Any) -> int:
    """Run models on a dataset and print the report.

    Stored responses are reused, so running a command again pays only for what is missing.
    """
    return _start(prompts=(prompt,), **settings)


@click.command(
    cls=ListCommand, epilog=examples("ab -m local:smollm2-360m --prompt default --prompt cautious --until-decided")
)
@click.option("--prompt", "prompts", multiple=True, required=True, metavar="NAME|FILE", help="Twice: A, then B.")
@click.option("--until-decided", is_flag=True, help="Stop each comparison once an anytime-valid test has a winner.")
@_run_options
def ab(**settings: Any) -> int:
    """Check whether prompt B really beats prompt A."""
    if len(settings["prompts"]) != 2:
        raise click.UsageError("Give --prompt twice: first A, then B.")
    if settings["targets"]:
        raise click.UsageError("--target is for `run` and `report`.")
    return _start(**settings)


@click.command(epilog=examples("resume", "resume 3 --max-cost 2"))
@options.run_argument
@options.stack(
    options.concurrency, options.max_cost, options.scoring, options.report_format, options.output, options.database
)
def resume(run_id: int | None, format: str, output: Path | None, scoring: str, **changes: Any) -> int:
    """Finish a run: make its pending requests and retry the failed."""
    from workbench.config import load_config
    from workbench.engine.running import reopen

    reserve_stdout()
    config, store = load_config(), open_store()
    return _execute(store, reopen(store, run_id, config, **changes), config, format, output, scoring)


COMMANDS = (run, ab, resume)
