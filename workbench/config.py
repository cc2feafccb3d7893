"""The config file, and where the workbench keeps its files."""

import os
import tomllib
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import platformdirs

from workbench.axes import Settings, parameter
from workbench.errors import WorkbenchError
from workbench.fileio import read_text, write_file

APP = "rgb-workbench"


def data_folder() -> Path:
    return platformdirs.user_data_path(APP, appauthor=False)


def cache_folder() -> Path:
    return platformdirs.user_cache_path(APP, appauthor=False)


def database_path(given: str | Path | None = None) -> Path:
    return Path(given or os.environ.get("RGB_WORKBENCH_DB") or data_folder() / "workbench.db").expanduser()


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
    base_url: str
    key_env: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class WebApplication:
    url: str
    body: Mapping[str, Any]
    answer: str = "@"
    documents: str = ""
    """Both are JMESPath expressions into the reply."""
    method: str = "POST"
    key_env: str | None = None
    headers: Mapping[str, str] = field(default_factory=dict)
    query: Mapping[str, str] = field(default_factory=dict)


@dataclass(frozen=True, slots=True)
class Price:
    """Dollars per million tokens. Cached tokens cost as much as input unless stated."""

    input: float
    output: float
    cache_read: float | None = None
    cache_write: float | None = None


@dataclass(frozen=True, slots=True)
class PhraseSettings:
    """The user's changes to `fuzzy` scoring."""

    rejection: tuple[str, ...] = ()
    error: tuple[str, ...] = ()
    disable: tuple[str, ...] = ()
    threshold: float = 88.0
    name_threshold: float = 85.0
    answer_field: str = ""
    """The field that holds the answer of a JSON response, where it has none of the usual names."""


@dataclass(frozen=True, slots=True)
class NamedModel:
    model: str
    parameters: Mapping[str, Any]


@dataclass(frozen=True, slots=True)
class ScorerSettings:
    """One of the user's own scorers: a function, or a rubric and the model that applies it."""

    function: str = ""
    rubric: str = ""
    model: str = ""
    lower_is_better: bool = False
    timeout: float = 10.0
    """Seconds for one call of the function."""


@dataclass(frozen=True, slots=True)
class Config:
    endpoints: Mapping[str, Endpoint] = field(default_factory=dict)
    prices: Mapping[str, Price] = field(default_factory=dict)
    phrases: PhraseSettings = PhraseSettings()
    timeout: float | None = None
    author: str | None = None
    deadline: float | None = None
    models: Mapping[str, NamedModel] = field(default_factory=dict)
    applications: Mapping[str, WebApplication] = field(default_factory=dict)
    scorers: Mapping[str, ScorerSettings] = field(default_factory=dict)


_NUMBER = (int, float)
_TYPE_NAMES = {
    bool: "true or false",
    str: "text in quotes",
    list: "a list of texts",
    dict: "a table",
    _NUMBER: "a number",
}
_FIELDS: dict[type, dict[str, Any]] = {
    Config: {
        "endpoints": dict,
        "prices": dict,
        "phrases": dict,
        "models": dict,
        "applications": dict,
        "scorers": dict,
        "author": str,
    }
    | dict.fromkeys(("timeout", "deadline"), _NUMBER),
    Endpoint: {"base_url": str, "key_env": str, "headers": dict, "query": dict},
    WebApplication: dict.fromkeys(("url", "answer", "documents", "method", "key_env"), str)
    | dict.fromkeys(("body", "headers", "query"), dict),
    ScorerSettings: {"function": str, "rubric": str, "model": str, "lower_is_better": bool, "timeout": _NUMBER},
    Price: dict.fromkeys(("input", "output", "cache_read", "cache_write"), _NUMBER),
    PhraseSettings: dict.fromkeys(("rejection", "error", "disable"), list)
    | dict.fromkeys(("threshold", "name_threshold"), _NUMBER)
    | {"answer_field": str},
}


