"""The run options that have no key of their own."""

from collections.abc import Sequence

from workbench.errors import WorkbenchError
from workbench.tui.dialogs.form import Field, Form
from workbench.tui.setup import DEFAULTS, OPTIONS
from workbench.tui.workspace import Workspace

_HINTS = {
    "limit": "samples per condition; all",
    "repeats": "independent requests per sample; 1",
    "passages": "documents per request, 0 for closed-book; 5",
    "correct": "share of true documents in counterfactual requests; 0",
    "seed": "shuffles each sample differently; the reference's order",
    "temperature": "the model's own",
    "max_tokens": "the output limit; 1024, or 4096 for ifeval",
    "concurrency": "requests at once, per model; 8",
    "max_cost": "dollars at which a run stops; no limit",
}
_FRACTIONS = ("correct", "temperature", "max_cost")


def _number(name: str, typed: str) -> object:
    try:
        return DEFAULTS[name] if not typed else float(typed) if name in _FRACTIONS else int(typed)
    except ValueError:
        kind = "a number" if name in _FRACTIONS else "a whole number"
        raise WorkbenchError(f'{name.replace("_", " ")} must be {kind}, not "{typed}".') from None


def targets_field(targets: Sequence[str]) -> Field:
    return Field("targets", " ".join(targets), "as in accuracy=90 latency=2 cost=0.001")


def typed_targets(typed: str) -> tuple[str, ...]:
    return tuple(typed.replace(",", " ").split())


def options_form(workspace: Workspace) -> Form:
    spec = workspace.choices.spec

    async def accept(*typed: str) -> None:
        numbers = {name: _number(name, text) for name, text in zip(OPTIONS, typed, strict=False)}
        try:
            await workspace.choose(**numbers, targets=typed_targets(typed[-1]))
        except WorkbenchError as error:  # it names the command's flag, which here is a line of the form
            raise WorkbenchError(str(error).removeprefix("--")) from error

    values = {name: "" if getattr(spec, name) == DEFAULTS[name] else str(getattr(spec, name)) for name in OPTIONS}
    fields = [Field(name.replace("_", " "), values[name], _HINTS[name]) for name in OPTIONS]
    fields.append(targets_field(spec.targets))
    return Form("Options", fields, accept, "An empty line takes its default.")
