"""The `data` command and its subcommands: list, fetch, add, build and check."""

from dataclasses import asdict
from pathlib import Path
from typing import Any

import click

from workbench.cli import options
from workbench.cli.options import examples
from workbench.cli.output import say, show, show_json, show_step, status_line
from workbench.text import bar, plural, visible

_MOST_FINDINGS = 25


@click.group(epilog=examples("data fetch", "data add questions.xlsx", "data check questions"))
def data() -> None:
    """List, download, add, build and check datasets."""


@data.command("list", epilog=examples("data list"))
@options.stack(options.listing_format, options.database)
def list_(format: str) -> None:
    """List the named datasets that --data accepts."""
    from workbench.datasets.loading import list_datasets
    from workbench.reports.blocks import Table

    entries = list_datasets().values()
    if format == "json":
        show_json([{"name": e.name, "about": e.about, "present": e.ready, "state": e.state} for e in entries])
    else:
        show(
            Table(
                ["name", "description", "state"],
                [[e.name, e.about, e.state] for e in entries],
            )
        )


@data.command(epilog=examples("data fetch", "data fetch ifeval", "data fetch rgb --from ./RGB"))
@click.argument("names", nargs=-1, type=click.Choice(["rgb", "en", "zh", "ifeval", "ramdocs"]))
@options.origin
@options.database
def fetch(names: tuple[str, ...], origin: str | None) -> None:
    """Download the official RGB, IFEval and RAMDocs files, and check them."""
    fetch_with_progress(names, origin)


def fetch_with_progress(names: tuple[str, ...], origin: str | None) -> None:
    from workbench.cli.progress import say_above
    from workbench.datasets import official

    def progress(name: str, done: int, total: int) -> None:
        status_line(f"{name} {bar(done / total, 20) if total else ''} {done / 1e6:.1f} MB")

    try:
        official.fetch(names, origin, progress, say_above)
    finally:
        status_line("")


@data.command(epilog=examples("data add questions.xlsx --name support"))
@click.argument("file", type=options.FILE)
@click.option("--name", help="The name of the dataset. Default: the file's name.")
@click.option("--replace", is_flag=True, help="Replace an existing dataset with the same name.")
@options.stack(options.reading, options.database)
def add(file: Path, name: str | None, replace: bool, **how: Any) -> None:
    """Check a file, and save a copy as a named dataset.

    The options for reading the file are saved with it.
    """
    from workbench.datasets.loading import add_dataset

    dataset = add_dataset(file, name, replace, options.read_options(how))
    for note in (*dataset.reading.lines(), *dataset.notes):
        say(note)
    click.echo(visible(f"Added {dataset.name}: {plural(len(dataset), 'sample')} for {', '.join(dataset.tasks)}."))


@data.command(
    epilog=examples(
        "data build --docs manuals --questions questions.csv --name manuals",
        "data build --docs manuals -m groq:openai/gpt-oss-20b --limit 100 --name manuals",
    )
)
@click.option(
    "--docs",
    required=True,
    type=click.Path(path_type=Path),
    metavar="FOLDER",
    help="A folder of text, HTML, PDF or DOCX files, or of chunks in JSON Lines.",
)
@click.option("--questions", type=options.FILE, help="A file of questions and answers. With it, no model is needed.")
@click.option(
    "-m", "--model", metavar="MODEL", help="The model that writes the questions, if --questions is not given."
)
@click.option("--name", required=True, help="The name of the new dataset, for use with --data.")
@click.option(
    "--limit", type=int, help="The number of questions. Default: all in the file, or 50 if a model writes them."
)
@click.option("--replace", is_flag=True, help="Replace an existing dataset with the same name.")
@click.option(
    "-o",
    "--output",
    type=options.FILE,
    callback=options.writable,
    help="Also write a copy of the dataset to this file.",
)
@options.stack(options.reading, options.run_flags("concurrency", "max_cost"), options.listing_format, options.database)
def build(
    docs: Path,
    questions: Path | None,
    model: str | None,
    name: str,
    replace: bool,
    output: Path | None,
    format: str,
    **settings: Any,
) -> int:
    """Make a robustness test from a folder of your own documents."""
    from workbench.cli.progress import drive, say_above
    from workbench.config import load_config
    from workbench.engine.execution.dataset_build import Building
    from workbench.fileio import write_file
    from workbench.records import RunSpec

    spec = RunSpec((model,) if model and not questions else ()).changed(**settings)
    if model and questions:
        say("The model is not used, because --questions was given.")
    try:
        building = Building(docs, name, questions, spec, replace, show_step)
        if spec.models:
            requests = building.requests(options.open_store(), load_config(), say_above)
            drive(requests.dispatcher, requests.run)
            if requests.dispatcher.cancelled:
                return 130
        built = building.finish()
    finally:
        status_line("")
    if output:
        write_file(output, Path(built.path).read_bytes())
    if format == "json":
        show_json(asdict(built))
    else:
        click.echo(visible("\n".join(built.lines())))
    return 0


@data.command(epilog=examples("data check questions.csv", "data check en --format json"))
@click.argument("name", metavar="[NAME|FILE]", required=False)
@click.option("--passages", type=click.IntRange(1, 1000), default=5, show_default=True)
@options.stack(options.reading, options.listing_format, options.database)
def check(name: str | None, passages: int, format: str, **how: Any) -> None:
    """Show how a file is read, and list misleading documents."""
    from workbench.datasets.checking import check_samples, summary_of
    from workbench.datasets.loading import load_dataset
    from workbench.reports.blocks import Paragraph, Table

    dataset = load_dataset(name or "starter", options.read_options(how))
    for note in dataset.notes:
        say(note)
    found = list(check_samples(dataset, passages))
    if format == "json":
        show_json(
            {"samples": len(dataset), "tasks": dict(dataset.counts), "findings": [asdict(f) for f in found]}
            | dataset.reading.as_data()
            | {"notes": dataset.notes}
        )
        return
    rows = [[f.sample_id, f.kind, f.detail] for f in found[:_MOST_FINDINGS]]
    title = f"The first {_MOST_FINDINGS} findings (--format json lists all)" if len(found) > _MOST_FINDINGS else ""
    show(
        *map(Paragraph, dataset.reading.lines()),
        *([Table(["sample", "finding", "detail"], rows, title)] if found else []),
        Paragraph(f"Checked {plural(len(dataset), 'sample')}. Tasks: {', '.join(dataset.tasks)}. {summary_of(found)}"),
    )


COMMANDS = (data,)
