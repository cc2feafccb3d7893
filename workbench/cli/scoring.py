"""The `score`, `rescore` and `judge` commands."""

import shutil
import sys
import tempfile
from collections.abc import Callable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.cli import options
from workbench.cli.options import examples, open_store
from workbench.cli.output import reserve_stdout, say, say_estimate, show, show_json, show_step, write
from workbench.cli.reporting import print_report
from workbench.text import json_line, one_line, plural

if TYPE_CHECKING:
    from workbench.datasets.reading.columns import ReadOptions
    from workbench.records import RunSpec
    from workbench.store.database import Store
    from workbench.store.selection import Selection


@click.command(epilog=examples("score responses.jsonl", "score responses.jsonl --data ifeval"))
@click.argument("file", type=click.Path(dir_okay=False, allow_dash=True, path_type=Path))
@click.option(
    "--data", metavar="NAME|FILE", help="The dataset that the responses answer. They are matched by key or prompt."
)
@options.stack(options.reading, options.output, options.database)
def score(file: Path, data: str | None, output: Path | None, **how: Any) -> None:
    """Score responses from another tool, without a database.

    FILE can have any format that `import` reads. It must contain responses, and may contain questions and answers. Use
    - to read stdin.
    """
    from workbench.config import load_config
    from workbench.datasets.reading.candidates import with_tried_advice
    from workbench.transfer.scoring import score_file

    with tempfile.TemporaryDirectory() as folder:
        if str(file) == "-" or (file.exists() and not file.is_file()):
            source = sys.stdin.buffer if str(file) == "-" else file.open("rb")
            file = Path(folder, "stdin")  # detecting the encoding needs a first pass, and a pipe allows only one
            with file.open("wb") as copy, source:
                shutil.copyfileobj(source, copy)
        reading = options.read_options(how)
        phrases = load_config().phrases

        def read(attempt: "ReadOptions", note: Callable[[str], None] = lambda _: None) -> list[str]:
            return [json_line(line) for line in score_file(file, data, attempt, phrases, note)]

        with with_tried_advice(["score", str(file)], reading, read):
            write(read(reading, say), output)


@click.command(epilog=examples("rescore --dry-run", "rescore --all", "rescore 3 --scorer polite"))
@options.run_argument
@click.option("--all", "every", is_flag=True, help="Score every run again.")
@click.option("--dry-run", is_flag=True, help="Only list the verdicts that would change.")
@options.stack(options.run_flags("scorers", "max_cost"), options.database)
def rescore(run_id: int | None, every: bool, dry_run: bool, **given: Any) -> int:
    """Score stored responses again, or apply your own scorers.

    The verdicts are recomputed offline, with the current rules and phrases.
    """
    from workbench.config import load_config
    from workbench.engine.grading import rescoring
    from workbench.records import RunSpec
    from workbench.reports.blocks import Table
    from workbench.store.runs import get_run
    from workbench.store.selection import Selection

    store = open_store(write=not dry_run)
    phrases = load_config().phrases
    selection = Selection() if every else Selection(runs=(get_run(store, run_id).id,))
    spec = RunSpec(()).changed(**given)
    if spec.scorers:
        return _apply_scorers(store, selection, spec, dry_run)
    if not dry_run:
        scored, changed = rescoring.rescore(store, selection, phrases)
        click.echo(f"Scored {plural(scored, 'response')} again; {plural(changed, 'verdict')} changed. Labels are kept.")
        return 0
    rows = [
        [str(r.run_id), r.sample.id, str(r.opinions.fuzzy), str(verdict.fuzzy), one_line(r.response.raw, 80)]
        for r, verdict in rescoring.reconsider(store, selection, phrases)
        if r.opinions and r.response and rescoring.differs(r, verdict)
    ]
    if rows:
        show(Table(["run", "sample", "now", "would be", "response"], rows))
    say(f"{plural(len(rows), 'verdict')} would change.")
    return 0


