"""The `optimize` command."""

from contextlib import closing
from dataclasses import asdict
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.cli import options
from workbench.cli.options import ListCommand, examples, open_store
from workbench.cli.output import reserve_stdout, say, say_estimate, show, show_json
from workbench.options import READING_OPTIONS

if TYPE_CHECKING:
    from workbench.records import RunSpec
    from workbench.store.database import Store

_OPTIONS = (
    *("models", "writer", "prompts", "budget", "data", "tasks", "noise", "limit", *READING_OPTIONS),
    *("passages", "position", "correct", "seed", "temperature", "max_tokens", "parameters"),
    *("concurrency", "max_cost", "name"),
)


def search(
    store: "Store", spec: "RunSpec", dry_run: bool, format: str, output: Path | None, run_id: int | None = None
) -> int:
    """Show a search's budget, carry it out or resume it, and print the outcome. Return the exit status."""
    from workbench.cli.progress import drive, say_above
    from workbench.config import load_config
    from workbench.engine.optimizing.search import PromptSearch
    from workbench.engine.optimizing.space import search_space
    from workbench.engine.planning.estimate_blocks import estimate_blocks
    from workbench.reports.blocks import Heading, Paragraph
    from workbench.reports.prompt_search import search_blocks, search_data

    config = load_config()
    space = search_space(store, spec, config, need_keys=not dry_run)
    searching = PromptSearch(space, config, run_id)
    estimates = searching.estimate(store)
    if dry_run and format == "json":
        plan = {"budget": searching.result.budget, "held_back": searching.result.held_back}
        show_json({"estimates": list(map(asdict, estimates)), **plan}, output)
        return 0
    if dry_run:
        show(
            Heading("Dry run: nothing was sent"), Paragraph(space.description), *estimate_blocks(estimates), path=output
        )
        return 0
    say(space.description)
    say_estimate(estimates)
    was_cancelled = False
    with closing(searching.steps(store, cache(say_above))) as steps:  # each step would repeat the same notices
        for work in steps:
            drive(work.dispatcher, work.run, quiet=True)
            if was_cancelled := work.dispatcher.cancelled:
                break
    if format == "json":
        show_json(search_data(searching.result), output)
    else:
        show(*search_blocks(searching.result), store=store, path=output)
    return 130 if was_cancelled else int(not searching.result.is_finished)


@click.command(
    cls=ListCommand,
    epilog=examples(
        "optimize -m groq:openai/gpt-oss-20b --writer groq:openai/gpt-oss-120b --dry-run",
        "optimize -m groq:openai/gpt-oss-20b --writer groq:openai/gpt-oss-120b --prompt mine.toml --budget 300",
    ),
)
@options.run_flags(*_OPTIONS, required=["models", "writer"])
@options.stack(options.dry_run, options.listing_format, options.output, options.database)
def optimize(dry_run: bool, format: str, output: Path | None, **settings: Any) -> int:
    """Search for a better prompt, and test it on held-back questions.

    The writer reads the prompt with some of its failures, and proposes a new instruction. Run the command again, or
    use `resume`, to continue after a stop. It starts from one prompt, and --noise is 0.4 unless you set it.
    """
    from workbench.records import RunSpec

    spec = RunSpec(()).changed(**settings)
    reserve_stdout()
    return search(open_store(write=not dry_run), spec, dry_run, format, output)


COMMANDS = (optimize,)
