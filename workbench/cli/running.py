"""The commands that send requests: `run`, `paper`, `ab` and `resume`."""

from dataclasses import asdict, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.cli import options
from workbench.cli.optimizing import search
from workbench.cli.options import ListCommand, examples, open_store
from workbench.cli.output import reserve_stdout, say, say_estimate, show, show_json, show_report
from workbench.cli.reporting import print_comparison, print_report
from workbench.options import run_options

if TYPE_CHECKING:
    from workbench.config import Config
    from workbench.engine.execution.run import Execution
    from workbench.engine.planning.plan import Plan
    from workbench.store.database import Store

_OUTPUT_OPTIONS = ("format", "output", "scoring", "metrics", "fail_if_worse")
_EVERY_OPTION = [name for name in run_options() if name not in ("paper", "stress", "budget")]
_PAPER_OPTIONS = (
    "models",
    "tasks",
    "judge",
    "limit",
    "prompts",
    "temperature",
    "max_tokens",
    "parameters",
    "concurrency",
    "max_cost",
    "fresh",
    "name",
)
_output_flags = options.stack(options.verbose, options.scoring, options.report_format, options.output, options.database)


def _dry_run(store: "Store", plan: "Plan", config: "Config", format: str) -> None:
    from workbench.engine.planning.estimate import estimate
    from workbench.engine.planning.estimate_blocks import estimate_blocks
    from workbench.reports.blocks import Block, Heading, Paragraph
    from workbench.suites import condition_title
    from workbench.suites.prompts import transcript

    estimates = estimate(store, plan, config)
    first = next(plan.questions())
    if format == "json":
        show_json({"estimates": [asdict(one) for one in estimates], "messages": first.messages})
        return
    blocks: list[Block] = [Heading("Dry run: nothing was sent"), *estimate_blocks(estimates, plan)]
    for prompt, messages in zip(plan.prompts, first.messages, strict=True):
        blocks.append(Heading(f"Prompt {prompt.name} on sample {first.sample.id}, {condition_title(first.condition)}"))
        blocks.append(Paragraph(transcript(messages)))
    show(*blocks)


def execute(execution: "Execution", suggest_resume: bool = True) -> int:
    """Execute a run, then its judge and rubrics, and return the exit status so far."""
    from workbench.cli.progress import drive

    drive(execution.dispatcher, execution.run)
    dispatchers = [execution.dispatcher]
    for follow_up in execution.follow_ups():
        drive(follow_up.dispatcher, follow_up.run)
        say(follow_up.summary())
        dispatchers.append(follow_up.dispatcher)
        if follow_up.dispatcher.cancelled:
            break
    unfinished = [one for one in dispatchers if one.progress.answered < one.progress.total]
    if unfinished and suggest_resume:
        say(f"Run `rgb-workbench resume {execution.run_id}` to send the remaining requests.")
    return 130 if any(one.cancelled for one in unfinished) else int(bool(unfinished))


def _finish(
    store: "Store",
    execution: "Execution",
    format: str,
    output: Path | None,
    scoring: str,
    metrics: tuple[str, ...] = (),
    fail_if_worse: bool = False,
) -> int:
    from workbench.analysis.sides import Sides
    from workbench.store.runs import get_run

    run_id = execution.run_id
    if (status := execute(execution)) == 130:
        return status
    run = get_run(store, run_id)
    if run.spec.paper:
        from workbench.analysis.board import build_board

        show_report(store, build_board(store, [run_id], scoring), format, output)
        return status
    if run.kind == "ab":
        return print_comparison(store, Sides((run_id,)), format, output, scoring, metrics, fail_if_worse) or status
    return print_report(store, run_id, format, output, scoring) or status


def _start(kind: str, dry_run: bool, verbose: bool, **settings: Any) -> int:
    from workbench.analysis.comparison import check_metrics
    from workbench.cli.progress import say_above
    from workbench.config import load_config
    from workbench.engine.planning.estimate import estimate
    from workbench.engine.start import prepare, start
    from workbench.records import RunSpec
    from workbench.suites import task_of

    output_options = {name: settings.pop(name) for name in _OUTPUT_OPTIONS if name in settings}
    spec = RunSpec(()).changed(**settings)
    reserve_stdout()
    config = load_config()
    reader = open_store(write=False)
    plan = prepare(reader, spec, config, need_keys=not dry_run)
    check_metrics(output_options.get("metrics", ()), list(map(task_of, plan.conditions)), plan.spec.scorers)
    for message in plan.notes:
        say(message)
    if dry_run:
        _dry_run(reader, plan, config, output_options["format"])
        return 0
    if plan.spec.paper:
        say_estimate(estimate(reader, plan, config), plan)
    reader.close()
    store = open_store(verify=False)
    execution = start(store, plan, config, say_above, kind, verbose=verbose)
    return _finish(store, execution, **output_options)