def _apply_scorers(store: "Store", selection: "Selection", spec: "RunSpec", dry_run: bool) -> int:
    """Apply the user's scorers to stored responses, and return the exit status. No tested model is called."""
    from workbench.cli.progress import drive, say_above
    from workbench.config import load_config
    from workbench.engine.dispatch.budget import Budget
    from workbench.engine.execution.rubrics import RubricScoring
    from workbench.engine.grading.user_scorers import apply_function, check_functions
    from workbench.engine.planning.plan import check_models

    reserve_stdout()
    config = load_config()
    check_functions(spec.scorers, config)
    check_models(spec, config)
    budget = None if spec.max_cost is None else Budget(spec.max_cost)
    status = 0
    for name in spec.scorers:
        if config.scorers[name].function:
            say(
                f"The scorer {name} loaded without errors."
                if dry_run
                else apply_function(store, selection, name, config, show_step, lambda: False)
            )
            continue
        scoring = RubricScoring(store, selection, name, config, say_above, budget)
        say_estimate([scoring.estimate()])
        if not dry_run:
            drive(scoring.dispatcher, scoring.run)
            say(scoring.summary())
        if scoring.dispatcher.cancelled:
            return 130
        status |= scoring.dispatcher.progress.answered < scoring.dispatcher.progress.total
    return status


@click.command(
    epilog=examples("judge -m groq:openai/gpt-oss-120b", "judge 3 -m anthropic:claude-haiku-5-5 --borderline")
)
@options.run_argument
@click.option("-m", "--model", required=True, metavar="MODEL", help="The model to use as the judge.")
@click.option("--borderline", is_flag=True, help="Judge only the borderline responses.")
@click.option("--supported", is_flag=True, help="Ask whether each response is supported by its documents.")
@click.option("--drop", is_flag=True, help="Remove this judge's verdicts from the run.")
@click.option("--dry-run", is_flag=True, help="Send nothing. Show the number of requests and the estimated cost.")
@options.stack(
    options.run_flags("temperature", "max_tokens", "parameters", "concurrency", "max_cost"),
    options.report_format,
    options.output,
    options.database,
)
def judge(
    run_id: int | None,
    model: str,
    borderline: bool,
    supported: bool,
    drop: bool,
    dry_run: bool,
    format: str,
    output: Path | None,
    **settings: Any,
) -> int:
    """Ask a model to judge a run's responses.

    Its verdicts give the Rej* and ED* columns of the RGB paper.
    """
    from workbench.cli.progress import drive, say_above
    from workbench.config import load_config
    from workbench.engine.execution.judging import Judging, drop_judge
    from workbench.engine.planning.estimate_blocks import estimate_blocks
    from workbench.records import RunSpec
    from workbench.store.runs import get_run
    from workbench.store.selection import Selection
    from workbench.suites.judge_questions import support_questions, task_questions

    reserve_stdout()
    store = open_store()
    run_id = get_run(store, run_id).id
    if drop:
        drop_judge(store, run_id, model)
        say(f"Run {run_id} no longer uses {model}. The judge's replies are still stored.")
        return 0
    spec = RunSpec((model,)).changed(**settings)
    selection = Selection(runs=(run_id,), show="borderline" if borderline else "all")
    questions = support_questions if supported else task_questions
    judging = Judging(store, selection, spec, load_config(), say_above, questions=questions)
    estimate = judging.estimate()
    if dry_run:
        if format == "json":
            show_json({"estimates": [asdict(estimate)]})
        else:
            show(*estimate_blocks([estimate]))
        return 0
    say_estimate([estimate])
    drive(judging.dispatcher, judging.run)
    say(judging.summary())
    if judging.dispatcher.cancelled:
        return 130
    print_report(store, run_id, format, output, "final")
    return int(judging.dispatcher.progress.answered < judging.dispatcher.progress.total)


COMMANDS = (score, rescore, judge)
