"""Options that several commands share."""

from collections.abc import Callable, Collection, Iterable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.options import READING_OPTIONS, RunOption, run_options
from workbench.reports import FORMATS

if TYPE_CHECKING:
    from workbench.datasets.reading.columns import ReadOptions
    from workbench.store.database import Store

Decorator = Callable[[Any], Any]
RUN_ID = click.IntRange(1, 2**62)
FILE = click.Path(dir_okay=False, path_type=Path)


def stack(*decorators: Decorator) -> Decorator:
    def apply(command: Any) -> Any:
        for decorator in reversed(decorators):
            command = decorator(command)
        return command

    return apply


def examples(*lines: str) -> str:
    return "\b\nExamples:\n" + "\n".join(f"  rgb-workbench {line}" for line in lines)


def _remember_database(context: click.Context, _: click.Parameter, value: Path | None) -> None:
    if value:
        context.meta["database"] = value


def writable(context: click.Context, _: click.Parameter, value: Path | None) -> Path | None:
    """Check, before any request is paid for, that the output file is not a database."""
    from workbench.fileio import check_output

    if value:
        check_output(value)
    return value


def _known_scoring(context: click.Context, _: click.Parameter, value: str) -> str:
    from workbench.scoring import check_scoring

    return check_scoring(value)


def _as_flag(option: RunOption, required: bool) -> Decorator:
    words = f"{option.about[0].upper()}{option.about[1:]}"
    if option.shape == "switch":
        return click.option(option.flag, option.name, is_flag=True, help=f"{words}.")
    repeatable = option.shape != "value"
    default = "" if required or not option.default_text else f" Default: {option.default_text}."
    return click.option(
        *(["-m"] if option.name == "models" else []),
        option.flag,
        option.name,
        multiple=repeatable,
        required=required,
        metavar=option.metavar,
        callback=lambda context, _, value: None if value == () else value,
        shell_complete=lambda context, _, typed: [word for word in _choices(option) if word.startswith(typed)],
        help=f"{words}{'; repeatable' if repeatable else ''}.{default}",
    )


def _choices(option: RunOption) -> Iterable[str]:
    from workbench.suites import TASKS

    return TASKS if option.name == "tasks" else option.choices


def run_flags(*names: str, required: Collection[str] = ()) -> Decorator:
    """Return a decorator that adds the flags for these run options. `RunSpec.changed` parses their values."""
    declared = run_options()
    return stack(*(_as_flag(declared[name], name in required) for name in names))


reading = run_flags(*READING_OPTIONS)


def read_options(given: dict[str, Any]) -> "ReadOptions":
    """Remove the options for reading a file from a command's arguments, and return them."""
    from workbench.datasets.reading.columns import ReadOptions

    return ReadOptions.checked(**{name: given.pop(name) for name in READING_OPTIONS})


by_tag = click.option("--by", metavar="TAG", help="Show separate results for each value of this sample tag.")
fail_if_worse = click.option(
    "--fail-if-worse", is_flag=True, help="Exit with status 1 if the paired test finds B worse."
)
metric = click.option(
    "--metric",
    "metrics",
    multiple=True,
    help="A task's metric, or latency, cost or tokens; repeatable. Default: the main metric of each task.",
)
origin = click.option(
    "--from",
    "origin",
    metavar="URL|FOLDER",
    help="Get the data from a mirror, or from a clone of the benchmark's repository.",
)
dry_run = click.option(
    "--dry-run", is_flag=True, help="Send nothing. Show the number of requests and the estimated cost."
)
verbose = click.option("--verbose", "-v", is_flag=True, help="Print each verdict as it arrives.")
database = click.option(
    "--db",
    type=FILE,
    expose_value=False,
    callback=_remember_database,
    help="The database file. Default: RGB_WORKBENCH_DB if it is set, or a file in your data folder.",
)
run_argument = click.argument("run_id", metavar="[RUN]", type=RUN_ID, required=False)
output = click.option(
    "-o", "--output", type=click.Path(path_type=Path), callback=writable, help="Write to this path instead of stdout."
)
report_format = stack(
    click.option("--format", type=click.Choice(FORMATS), default="table", show_default=True),
    click.option(
        "--full",
        is_flag=True,
        expose_value=False,
        callback=lambda context, _, value: context.meta.update(full=value),
        help="Print every section in the table format. The other formats always do.",
    ),
)
listing_format = click.option("--format", type=click.Choice(["table", "json"]), default="table", show_default=True)
scoring = click.option(
    "--scoring",
    callback=_known_scoring,
    metavar="SCORING",
    default="final",
    show_default=True,
    help="How responses are scored: exact (text match), fuzzy (offline scoring), judge, judge:MODEL "
    "or final (best available).",
)


def database_path() -> Path:
    from workbench import config

    return config.database_path(click.get_current_context().meta.get("database"))


def open_store(write: bool = True, verify: bool = True) -> "Store":
    from workbench.store.database import Store

    return click.get_current_context().with_resource(Store(database_path(), write=write, verify=verify))


class ListCommand(click.Command):
    """A command that accepts `-m a b` for `-m a -m b`, and the same for `--task`."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        spread: list[str] = []
        for argument in arguments:
            if not argument.startswith("-") and len(spread) > 1 and spread[-2] in ("-m", "--model", "--task"):
                spread.append(spread[-2])
            spread.append(argument)
        return super().parse_args(context, spread)
