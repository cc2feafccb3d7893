"""The `runs` command and its subcommands: name, note and delete."""

import click

from workbench.cli import options
from workbench.cli.options import examples, open_store
from workbench.cli.output import say, show, show_json

_RUN = click.argument("run_id", metavar="RUN", type=options.RUN_ID)


@click.group(invoke_without_command=True, epilog=examples("runs", "runs --format json", "runs name 3 baseline"))
@options.stack(options.listing_format, options.database)
@click.pass_context
def runs(context: click.Context, format: str) -> None:
    """List the runs, newest first, or name, annotate or delete one."""
    if context.invoked_subcommand:
        return
    from workbench.reports.listing import runs_json, runs_table
    from workbench.store.runs import list_runs

    store = open_store(write=False)
    found = list_runs(store)
    if format == "json":
        show_json(runs_json(found))
    elif found:
        show(runs_table(found), store=store)
    else:
        say("There are no runs yet. Start one with `rgb-workbench run -m local:granite-350m --limit 2`.")


@runs.command(epilog=examples("runs name 3 baseline"))
@options.stack(_RUN, click.argument("text"), options.database)
def name(run_id: int, text: str) -> None:
    """Name a run. An empty text removes the name."""
    from workbench.store.runs import set_name

    set_name(open_store(), run_id, text)


@runs.command(epilog=examples('runs note 3 "after the new chunking"'))
@options.stack(_RUN, click.argument("text"), options.database)
def note(run_id: int, text: str) -> None:
    """Add a note to a run. An empty text removes the note."""
    from workbench.store.runs import set_note

    set_note(open_store(), run_id, text)


@runs.command(epilog=examples("runs delete 3 4"))
@click.argument("run_ids", metavar="RUN...", type=options.RUN_ID, nargs=-1, required=True)
@options.database
def delete(run_ids: tuple[int, ...]) -> None:
    """Delete runs. Their responses are kept for reuse, and so are their labels."""
    from workbench.store.runs import delete_run, get_run

    store = open_store()
    for run in [get_run(store, run_id) for run_id in dict.fromkeys(run_ids)]:
        delete_run(store, run.id)
        say(f"Deleted run {run.id}. Its responses and labels are kept for reuse.")


COMMANDS = (runs,)
