"""The run options that have no key of their own."""

import re
from collections.abc import Sequence

from workbench.errors import WorkbenchError
from workbench.options import RunOption, run_options
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.state.setup import extra_options
from workbench.tui.state.workspace import Workspace

_GROUPS = ("Samples", "Documents", "Model", "Checks", "Sending", "This run")


def _pairs(typed: str) -> list[str]:
    """NAME=VALUE after NAME=VALUE. A value may hold spaces."""
    return re.split(r"[\s,]+(?=[\w-]+=)", typed) if typed else []


def targets_field(targets: Sequence[str]) -> Field:
    return Field("targets", " ".join(targets), "as in accuracy=90 latency=2 cost=0.001")


def typed_targets(typed: str) -> tuple[str, ...]:
    return tuple(typed.replace(",", " ").split())


def _typed_value(option: RunOption, typed: str) -> object:
    if option.shape == "pairs":
        return _pairs(typed)
    if option.shape == "list":
        return typed_targets(typed)
    return typed or None


def options_form(workspace: Workspace) -> Form:
    spec = workspace.choices.spec
    options = [one for one in run_options().values() if one.group in _GROUPS and one.shape != "switch"]

    async def accept(*typed: str) -> None:
        *texts, prompts = typed
        values = {option.name: _typed_value(option, text) for option, text in zip(options, texts, strict=True)}
        more = [name.strip() for name in prompts.split(",") if name.strip()]
        try:
            await workspace.choose(**values, prompts=(spec.prompts[0], *more))
        except WorkbenchError as error:  # it names the command's flag, which here is a line of the form
            raise WorkbenchError(str(error).removeprefix("--")) from error

    typed = extra_options(spec)
    fields = [
        Field(one.name.replace("_", " "), " ".join(typed.get(one.name, ())), f"{one.about}; {one.default_text}")
        for one in options
    ]
    fields.append(Field("more prompts", ", ".join(spec.prompts[1:]), "to run beside the chosen one, as in cautious"))
    return Form("Options", fields, accept, "An empty line takes its default.")