def _table(shape: type, table: Any, place: str, required: tuple[str, ...] = ()) -> dict[str, Any]:
    if not isinstance(table, dict):
        raise WorkbenchError(f"{place}: must be a table.")
    fields = _FIELDS[shape]
    for key, value in table.items():
        if key not in fields:
            raise WorkbenchError(f'{place}: "{key}" is not a setting. Use {", ".join(fields)}.')
        texts = not isinstance(value, list) or all(isinstance(item, str) and item.strip() for item in value)
        if not isinstance(value, fields[key]) or (isinstance(value, bool) and fields[key] is not bool) or not texts:
            raise WorkbenchError(f'{place}: "{key}" must be {_TYPE_NAMES[fields[key]]}.')
        if key in ("headers", "query") and not all(isinstance(item, str) for item in value.values()):
            raise WorkbenchError(f'{place}: every value in "{key}" must be text in quotes.')
        low, high = (50, 100) if key.endswith("threshold") else (0, 1e9)
        if isinstance(value, _NUMBER) and not low <= value <= high:
            raise WorkbenchError(f'{place}: "{key}" must be between {low} and {high:,.0f}.')
    for key in required:
        if key not in table:
            raise WorkbenchError(f'{place}: "{key}" is missing.')
    return {key: tuple(value) if isinstance(value, list) else value for key, value in table.items()}


def phrase_settings(table: Any, place: str) -> PhraseSettings:
    return PhraseSettings(**_table(PhraseSettings, table, place))


def _named_model(name: str, table: Any, place: str) -> NamedModel:
    if not (isinstance(table, dict) and isinstance(table.get("model"), str) and ":" in table["model"]) or ":" in name:
        raise WorkbenchError(f'{place}: needs a name without ":", and a line like model = "groq:openai/gpt-oss-20b".')
    try:
        parameters = {(axis := parameter(key)).name: axis.read(value) for key, value in table.items() if key != "model"}
        return NamedModel(table["model"], Settings(parameters))
    except (WorkbenchError, TypeError) as error:  # a TOML date is no JSON
        raise WorkbenchError(f"{place}: {str(error).removeprefix('--')}") from error


def _scorer(table: Any, place: str) -> ScorerSettings:
    scorer = ScorerSettings(**_table(ScorerSettings, table, place))
    if bool(scorer.function) == bool(scorer.rubric) or bool(scorer.rubric) != bool(scorer.model):
        raise WorkbenchError(f'{place}: needs either function = "module:name", or a "rubric" and a "model".')
    return scorer


def load_config() -> Config:
    path = config_path()
    if not path.exists():
        return Config()
    top = _table(Config, read_toml(path), str(path))
    top["endpoints"] = {
        name: Endpoint(**_table(Endpoint, table, f"{path}, [endpoints.{name}]", ("base_url",)))
        for name, table in top.get("endpoints", {}).items()
    }
    top["applications"] = {
        name: WebApplication(**_table(WebApplication, table, f"{path}, [applications.{name}]", ("url", "body")))
        for name, table in top.get("applications", {}).items()
    }
    top["prices"] = {
        name: Price(**_table(Price, table, f'{path}, [prices."{name}"]', ("input", "output")))
        for name, table in top.get("prices", {}).items()
    }
    top["models"] = {
        name: _named_model(name, table, f"{path}, [models.{name}]") for name, table in top.get("models", {}).items()
    }
    top["scorers"] = {
        name: _scorer(table, f"{path}, [scorers.{name}]") for name, table in top.get("scorers", {}).items()
    }
    top["phrases"] = phrase_settings(top.get("phrases", {}), f"{path}, [phrases]")
    return Config(**top)


def save_phrases(phrases: PhraseSettings) -> None:
    """Rewrite `[phrases]`, keeping the rest of the file and its comments."""
    import tomlkit  # saves 40 ms on every command that only reads

    path = config_path()
    if path.exists():
        read_toml(path)  # a broken file gets its usual message and stays as it is
    document = tomlkit.parse(read_text(path) if path.exists() else "")
    table = document.setdefault("phrases", tomlkit.table())
    for key in _FIELDS[PhraseSettings]:
        value = getattr(phrases, key)
        table[key] = list(value) if isinstance(value, tuple) else value
    write_file(path, tomlkit.dumps(document).encode())
