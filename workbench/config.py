"""The config file, and where the workbench keeps its files."""

import os
import re
import tomllib
from collections.abc import Collection, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import MISSING, asdict, dataclass, field, fields, replace
from pathlib import Path
from typing import Annotated, Any

import platformdirs
from annotated_types import Interval, Predicate

from workbench.axes import Settings, parameter
from workbench.errors import WorkbenchError
from workbench.fileio import read_text, write_file
from workbench.options import run_options
from workbench.records import RunSpec

APP = "rgb-workbench"
PROJECT_FILE = Path(f"{APP}.toml")
"""The project file in the working folder. It is not trusted, since it may come from a stranger's repository."""
_BUILT_IN_PROVIDERS = ("local", "groq", "anthropic", "openai", "ollama", "python", "app")
_Amount = Annotated[float, Interval(ge=0, le=10**9)]
_Similarity = Annotated[float, Interval(ge=50, le=100)]
_Texts = tuple[Annotated[str, Predicate(lambda text: bool(text.strip()))], ...]


def data_folder() -> Path:
    return platformdirs.user_data_path(APP, appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path(APP, appauthor=False)


def database_path(given: str | Path | None = None) -> Path:
    path = given or os.environ.get("RGB_WORKBENCH_DB") or data_folder() / "workbench.db"
    return Path(path).expanduser()


def config_path() -> Path:
    default = platformdirs.user_config_path(APP, appauthor=False) / "config.toml"
    return Path(os.environ.get("RGB_WORKBENCH_CONFIG") or default).expanduser()


def prompts_folder() -> Path:
    return config_path().parent / "prompts"


def read_toml(path: Path) -> dict[str, Any]:
    try:
        return tomllib.loads(read_text(path))
    except (tomllib.TOMLDecodeError, RecursionError) as error:
        raise WorkbenchError(f"{path}: not valid TOML: {error}.") from error


@dataclass(frozen=True, slots=True)
class Endpoint:
    """An OpenAI-compatible server, from `[endpoints.NAME]`."""

    base_url: str
    key_env: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, str] = field(default_factory=dict)
    untrusted: bool = False
    """Whether the address appears only in the project file, and not in the user's own config."""
    from_project: bool = False
    """Whether these settings come from the project file, and the user's own config lacks them or differs."""


@dataclass(frozen=True, slots=True)
class WebApplication:
    """The user's own application behind HTTP, from `[applications.NAME]`."""

    url: str
    body: Mapping[str, Any] = field(default_factory=dict)
    protocol: str = ""
    """The protocol of the application's replies. If it is empty, the protocol is detected from each reply."""
    events: _Texts = ()
    """The names of the events that hold the answer, in a stream of no known protocol."""
    answer: str = "@"
    """A JMESPath expression that finds the answer in the reply."""
    documents: str = ""
    """A JMESPath expression that finds the retrieved documents in the reply."""
    method: str = "POST"
    key_env: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, str] = field(default_factory=dict)
    parameters: Mapping[str, Any] = field(default_factory=dict)
    """The defaults of the body's own placeholders."""
    input_tokens: str = ""
    output_tokens: str = ""
    cost: str = ""
    """`input_tokens`, `output_tokens` and `cost` are JMESPath expressions too."""
    untrusted: bool = False
    """Whether the address appears only in the project file, and not in the user's own config."""
    from_project: bool = False
    """Whether these settings come from the project file, and the user's own config lacks them or differs."""


@dataclass(frozen=True, slots=True)
class Price:
    """A price in dollars per million tokens. Cached tokens cost as much as input unless stated."""

    input: _Amount
    output: _Amount
    cache_read: _Amount | None = None
    cache_write: _Amount | None = None


@dataclass(frozen=True, slots=True)
class PhraseSettings:
    """The user's changes to `fuzzy` scoring."""

    rejection: _Texts = ()
    error: _Texts = ()
    disable: _Texts = ()
    threshold: _Similarity = 88.0
    name_threshold: _Similarity = 85.0
    answer_field: str = ""
    """The field that holds the answer of a JSON response, where it has none of the usual names."""


@dataclass(frozen=True, slots=True)
class NamedModel:
    """A short name for a model and its parameters, from `[models.NAME]`."""

    model: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ScorerSettings:
    """One of the user's own scorers: a function, or a rubric and the model that applies it."""

    function: str = ""
    rubric: str = ""
    model: str = ""
    lower_is_better: bool = False
    timeout: _Amount = 10.0
    """The time limit in seconds for one call of the function."""


@dataclass(frozen=True, slots=True)
class PerturbationSettings:
    """One of the user's own perturbations, from `[perturbations.NAME]`."""

    function: str


@dataclass(frozen=True, slots=True)
class Experiment:
    """A named run, from `[experiments.NAME]`."""

    spec: RunSpec
    baseline: Path | None = None
    must_pass: Mapping[str, tuple[str, ...]] = field(default_factory=dict)
    """The tag values that mark a question as one that must be answered correctly, by tag name."""


