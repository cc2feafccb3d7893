"""`models`, `prompts` and `doctor`."""

from dataclasses import asdict

import click

from workbench.cli import options
from workbench.cli.options import database_path, examples, open_store
from workbench.cli.output import reserve_stdout, say, show, show_json, write
from workbench.text import visible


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


@click.command(epilog=examples("prompts", "prompts default > mine.toml"))
@click.argument("name", required=False)
@options.database
def prompts(name: str | None) -> None:
    """List the prompts and their stored versions, or print one."""
    from workbench.store.runs import prompt_versions
    from workbench.transfer.prompts import load_prompt, prompt_names, prompt_toml

    store = open_store(write=False)
    names = [*prompt_names(), *prompt_versions(store)]
    write([prompt_toml(load_prompt(name, store))] if name else [f"{visible(one)}\n" for one in names])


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
