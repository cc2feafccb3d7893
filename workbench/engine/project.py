"""Writing a project file from a run, with copies of all that the run read."""

import re
from collections.abc import Mapping
from dataclasses import asdict, fields
from pathlib import Path
from typing import Any
from urllib.parse import parse_qsl

from workbench.analysis.gate import measured_rows
from workbench.config import PROJECT_FILE, Config, PhraseSettings, editing, read_toml
from workbench.datasets.columns import ReadOptions
from workbench.datasets.loading import is_built_in, list_datasets, load_dataset
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.keys import is_secret_name, variables_in, without_password
from workbench.options import run_options
from workbench.providers import PROVIDERS, model_id_of
from workbench.records import RunSpec
from workbench.store.database import Store
from workbench.store.prompts import run_prompts
from workbench.store.runs import get_run
from workbench.suites.prompts import BUILT_IN
from workbench.text import to_json
from workbench.transfer.baselines import write_baseline
from workbench.transfer.prompts import prompt_toml

_FOLDER = Path("eval")


def _copy(content: bytes, name: str) -> str:
    path = _FOLDER / name
    if path.exists() and path.read_bytes() != content:
        raise WorkbenchError(f"{path} is already there, with other content. Move it away first.")
    write_file(path, content)
    return path.as_posix()


def _data_options(spec: RunSpec) -> dict[str, Any]:
    if is_built_in(spec.data):
        return {"data": spec.data}
    dataset = load_dataset(spec.data, ReadOptions(**spec.reading))
    named = list_datasets().get(spec.data)
    source = named.path if named else Path(dataset.source)
    reading = {name: value for name, value in asdict(dataset.options).items() if value}
    return {"data": _copy(source.read_bytes(), source.name), **reading}


def _prompt_names(store: Store, run_id: int) -> list[str]:
    """A copied prompt keeps its name, which the baseline may go by."""
    names = []
    for title, prompt in run_prompts(store, run_id).items():
        if BUILT_IN.get(prompt.name) == prompt:
            names.append(prompt.name)
        else:
            text = f"name = {to_json(prompt.name)}\n{prompt_toml(prompt)}"
            names.append(_copy(text.encode(), re.sub(r"\W+", "-", title) + "-prompt.toml"))
    return names


def _without_secrets(table: Mapping[str, Any], owner: str) -> dict[str, Any]:
    """A key that was written out in a header or a query becomes a reference to a variable."""

    def safe(name: str, value: str) -> str:
        is_literal_secret = is_secret_name(name) and not variables_in([value])
        variable = re.sub(r"[^A-Z0-9]+", "_", f"{owner}_{name}".upper())
        return f"${{{variable}}}" if is_literal_secret else value

    safe_table = dict(table)
    for key in ("url", "base_url"):
        if key in table:
            safe_table[key], _, query = without_password(table[key]).partition("?")
            if query:
                safe_table["query"] = dict(parse_qsl(query)) | table.get("query", {})
    for key in ("headers", "query"):
        if key in safe_table:
            safe_table[key] = {name: safe(name, value) for name, value in safe_table[key].items()}
    return safe_table


def as_table(record: Any) -> dict[str, Any]:
    """The settings that are off their defaults."""
    table = {}
    for setting in fields(record):
        value = getattr(record, setting.name)
        if setting.name != "untrusted" and value not in (setting.default, {}):
            table[setting.name] = list(value) if isinstance(value, tuple) else value
    return table


def _tables_used(spec: RunSpec, config: Config) -> dict[str, dict[str, Any]]:
    """The parts of the user's config that the run rests on, by section and name."""
    scorers = {name: config.scorers[name] for name in spec.scorers if name in config.scorers}
    models = list(filter(None, (*spec.models, spec.judge, *(scorer.model for scorer in scorers.values()))))
    ids = [model_id_of(model, config) for model in models]
    return {
        "applications": {
            name: _without_secrets(as_table(one), name)
            for name, one in config.applications.items()
            if f"app:{name}" in ids
        },
        "endpoints": {
            name: _without_secrets(as_table(endpoint), name)
            for name, endpoint in config.endpoints.items()
            if name not in PROVIDERS and any(model.startswith(f"{name}:") for model in ids)
        },
        "models": {
            name: {"model": one.model, **one.parameters} for name, one in config.models.items() if name in models
        },
        "prices": {name: as_table(price) for name, price in config.prices.items() if name in ids},
        "scorers": {name: as_table(scorer) for name, scorer in scorers.items()},
    }


def write_project(store: Store, run_id: int | None, config: Config) -> str:
    """Add the run to the project file as an experiment, with the run as its baseline. Returns a sentence on it."""
    run = get_run(store, run_id)
    if run.kind == "import":
        raise WorkbenchError(f"Run {run.id} was imported, so it cannot be run again.")
    name = re.sub(r"\W+", "-", run.spec.name).strip("-") or "main"
    if PROJECT_FILE.exists() and name in read_toml(PROJECT_FILE).get("experiments", {}):
        raise WorkbenchError(f"{PROJECT_FILE} already has [experiments.{name}]. Give the run another name first.")

    options = {
        key: value for key, value in run.spec.options().items() if key not in ("name", "prompts", "fresh", "unseen")
    }
    options |= _data_options(run.spec)
    if (prompts := _prompt_names(store, run.id)) != ["default"]:
        options["prompts"] = prompts
    if "vary" in options:
        options["vary"] = run_options()["vary"].texts(options["vary"])
    baseline = _FOLDER / f"{name}-baseline.jsonl"
    options["baseline"] = baseline.as_posix()
    is_whole = run.answered == run.total
    if is_whole:
        write_baseline(baseline, measured_rows(store, run.id)[0])

    with editing(PROJECT_FILE) as project:
        for section, tables in (_tables_used(run.spec, config) | {"experiments": {name: options}}).items():
            for key, table in tables.items():
                project.setdefault(section, {}).setdefault(key, table)
        if config.phrases != PhraseSettings():
            project.setdefault("phrases", as_table(config.phrases))
    about_baseline = (
        f"Its baseline is run {run.id}." if is_whole else "The run is not whole, so it has no baseline yet."
    )
    return f"Wrote [experiments.{name}] in {PROJECT_FILE}, and its files in {_FOLDER}/. {about_baseline}"
