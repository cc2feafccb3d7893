"""Checking the set-up: config, data, keys, models and the database."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path

from workbench.config import Config, config_path, load_config
from workbench.datasets.loading import list_datasets, load_dataset
from workbench.errors import WorkbenchError
from workbench.keys import secret
from workbench.providers import make_provider, model_id_of, provider_for
from workbench.providers.catalogue import Listing, list_all, listable
from workbench.providers.local import MODELS, model_file
from workbench.store.database import Store
from workbench.store.runs import list_runs
from workbench.text import plural
from workbench.transfer.prompts import load_prompt, prompt_names


@dataclass(frozen=True, slots=True)
class Checkup:
    """The result of checking one thing."""

    part: str
    name: str
    fine: bool | None
    """Whether the check passed. It is None for something optional that is not set up."""
    detail: str


def _check_dataset(name: str) -> Checkup:
    try:
        dataset = load_dataset(name)
        return Checkup("data", name, True, f"{plural(len(dataset), 'sample')}: {', '.join(dataset.tasks)}")
    except WorkbenchError as error:
        return Checkup("data", name, False, str(error))


def _check_data(requested: str | None) -> Iterator[Checkup]:
    entries = list_datasets()
    names = []
    for name, entry in entries.items():
        is_official_variant = entry.official and "_" in name
        if not is_official_variant:
            names.append(name)
    if requested and requested not in names:
        names.append(requested)
    for name in names:
        if name == requested or entries[name].present:
            yield _check_dataset(name)
        else:
            yield Checkup("data", name, None, "not downloaded; `rgb-workbench data fetch` gets it")


def _check_embedded_models() -> Checkup:
    downloaded = [name for name in MODELS if model_file(name).exists()]
    detail = f"downloaded: {', '.join(downloaded)}" if downloaded else "downloaded on first use"
    return Checkup("models", "local", True, detail)


def _check_listing(listing: Listing) -> Checkup:
    if not listing.problem:
        return Checkup("models", listing.provider, True, plural(len(listing.models), "model"))
    # Ollama needs no key, so nothing says that it is meant to be running.
    fine = None if listing.provider == "ollama" else False
    return Checkup("models", listing.provider, fine, listing.problem)


def _check_model(name: str, config: Config, listings: Mapping[str, Listing]) -> Checkup:
    try:
        provider_for(name, config).check()
    except WorkbenchError as error:
        return Checkup("models", name, False, str(error))
    model_id = model_id_of(name, config)
    listing = listings.get(model_id.partition(":")[0])
    if listing is None or model_id in listing.models or f"{model_id}:latest" in listing.models:
        return Checkup("models", name, True, "ready")
    return Checkup("models", name, False, "not in its provider's list")


def _check_providers(config: Config, requested_models: Sequence[str]) -> Iterator[Checkup]:
    to_list = []
    for prefix in listable(config):
        key_env = make_provider(prefix, "", config).key_env
        if key_env:
            if not secret(key_env):
                yield Checkup("key", key_env, None, "not set")
                continue
            yield Checkup("key", key_env, True, "set")
        if prefix != "local":
            to_list.append(prefix)
    yield _check_embedded_models()
    listings = {listing.provider: listing for listing in list_all(to_list, config)}
    for listing in listings.values():
        yield _check_listing(listing)
    for name in requested_models:
        yield _check_model(name, config, listings)


def _check_prompts(store: Store) -> Iterator[Checkup]:
    """Yield a failed check for each broken prompt."""
    for name in prompt_names():
        try:
            load_prompt(name, store)
        except WorkbenchError as error:
            yield Checkup("prompt", name, False, str(error))


def _check_database(path: Path) -> Iterator[Checkup]:
    try:
        with Store(path, write=False, verify=False) as store:
            store.verify()
            detail = f"intact, {plural(len(list_runs(store)), 'run')}" if path.exists() else "the first run creates it"
            if store.read_only:
                yield Checkup("database", str(path), False, "read-only")
            else:
                yield Checkup("database", str(path), True, detail)
            yield from _check_prompts(store)
    except WorkbenchError as error:
        yield Checkup("database", str(path), False, str(error))


def _check_config() -> tuple[Config, Checkup]:
    """Return the config for the other checks, and its own check. A broken file gives the default config."""
    path = config_path()
    try:
        config = load_config()
    except WorkbenchError as error:
        return Config(), Checkup("config", str(path), False, str(error))
    if path.exists():
        return config, Checkup("config", str(path), True, "valid")
    return config, Checkup("config", str(path), None, "not created (optional)")


def checkups(database: Path, models: Sequence[str] = (), data: str | None = None) -> Iterator[Checkup]:
    """Check the whole set-up, and also the given models and dataset."""
    config, config_checkup = _check_config()
    yield config_checkup
    yield from _check_data(data)
    yield from _check_providers(config, models)
    yield from _check_database(database)