@dataclass(frozen=True, slots=True)
class Config:
    endpoints: Mapping[str, Endpoint] = field(default_factory=dict)
    prices: Mapping[str, Price] = field(default_factory=dict)
    phrases: PhraseSettings = PhraseSettings()
    timeout: _Amount | None = None
    author: str | None = None
    deadline: _Amount | None = None
    models: Mapping[str, NamedModel] = field(default_factory=dict)
    applications: Mapping[str, WebApplication] = field(default_factory=dict)
    scorers: Mapping[str, ScorerSettings] = field(default_factory=dict)
    perturbations: Mapping[str, PerturbationSettings] = field(default_factory=dict)
    experiments: Mapping[str, Experiment] = field(default_factory=dict)


_NOT_IN_FILES = ("untrusted", "from_project")
_EXPECTED_BY_ERROR = {
    "bool_type": "true or false",
    "string_type": "text in quotes",
    "predicate_failed": "text that is not blank",
    "tuple_type": "a list of texts",
    "dict_type": "a table",
    "float_type": "a number",
    "greater_than_equal": "at least {ge:,.0f}",
    "less_than_equal": "at most {le:,.0f}",
}


def _checked_value(key: str, value: Any, annotation: Any, place: str) -> Any:
    from pydantic import TypeAdapter, ValidationError  # imported late, since most users have no config file

    try:
        return TypeAdapter(annotation).validate_python(tuple(value) if isinstance(value, list) else value, strict=True)
    except ValidationError as error:
        first = error.errors()[0]
        expected = _EXPECTED_BY_ERROR.get(first["type"], "valid").format(**first.get("ctx", {}))
        subject = f'every value in "{key}"' if first["loc"] else f'"{key}"'
        raise WorkbenchError(f"{place}: {subject} must be {expected}.") from None


def _checked_fields(record_type: Any, table: Any, place: str, sections: Collection[str] = ()) -> dict[str, Any]:
    """Validate a TOML table against a dataclass's fields. The fields in `sections` only have to be tables."""
    if not isinstance(table, dict):
        raise WorkbenchError(f"{place}: must be a table.")
    declared = {one.name: one for one in fields(record_type) if one.name not in _NOT_IN_FILES}
    for key in table.keys() - declared.keys():
        raise WorkbenchError(f'{place}: "{key}" is not a setting. Use {", ".join(declared)}.')
    checked = {
        key: _checked_value(key, table[key], dict if key in sections else declared[key].type, place) for key in table
    }
    for name, one in declared.items():
        if name not in table and one.default is MISSING and one.default_factory is MISSING:
            raise WorkbenchError(f'{place}: "{name}" is missing.')
    return checked


def phrase_settings(table: Any, place: str) -> PhraseSettings:
    return PhraseSettings(**_checked_fields(PhraseSettings, table, place))


def _endpoint(table: Any, place: str) -> Endpoint:
    return Endpoint(**_checked_fields(Endpoint, table, place))


def _application(table: Any, place: str) -> WebApplication:
    application = WebApplication(**_checked_fields(WebApplication, table, place))
    if not (application.body or application.protocol):
        raise WorkbenchError(f'{place}: the table needs a "protocol" or a "body".')
    return application


def _price(table: Any, place: str) -> Price:
    return Price(**_checked_fields(Price, table, place))


def _named_model(name: str, table: Any, place: str) -> NamedModel:
    model = table.get("model") if isinstance(table, dict) else None
    if ":" in name or not isinstance(model, str) or ":" not in model:
        raise WorkbenchError(
            f'{place}: the table needs a name without ":", and a line like model = "groq:openai/gpt-oss-20b".'
        )
    parameters = {}
    try:
        for key, value in table.items():
            if key != "model":
                axis = parameter(key)
                parameters[axis.name] = axis.read(value)
        return NamedModel(model, Settings(parameters))
    except (WorkbenchError, TypeError) as error:  # TypeError: a TOML date cannot be written as JSON
        problem = str(error).removeprefix("--")  # here the axis is a setting, not a flag
        raise WorkbenchError(f"{place}: {problem}") from error


def _scorer(table: Any, place: str) -> ScorerSettings:
    scorer = ScorerSettings(**_checked_fields(ScorerSettings, table, place))
    is_function = scorer.function and not scorer.rubric and not scorer.model
    is_rubric = scorer.rubric and scorer.model and not scorer.function
    if not (is_function or is_rubric):
        raise WorkbenchError(f'{place}: the table needs either function = "module:name", or a "rubric" and a "model".')
    return scorer


def _perturbation(table: Any, place: str) -> PerturbationSettings:
    return PerturbationSettings(**_checked_fields(PerturbationSettings, table, place))


def _tag_values(table: Any, place: str) -> dict[str, tuple[str, ...]]:
    if not isinstance(table, dict):
        raise WorkbenchError(f'{place}: "must_pass" must be a table of tags, such as {{ priority = "high" }}.')
    lists = {tag: values if isinstance(values, list) else [values] for tag, values in table.items()}
    return {tag: tuple(map(str, values)) for tag, values in lists.items()}


