"""The form for the run options that have no key of their own."""

import re
from collections.abc import Sequence

from workbench.options import RunOption, run_options
from workbench.suites import TASKS
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.state.setup import extra_options
from workbench.tui.state.workspace import Workspace

_GROUPS = ("Samples", "Documents", "Model", "Checks", "Sending", "This run")


def _pairs(typed: str) -> list[str]:
    """Split text into NAME=VALUE items. A value may contain spaces."""
    return re.split(r"[\s,]+(?=[\w-]+=)", typed) if typed else []


def targets_field(targets: Sequence[str]) -> Field:
    return Field("targets", " ".join(targets), "as in accuracy=90 latency=2 cost=0.001")


def typed_list(typed: str) -> tuple[str, ...]:
    return tuple(typed.replace(",", " ").split())


def _typed_value(option: RunOption, typed: str) -> object:
    if option.shape == "pairs":
        return _pairs(typed)
    if option.shape == "list":
        return typed_list(typed)
    return typed or None


def _applies(option: RunOption, workspace: Workspace) -> bool:
    """Return whether the form shows this option. An option that is set is always shown, so that it can be unset."""
    spec = workspace.choices.spec
    task = TASKS[spec.tasks[0]]
    if option.group not in _GROUPS or option.shape == "switch":
        return False
    if option.name in spec.options():
        return True
    if option.group == "Documents":
        return option.name in task.factors
    if option.name == "judge":
        return bool(task.judged)
    return option.name != "scorers" or bool(workspace.config.scorers)


def _field(option: RunOption, texts: Sequence[str]) -> Field:
    name = option.name.replace("_", " ")
    about = f"{name.capitalize()}: {option.about}."
    return Field(name, " ".join(texts), option.default_text, choices=option.choices, group=option.group, about=about)


def options_form(workspace: Workspace) -> Form:
    spec = workspace.choices.spec
    options = [option for option in run_options().values() if _applies(option, workspace)]

    async def accept(*typed: str) -> None:
        *texts, prompts = typed
        values = {option.name: _typed_value(option, text) for option, text in zip(options, texts, strict=True)}
        more = [name.strip() for name in prompts.split(",") if name.strip()]
        await workspace.choose(**values, prompts=(spec.prompts[0], *more))

    set_options = extra_options(spec)
    fields = [_field(option, set_options.get(option.name, ())) for option in options]
    about = "More prompts: other prompts to run with the chosen one, as in cautious."
    fields.append(Field("more prompts", ", ".join(spec.prompts[1:]), "none", group=_GROUPS[-1], about=about))
    return Form(f"Options for {spec.tasks[0]} · defaults are shown in grey", fields, accept)
