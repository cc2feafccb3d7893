"""The command-line interface. Commands import what they need when they run, so that `--help` stays fast."""

import gc
import os
import sys
from pathlib import Path
from typing import Any

import click

from workbench import __version__, steps
from workbench.cli import (
    data,
    inspecting,
    labels,
    optimizing,
    project,
    reporting,
    running,
    runs,
    scoring,
    transfer,
    why,
)
from workbench.cli.options import database, database_path
from workbench.cli.output import say, say_error, show_step
from workbench.errors import WorkbenchError

_EXAMPLES = """\b
Examples:
  rgb-workbench                       open the workbench
  rgb-workbench run -m local:granite-350m --task noise --limit 4
  rgb-workbench report --format html > report.html

\b
Shell completion (bash; also zsh_source, fish_source):
  eval "$(_RGB_WORKBENCH_COMPLETE=bash_source rgb-workbench)"
"""


def _prepare_to_ask() -> None:
    """Set up consent for a project's environment variables: ask at a terminal, and otherwise only list them."""
    if not Path("rgb-workbench.toml").exists():  # saves importing the config module
        return
    from workbench import consent

    def ask(statement: str) -> bool:
        say(statement)
        return click.confirm("Allow this from now on?", err=True)

    is_interactive = bool(sys.stdin) and sys.stdin.isatty() and sys.stderr.isatty()
    consent.ask = ask if is_interactive else None
    consent.tell = say


@click.group(
    invoke_without_command=True,
    epilog=_EXAMPLES,
    context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100},
)
@click.version_option(__version__, message="rgb-workbench %(version)s")
@click.option("-m", "--model", "models", multiple=True, metavar="MODEL", help="Open with this model; repeatable.")
@click.option("--data", metavar="NAME|FILE", help="Open with this dataset.")
@click.option("--task", metavar="TASK", help="Open with this task.")
@database
@click.pass_context
def cli(context: click.Context, models: tuple[str, ...], data: str | None, task: str | None) -> None:
    """Find out how language models behave when retrieval goes wrong.

    Without a command, this opens the interactive workbench. The commands do the same work in scripts and CI.
    """
    if context.invoked_subcommand:
        if models or data or task:
            raise click.UsageError(f"Put -m, --data and --task after `{context.invoked_subcommand}`.")
        steps.watchers[:] = [show_step]
        _prepare_to_ask()
        return
    if not (sys.stdin and sys.stdin.isatty() and sys.stdout.isatty()):
        say("The interactive workbench needs a terminal, but none was found. These commands work without one.\n")
        click.echo(context.get_help())
        return
    from workbench.tui import launch

    context.exit(launch(database_path(), models, data, task.partition(",")[0] if task else None))


for _module in (running, optimizing, runs, reporting, why, project, scoring, transfer, inspecting, data, labels):
    for _command in _module.COMMANDS:
        cli.add_command(_command)


def _utf8(stream: Any, errors: str) -> None:
    if hasattr(stream, "reconfigure"):
        stream.reconfigure(encoding="utf-8", errors=errors, newline="")  # else Windows writes CSV's \r\n as \r\r\n


def main() -> None:
    # Importing an SDK creates many objects but no garbage. Collecting less often makes a short run 10% faster.
    gc.set_threshold(50_000, 20, 100)
    _utf8(sys.stdout, "replace")
    _utf8(sys.stderr, "backslashreplace")
    try:
        try:
            status = cli.main(prog_name="rgb-workbench", standalone_mode=False)
            sys.stdout.flush()
        except click.ClickException as error:
            error.show()
            status = 2
        except (click.Abort, KeyboardInterrupt):
            status = 130
        except WorkbenchError as error:
            say_error(error)
            status = 2
    except OSError as error:
        if not isinstance(error, BrokenPipeError):
            say(f"Error: {error.filename or 'the output'}: {error.strerror}.")
        os.dup2(os.open(os.devnull, os.O_WRONLY), 1)  # otherwise Python fails again when it flushes at exit
        status = 2
    gc.freeze()  # skips the garbage collection at exit, which takes 0.2 s and is not needed
    sys.exit(status)
