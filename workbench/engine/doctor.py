"""Checking the set-up: config, data, keys, models and the database."""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.config import Config, config_path, load_config
from workbench.datasets.loading import list_datasets, load_dataset
from workbench.errors import WorkbenchError
from workbench.keys import secret
from workbench.providers import make_provider, provider_for
from workbench.providers.catalogue import list_all, listable
from workbench.providers.local import MODELS, model_file
from workbench.store.database import Store
from workbench.store.runs import list_runs
from workbench.text import plural
from workbench.transfer.prompts import load_prompt, prompt_names


@dataclass(frozen=True, slots=True)
class Checkup:
    part: str
    name: str
    fine: bool | None
    """None: not set up, which is no fault."""
    detail: str


def _data(extra: str | None) -> Iterator[Checkup]:
    entries = list_datasets()
    names = [name for name, entry in entries.items() if not (entry.official and "_" in name)]
    for name in dict.fromkeys([*names, *([extra] if extra else [])]):
        if name != extra and not entries[name].present:
            yield Checkup("data", name, None, "not downloaded; `rgb-workbench data fetch` gets it")
            continue
        try:
            dataset = load_dataset(name)
            yield Checkup("data", name, True, f"{plural(len(dataset), 'sample')}: {', '.join(dataset.tasks)}")
        except WorkbenchError as error:
            yield Checkup("data", name, False, str(error))


def _models(config: Config, wanted: Sequence[str]) -> Iterator[Checkup]:
    askable = []
    for prefix in listable(config):
        variable = make_provider(prefix, "", config).key_env
        if variable:
            yield Checkup("key", variable, True if secret(variable) else None, "set" if secret(variable) else "not set")
        if prefix != "local" and (not variable or secret(variable)):
            askable.append(prefix)
    here = [name for name in MODELS if model_file(name).exists()]
    yield Checkup("models", "local", True, f"downloaded: {', '.join(here)}" if here else "downloaded on first use")
    listings = {listing.provider: listing for listing in list_all(askable, config)}
    for prefix, listing in listings.items():
        absent = None if prefix == "ollama" else False  # Ollama needs no key, so nothing says that it is meant to run
        yield Checkup(
            "models",
            prefix,
            absent if listing.problem else True,
            listing.problem or plural(len(listing.models), "model"),
        )
    for model in wanted:
        try:
            provider_for(model, config).check()
            known = config.models[model].model if model in config.models else model
            offered = listings.get(known.partition(":")[0])
            fine = offered is None or bool({known, f"{known}:latest"} & set(offered.models))
            yield Checkup("models", model, fine, "ready" if fine else "not in its provider's list")
        except WorkbenchError as error:
            yield Checkup("models", model, False, str(error))


def _database(path: Path) -> Iterator[Checkup]:
    try:
        with Store(path, write=False, verify=False) as store:
            store.verify()
            detail = f"sound, {plural(len(list_runs(store)), 'run')}" if path.exists() else "made by the first run"
            yield Checkup("database", str(path), not store.read_only, "read-only" if store.read_only else detail)
            for name in prompt_names():
                try:
                    load_prompt(name, store)
                except WorkbenchError as error:
                    yield Checkup("prompt", name, False, str(error))
    except WorkbenchError as error:
        yield Checkup("database", str(path), False, str(error))


def checkups(database: Path, models: Sequence[str] = (), data: str | None = None) -> Iterator[Checkup]:
    config, path = Config(), config_path()
    try:
        config = load_config()
        yield Checkup(
            "config", str(path), True if path.exists() else None, "valid" if path.exists() else "none; optional"
        )
    except WorkbenchError as error:
        yield Checkup("config", str(path), False, str(error))
    yield from _data(data)
    yield from _models(config, models)
    yield from _database(database)