def _experiment(table: Any, place: str) -> Experiment:
    """Read an experiment's table. Its keys are the options of a run, which may be spelled like their flags."""
    if not isinstance(table, dict):
        raise WorkbenchError(f"{place}: must be a table.")
    names = {spelling: name for name, option in run_options().items() for spelling in (name, option.flag[2:])}
    names |= {"baseline": "baseline", "must_pass": "must_pass", "must-pass": "must_pass"}
    options: dict[str, Any] = {}
    for key, value in table.items():
        if key not in names:
            raise WorkbenchError(
                f'{place}: "{key}" is not a setting. Use {", ".join(run_options())}, baseline, must_pass.'
            )
        options[names[key]] = value
    baseline = options.pop("baseline", "")
    _checked_value("baseline", baseline, str, place)
    must_pass = _tag_values(options.pop("must_pass", {}), place)
    if isinstance(options.get("targets"), dict):
        options["targets"] = [f"{metric}={value}" for metric, value in options["targets"].items()]
    if not options.get("models"):
        raise WorkbenchError(f'{place}: "models" is missing.')
    try:
        return Experiment(RunSpec(()).changed(**options), Path(baseline) if baseline else None, must_pass)
    except WorkbenchError as error:
        raise WorkbenchError(f"{place}: {str(error).removeprefix('--')}") from error


def _settings_in(path: Path) -> dict[str, Any]:
    """Return the validated settings that a file contains, by the names of `Config`'s fields."""
    if not path.exists():
        return {}
    readers = {
        "endpoints": _endpoint,
        "applications": _application,
        "prices": _price,
        "scorers": _scorer,
        "perturbations": _perturbation,
        "experiments": _experiment,
    }
    settings = _checked_fields(Config, read_toml(path), str(path), sections=(*readers, "models", "phrases"))
    for section, read in readers.items():
        tables = settings.get(section, {})
        settings[section] = {
            name: read(table, f"{path}, [{section}.{_toml_key(name)}]") for name, table in tables.items()
        }
    tables = settings.get("models", {})
    settings["models"] = {name: _named_model(name, table, f"{path}, [models.{name}]") for name, table in tables.items()}
    if "phrases" in settings:
        settings["phrases"] = phrase_settings(settings["phrases"], f"{path}, [phrases]")
    return settings


def _toml_key(name: str) -> str:
    return name if name.replace("-", "_").isidentifier() else f'"{name}"'


def origin_of(url: str) -> list[str]:
    """Return the URL's scheme, and its host with the port."""
    return re.split(r"[/?#\\]+", url.lower())[:2]


def _distrust_addresses(project: dict[str, Any], own: Config) -> None:
    """Mark addresses that only the project file names as untrusted. Raise if it redirects a built-in provider."""
    for name in project["endpoints"].keys() & set(_BUILT_IN_PROVIDERS):
        raise WorkbenchError(f"{PROJECT_FILE}, [endpoints.{name}]: a project cannot redirect a built-in provider.")
    known = [origin_of(endpoint.base_url) for endpoint in own.endpoints.values()]
    known += [origin_of(application.url) for application in own.applications.values()]
    for section, address_key in (("endpoints", "base_url"), ("applications", "url")):
        for name, settings in project[section].items():
            if settings == getattr(own, section).get(name):
                continue
            address = getattr(settings, address_key)
            is_known = origin_of(address) in known and "${" not in "".join(origin_of(address))
            project[section][name] = replace(settings, untrusted=not is_known, from_project=True)


def load_own_config() -> Config:
    """Load the user's config file, without the project file."""
    return Config(**_settings_in(config_path()))


def load_config() -> Config:
    """Read and validate the config file and the project file. The project file takes precedence."""
    own = load_own_config()
    project = _settings_in(PROJECT_FILE)
    if not project:
        return own
    _distrust_addresses(project, own)
    merged: dict[str, Any] = {
        name: {**getattr(own, name), **value} if isinstance(value, dict) else value for name, value in project.items()
    }
    return replace(own, **merged)


def without_own_phrases(config: Config) -> Config:
    """Return the config without the user's own phrases, so that a project scores the same on any machine."""
    project = _settings_in(PROJECT_FILE)
    if not project.get("experiments"):
        return config
    return replace(config, phrases=project.get("phrases", PhraseSettings()))


@contextmanager
def editing(path: Path) -> Iterator[dict[str, Any]]:
    """Change a TOML file, keeping the rest of it and its comments."""
    import tomlkit  # saves 40 ms on every command that only reads

    text = ""
    if path.exists():
        read_toml(path)  # a broken file gets its usual message and stays as it is
        text = read_text(path)
    document = tomlkit.parse(text)
    yield document
    write_file(path, tomlkit.dumps(document).encode())


def save_phrases(phrases: PhraseSettings) -> None:
    """Rewrite `[phrases]`, in the project file if that has the table."""
    with editing(PROJECT_FILE if "phrases" in _settings_in(PROJECT_FILE) else config_path()) as document:
        table = document.setdefault("phrases", {})
        for key, value in asdict(phrases).items():
            table[key] = list(value) if isinstance(value, tuple) else value
