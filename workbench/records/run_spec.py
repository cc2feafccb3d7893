"""The options of a run, as one frozen value."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, fields
from typing import Any

from workbench.axes import AXES, NO_SETTINGS, Settings
from workbench.errors import WorkbenchError
from workbench.options import READING_OPTIONS, run_options


def _is_model_axis(name: str) -> bool:
    """Return whether the name is a model parameter that has its own option, such as the temperature."""
    return name in AXES and AXES[name].of_model


@dataclass(frozen=True, slots=True)
class RunSpec:
    """Everything that decides which requests a run makes. Empty `tasks` and `noise` mean the defaults."""

    models: tuple[str, ...]
    data: str = "starter"
    tasks: tuple[str, ...] = ()
    noise: tuple[float, ...] = ()
    factors: Settings = NO_SETTINGS
    parameters: Settings = NO_SETTINGS
    vary: Mapping[str, Sequence[Any]] = field(default_factory=dict)
    limit: int | None = None
    prompts: tuple[str, ...] = ("default",)
    repeats: int = 1
    pause: float | None = None
    concurrency: int | None = None
    max_cost: float | None = None
    fresh: bool = False
    until_decided: bool = False
    targets: tuple[str, ...] = ()
    name: str = ""
    judge: str | None = None
    borderline: bool = False
    """Whether the judge gets only the responses that the fuzzy scoring is unsure of."""
    scorers: tuple[str, ...] = ()
    reading: Mapping[str, Any] = field(default_factory=dict)
    """The options that say how to read the data's columns and answers."""
    paper: bool = False
    unseen: bool = False
    perturb: tuple[str, ...] = ()
    writer: str | None = None
    stress: bool = False
    part: str | None = None
    budget: int | None = None

    def value(self, name: str) -> Any:
        """Return the value of a run option, from whichever field stores it."""
        if name in AXES:
            settings = self.parameters if AXES[name].of_model else self.factors
            return settings.get(name, AXES[name].default)
        if name in READING_OPTIONS:
            return self.reading.get(name, run_options()[name].default)
        if name == "parameters":
            return {key: value for key, value in self.parameters.items() if not _is_model_axis(key)}
        return getattr(self, name)

    def options(self) -> dict[str, Any]:
        """Return the options that differ from their defaults, in the form that `changed` accepts."""
        return {name: self.value(name) for name, option in run_options().items() if self.value(name) != option.default}

    def changed(self, **changes: Any) -> "RunSpec":
        """Return a copy with these options set. Each value is validated."""
        options = run_options()
        for name in changes:
            if name not in options:
                raise WorkbenchError(f'"{name}" is not an option of a run. Use {", ".join(options)}.')
        values = {name: options[name].read(value) for name, value in changes.items()}

        # A parameter with an option of its own may also be given in `parameters`. Its own option wins.
        other_parameters = {}
        for name, value in dict(values.get("parameters", self.value("parameters"))).items():
            if not _is_model_axis(name):
                other_parameters[name] = value
            elif values.get(name) is None:
                values[name] = value
        values["parameters"] = other_parameters
        return self._with_values(values)

    def _with_values(self, changes: Mapping[str, Any]) -> "RunSpec":
        """Return a copy with each option value stored in its field. The values are not validated."""
        values = {name: changes.get(name, self.value(name)) for name in run_options()}
        factors = {}
        model_parameters = {}
        for name, axis in AXES.items():
            if values[name] == axis.default:
                continue
            if axis.of_model:
                model_parameters[name] = values[name]
            else:
                factors[name] = values[name]

        field_values = {name: value for name, value in values.items() if name in _FIELD_NAMES}
        field_values["factors"] = Settings(factors)
        field_values["parameters"] = Settings(values["parameters"], **model_parameters)
        field_values["reading"] = {name: values[name] for name in READING_OPTIONS if values[name]}
        return RunSpec(**field_values)

    def as_data(self) -> dict[str, Any]:
        """Return the fields as JSON-serialisable values."""
        values = {name: getattr(self, name) for name in _FIELD_NAMES}
        return {name: dict(value) if isinstance(value, Mapping) else value for name, value in values.items()}

    @classmethod
    def from_data(cls, stored: Mapping[str, Any]) -> "RunSpec":
        """Build a spec from the output of `as_data`."""
        values = {name: tuple(value) if isinstance(value, list) else value for name, value in stored.items()}
        # Release 0.1 stored each axis in its own field.
        values |= {name: AXES[name].read(stored[name]) for name in AXES if name in stored}
        values.update(stored.get("factors", {}))
        values.update(stored.get("reading", {}))
        return cls(models=())._with_values(values)


_FIELD_NAMES = tuple(spec_field.name for spec_field in fields(RunSpec))
