"""The run options that have no key of their own."""

import re
from collections.abc import Sequence

from workbench.axes import AXES, read_parameters, read_sweeps, spelled
from workbench.errors import WorkbenchError
from workbench.records import RunSpec
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.state.setup import OPTIONS, option_text, parameter_texts, sweep_texts
from workbench.tui.state.workspace import Workspace

_HINTS = {
    "limit": "samples per condition; all",
    "repeats": "independent requests per sample; 1",
    "pause": "seconds between repeats; none",
    "concurrency": "requests at once, per model; 8",
    "max_cost": "dollars at which a run stops; no limit",
    "judge": "a model that judges each run afterwards; none",
    "name": "for the runs that you start; none",
} | {name: f"{axis.about}; {axis.unset or spelled(axis.default)}" for name, axis in AXES.items()}
_NUMBERS = {"limit": int, "repeats": int, "concurrency": int, "pause": float, "max_cost": float}


def _value(name: str, typed: str) -> object:
    if not typed:
        return None if name in AXES else getattr(RunSpec(()), name)
    try:
        return _NUMBERS.get(name, str)(typed)
    except ValueError:
        kind = "a number" if _NUMBERS[name] is float else "a whole number"
        raise WorkbenchError(f'{name.replace("_", " ")} must be {kind}, not "{typed}".') from None


def _pairs(typed: str) -> list[str]:
    """NAME=VALUE after NAME=VALUE. A value may hold spaces."""
    return re.split(r"[\s,]+(?=[\w-]+=)", typed) if typed else []


def targets_field(targets: Sequence[str]) -> Field:
    return Field("targets", " ".join(targets), "as in accuracy=90 latency=2 cost=0.001")


def typed_targets(typed: str) -> tuple[str, ...]:
    return tuple(typed.replace(",", " ").split())


def options_form(workspace: Workspace) -> Form:
    spec = workspace.choices.spec

    async def accept(*typed: str) -> None:
        *plain, parameters, vary, prompts, targets = typed
        values = {name: _value(name, text) for name, text in zip(OPTIONS, plain, strict=True)}
        try:
            await workspace.choose(
                **values,
                parameters=read_parameters(_pairs(parameters)),
                vary=read_sweeps(_pairs(vary)),
                prompts=(spec.prompts[0], *(one.strip() for one in prompts.split(",") if one.strip())),
                targets=typed_targets(targets),
            )
        except WorkbenchError as error:  # it names the command's flag, which here is a line of the form
            raise WorkbenchError(str(error).removeprefix("--")) from error

    fields = [Field(name.replace("_", " "), option_text(spec, name), _HINTS[name]) for name in OPTIONS]
    fields += [
        Field("parameters", " ".join(parameter_texts(spec)), "for the models, as in reasoning_effort=low top_p=0.9"),
        Field("vary", " ".join(sweep_texts(spec)), "a sweep, as in position=first,last or passages=3,10"),
        Field("more prompts", ", ".join(spec.prompts[1:]), "to run beside the chosen one, as in cautious, concise"),
        targets_field(spec.targets),
    ]
    return Form("Options", fields, accept, "An empty line takes its default.")
