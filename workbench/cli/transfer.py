"""The `import` and `export` commands."""

from pathlib import Path
from typing import Any

import click

from workbench.cli import options
from workbench.cli.options import examples, open_store
from workbench.cli.output import say, say_error, write
from workbench.errors import WorkbenchError
from workbench.text import plural, visible


@click.command(
    "import", epilog=examples("import prediction_*.json", "import responses.jsonl --data ifeval --model gpt-4")
)
@click.argument("files", nargs=-1, required=True, type=options.FILE)
@click.option("-m", "--model", help="The model's name. Default: detected from the file's name.")
@click.option("--task", help="The task. Default: detected from the file's content and name.")
@click.option(
    "--noise",
    type=click.FloatRange(0, 1),
    help="The noise rate. Default: detected from the file's content, or else its name.",
)
@click.option(
    "--data", metavar="NAME|FILE", help="The dataset that the responses answer, if the file does not include it."
)
@options.stack(options.reading, options.database)
def import_(files: tuple[Path, ...], **given: Any) -> int:
    """Import results from other tools. Each file becomes a run.

    It reads other tools' results and logs, the RGB authors' prediction files, and the JSON Lines that `export` writes.
    To correct a run, import its file again with other options.
    """
    from workbench.config import load_config
    from workbench.transfer.foreign import Overrides
    from workbench.transfer.importing import import_file

    store = open_store()
    phrases = load_config().phrases
    status = 0
    described = None
    given["reading"] = options.read_options(given)
    for path in files:
        try:
            found = import_file(store, path, Overrides(**given), phrases, say)
        except WorkbenchError as error:
            say(f"Nothing was imported from {path}.")
            say_error(error, [other for other in files if other != path])
            status = 2
            continue
        if found is not None:
            if found.reading and found.reading.layout != described:
                described = found.reading.layout
                say("\n".join(found.reading.lines()))
            click.echo(visible(f"{path}: {found}"))
    return status


@click.command(
    epilog=examples("export > run.jsonl", "export 3 --format csv -o run.csv", "export --format rgb -o results")
)
@options.run_argument
@click.option("--format", type=click.Choice(["jsonl", "csv", "rgb", "ifeval"]), default="jsonl", show_default=True)
@click.option("--summary", is_flag=True, help="With --format rgb, print the summary instead of the predictions.")
@options.stack(options.output, options.database)
def export(run_id: int | None, format: str, summary: bool, output: Path | None) -> None:
    """Export a run's responses.

    The rgb and ifeval formats need one file for each model and condition. If the run has several, pass a folder to -o.
    """
    from workbench.store.runs import get_run
    from workbench.transfer.exporting import benchmark_files, result_lines

    store = open_store(write=False)
    run_id = get_run(store, run_id).id
    if format in ("jsonl", "csv"):
        write(result_lines(store, run_id, format), output)
        return
    files = benchmark_files(store, run_id, format, say)
    summaries = [text for name, text in files.items() if name.endswith("_result.json")]
    to_file = output is not None and str(output) != "-"
    if output and to_file and (output.is_dir() or output.suffix not in (".json", ".jsonl")):
        for name, text in files.items():
            write(text, output / name)
    elif len(files) - len(summaries) > 1:
        count = plural(len(files) - len(summaries), "file")
        raise WorkbenchError(
            f"Run {run_id} has several models or conditions, so it needs {count}. Pass a folder to -o."
        )
    elif summary and summaries:
        write(summaries[0], output)
    else:
        write(next(iter(files.values())), output)
        if summaries and output and to_file:
            write(summaries[0], output.with_name(f"{output.stem}_result.json"))
        elif summaries:
            say(f"Summary: {' '.join(''.join(summaries[0]).split())}")


COMMANDS = (import_, export)
