"""The `models`, `prompts` and `doctor` commands."""

from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from workbench.cli import options
from workbench.cli.options import database_path, examples, open_store
from workbench.cli.output import reserve_stdout, say, show, show_json, write
from workbench.text import visible

if TYPE_CHECKING:
    from workbench.store.database import Store


@click.command(epilog=examples("models", "models groq"))
@click.argument("providers", nargs=-1, metavar="[PROVIDER]...")
@options.stack(options.listing_format, options.database)
def models(providers: tuple[str, ...], format: str) -> int:
    """List the models that each provider offers now."""
    from workbench.config import load_config
    from workbench.providers.catalogue import list_all, listable
    from workbench.providers.local import CAVEAT, DEFAULT

    config = load_config()
    listings = list_all([name.rstrip(":") for name in providers] or listable(config), config)
    if format == "json":
        show_json([asdict(listing) for listing in listings])
    else:
        write(f"{visible(model)}\n" for listing in listings for model in listing.models)
    for listing in listings:
        if listing.problem or listing.provider == "local":
            say(f"{listing.provider}: {listing.problem}" if listing.problem else f"{DEFAULT} {CAVEAT}")
    return 2 if providers and any(listing.problem for listing in listings) else 0


@click.command(epilog=examples("prompts", "prompts default > mine.toml", "prompts mine --history"))
@click.argument("name", required=False)
@click.option("--history", is_flag=True, help="Show each version of NAME, with its note, changes and results.")
@options.stack(options.listing_format, options.database)
def prompts(name: str | None, history: bool, format: str) -> None:
    """List the prompts and their stored versions, or print one."""
    from workbench.store.prompts import prompt_versions
    from workbench.transfer.prompts import load_prompt, prompt_names, prompt_toml

    store = open_store(write=False)
    if history:
        _show_history(store, name, format)
    elif name:
        write([prompt_toml(load_prompt(name, store))])
    elif format == "json":
        show_json([*prompt_names(), *prompt_versions(store)])
    else:
        write(f"{visible(title)}\n" for title in (*prompt_names(), *prompt_versions(store)))


def _show_history(store: "Store", name: str | None, format: str) -> None:
    from workbench.analysis.prompt_history import prompt_history
    from workbench.config import load_config
    from workbench.engine.grading.rescoring import bring_to_same_rules
    from workbench.reports.prompt_history import history_data, version_blocks
    from workbench.transfer.prompts import load_prompt

    if not name:
        raise click.UsageError("Name the prompt, as in `prompts mine --history`.")
    bring_to_same_rules(store, (), load_config().phrases, say)
    versions = prompt_history(store, load_prompt(name, store).name if Path(name).is_file() else name)
    if format == "json":
        show_json(history_data(versions))
    else:
        show(*(block for version in versions for block in version_blocks(version)), store=store)


@click.command(epilog=examples("doctor", "doctor -m groq:openai/gpt-oss-20b --data questions.csv"))
@click.option("-m", "--model", "models", multiple=True, metavar="MODEL", help="Also check this model.")
@click.option("--data", metavar="NAME|FILE", help="Also check this dataset.")
@options.stack(options.listing_format, options.database)
def doctor(models: tuple[str, ...], data: str | None, format: str) -> int:
    """Check the config, data, keys, models and database."""
    from workbench.engine.doctor import checkups
    from workbench.reports.blocks import Table

    reserve_stdout()
    found = list(checkups(database_path(), models, data))
    if format == "json":
        show_json([asdict(checkup) for checkup in found])
    else:
        marks = {True: "✓", False: "✗", None: "–"}
        show(Table(["", "part", "name", "state"], [[marks[c.fine], c.part, c.name, c.detail] for c in found]))
    return 2 if any(checkup.fine is False for checkup in found) else 0


COMMANDS = (models, prompts, doctor)