@click.command(
    cls=ListCommand,
    epilog=examples(
        "run -m local:granite-350m --task noise --noise 0,0.8 --limit 4",
        "run -m groq:openai/gpt-oss-20b -m anthropic:claude-haiku-5-5 --data en --dry-run",
        "run -m python:app:answer --data test_cases.json --repeats 3 --target accuracy=90",
    ),
)
@options.stack(options.run_flags(*_EVERY_OPTION, required=["models"]), options.dry_run, _output_flags)
def run(**settings: Any) -> int:
    """Run models on a dataset and print the report.

    Stored responses are reused, so running a command again pays only for what is missing.
    """
    return _start("run", **settings)


@click.command(
    cls=ListCommand, epilog=examples("ab -m local:granite-350m --prompt default --prompt cautious --until-decided")
)
@options.run_flags(*_EVERY_OPTION, required=["models", "prompts"])
@options.stack(options.metric, options.fail_if_worse, options.dry_run, _output_flags)
def ab(**settings: Any) -> int:
    """Check whether prompt B really beats prompt A. Give --prompt twice: first A, then B."""
    if len(settings["prompts"]) != 2:
        raise click.UsageError("Give --prompt twice: first A, then B.")
    if settings["targets"]:
        raise click.UsageError("--target is for `run` and `report`.")
    return _start("ab", **settings)


@click.command(
    cls=ListCommand,
    epilog=examples(
        "paper -m groq:openai/gpt-oss-20b --judge groq:openai/gpt-oss-120b --dry-run",
        "paper -m groq:openai/gpt-oss-20b --data zh --limit 50 --format latex -o tables.tex",
    ),
)
@options.run_flags(*_PAPER_OPTIONS, required=["models"])
@click.option("--data", metavar="NAME|FILE", default="en", help="A dataset's name, or a file. Default: en.")
@options.stack(options.origin, options.dry_run, _output_flags)
def paper(data: str, origin: str | None, **settings: Any) -> int:
    """Run every column of the RGB paper's tables, and print them.

    The official data is downloaded if it is needed. Without --judge, the columns that need a judge (Rej* and ED*)
    stay blank.
    """
    from workbench.cli.data import fetch_with_progress
    from workbench.datasets.loading import download_needed

    if group := download_needed(data):
        fetch_with_progress((group,), origin)
    return _start("run", data=data, paper=True, **settings)


@click.command(
    cls=ListCommand,
    epilog=examples(
        "stress -m local:granite-350m --limit 10",
        "stress -m app:shop --data questions.csv --perturb typos,injection",
        "stress -m groq:openai/gpt-oss-20b --writer groq:openai/gpt-oss-120b --dry-run",
    ),
)
@options.run_flags(
    *(name for name in _EVERY_OPTION if name not in ("perturb", "unseen", "until_decided")), required=["models"]
)
@click.option(
    "--perturb", multiple=True, metavar="NAMES", help="The tests to run, as in typos,injection. Default: all."
)
@options.stack(options.dry_run, _output_flags)
def stress(**settings: Any) -> int:
    """Show how a model or an application breaks.

    Each question is asked clean, and again with typos, paraphrased, or with documents that are reformatted, lack the
    answer, conflict, are outdated or contain an instruction. The scorecard gives the paired change for each test.
    """
    return _start("run", stress=True, **settings)


@click.command(epilog=examples("resume", "resume 3 --max-cost 2"))
@options.run_argument
@options.stack(options.run_flags("concurrency", "max_cost"), _output_flags)
def resume(
    run_id: int | None, concurrency: str | None, max_cost: str | None, verbose: bool, **output_options: Any
) -> int:
    """Send a run's pending requests, and retry the failed ones."""
    from workbench.cli.progress import say_above
    from workbench.config import load_config
    from workbench.engine import start
    from workbench.store.runs import get_run

    reserve_stdout()
    store = open_store()
    run = get_run(store, run_id)
    if run.kind == "optimize":
        spec = replace(run.spec, max_cost=None).changed(
            max_cost=max_cost, concurrency=concurrency or run.spec.concurrency
        )
        return search(store, spec, False, output_options["format"], output_options["output"], run.id)
    changes = {"concurrency": concurrency, "max_cost": max_cost}
    return _finish(store, start.resume(store, run_id, load_config(), say_above, verbose, **changes), **output_options)


COMMANDS = (run, stress, paper, ab, resume)
