"""Options that several commands share."""

from collections.abc import Callable
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from workbench.axes import AXES, Axis, spelled
from workbench.reports import FORMATS

if TYPE_CHECKING:
    from workbench.datasets.columns import ReadOptions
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
    """Refuses a database before any request is paid for."""
    from workbench.fileio import check_output

    if value:
        check_output(value)
    return value


def _known_scoring(context: click.Context, _: click.Parameter, value: str) -> str:
    from workbench.scoring import check_scoring

    return check_scoring(value)


def _axis_option(axis: Axis) -> Decorator:
    default = axis.unset or spelled(axis.default)
    return click.option(
        axis.flag, metavar="VALUE", help=f"{axis.about[0].upper()}{axis.about[1:]}. Default: {default}."
    )


def axes(of_model_only: bool = False) -> Decorator:
    return stack(
        *(_axis_option(axis) for axis in AXES.values() if axis.of_model or not of_model_only),
        click.option(
            "--param",
            "parameters",
            multiple=True,
            metavar="KEY=VALUE",
            help="A model parameter, as in reasoning_effort=low; repeatable.",
        ),
    )


reading = stack(
    click.option(
        "--column",
        "columns",
        multiple=True,
        metavar="ROLE=HEADER",
        help="Which column is the question, answer, response, documents or id; repeatable.",
    ),
    click.option(
        "--answers", type=click.Choice(["any", "all"]), help="Whether a list of answers gives alternatives, or parts."
    ),
    click.option(
        "--unanswerable", metavar="blank|all|TEXT", help="Which questions should be refused, by their answer."
    ),
)


def read_options(given: dict[str, Any]) -> "ReadOptions":
    """Takes those of `reading` out of a command's arguments."""
    from workbench.datasets.columns import ReadOptions

    return ReadOptions.typed(given.pop("columns"), given.pop("answers"), given.pop("unanswerable"))


by_tag = click.option("--by", metavar="TAG", help="Give the figures for each value of this tag of the samples.")
fail_if_worse = click.option("--fail-if-worse", is_flag=True, help="Exit 1 when B is worse by the paired test.")
metric = click.option(
    "--metric",
    "metrics",
    multiple=True,
    help="Any of the tasks', or latency, cost or tokens; repeatable. Default: each task's main one.",
)
verbose = click.option("--verbose", "-v", is_flag=True, help="Print each verdict as it comes.")
database = click.option(
    "--db",
    type=FILE,
    expose_value=False,
    callback=_remember_database,
    help="The database. Default: RGB_WORKBENCH_DB, else one in your data folder.",
)
run_argument = click.argument("run_id", metavar="[RUN]", type=RUN_ID, required=False)
output = click.option(
    "-o", "--output", type=click.Path(path_type=Path), callback=writable, help="Write here instead of to stdout."
)
report_format = click.option("--format", type=click.Choice(FORMATS), default="table", show_default=True)
listing_format = click.option("--format", type=click.Choice(["table", "json"]), default="table", show_default=True)
scoring = click.option(
    "--scoring",
    callback=_known_scoring,
    metavar="SCORING",
    default="final",
    show_default=True,
    help="exact, fuzzy, judge, judge:MODEL or final.",
)
targets = click.option(
    "--target",
    "targets",
    multiple=True,
    metavar="METRIC=VALUE",
    help="As in accuracy=90, latency=2 or cost=0.001. A miss exits 1.",
)
concurrency = click.option(
    "--concurrency", type=int, help="Requests at once, per model. Default: 8; 1 for local: and python:."
)
max_cost = click.option("--max-cost", type=float, metavar="DOLLARS", help="Stop before spending more than this.")


def database_path() -> Path:
    from workbench import config

    return config.database_path(click.get_current_context().meta.get("database"))


def open_store(write: bool = True, verify: bool = True) -> "Store":
    from workbench.store.database import Store

    return click.get_current_context().with_resource(Store(database_path(), write=write, verify=verify))


def _split(context: click.Context, _: click.Parameter, values: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(part.strip() for value in values for part in value.split(",") if part.strip())


def _complete_task(context: click.Context, _: click.Parameter, typed: str) -> list[str]:
    from workbench.suites import TASKS

    return [name for name in TASKS if name.startswith(typed)]


def tasks(help: str) -> Decorator:
    return click.option(
        "--task", "tasks", multiple=True, metavar="TASK", callback=_split, shell_complete=_complete_task, help=help
    )


def rates(context: click.Context, parameter: click.Parameter, values: tuple[str, ...]) -> tuple[float, ...]:
    try:
        parts = _split(context, parameter, values)
        return tuple(float(part[:-1]) / 100 if part.endswith("%") else float(part) for part in parts)
    except ValueError:
        raise click.BadParameter("write rates from 0 to 1, as in 0,0.4.") from None


class ListCommand(click.Command):
    """Lets `-m a b` and `--task a b` mean the option twice."""

    def parse_args(self, context: click.Context, arguments: list[str]) -> list[str]:
        spread: list[str] = []
        for argument in arguments:
            if not argument.startswith("-") and len(spread) > 1 and spread[-2] in ("-m", "--model", "--task"):
                spread.append(spread[-2])
            spread.append(argument)
        return super().parse_args(context, spread)
