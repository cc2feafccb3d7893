"""Asking each provider which models it offers now."""

import asyncio
from collections.abc import Sequence
from dataclasses import dataclass, replace

from workbench.config import Config
from workbench.errors import WorkbenchError
from workbench.providers import make_provider, provider_names
from workbench.providers.base import Fault


@dataclass(frozen=True, slots=True)
class Listing:
    """A provider's models, or the problem that kept them from being listed."""

    provider: str
    models: tuple[str, ...] = ()
    problem: str = ""
    key_env: str | None = None
    """The variable that holds the provider's key, if it needs one."""


def listable(config: Config) -> list[str]:
    """Return the providers that can list their models. The user's own applications cannot.

    An endpoint that only the project file describes is left out, since listing would contact it.
    """
    from_project = {name for name, endpoint in config.endpoints.items() if endpoint.from_project}
    names = [name for name in provider_names(config) if name not in ("python", "app") or name in config.endpoints]
    return [name for name in names if name not in from_project]


async def list_models(prefix: str, config: Config) -> Listing:
    provider = make_provider(prefix, "", replace(config, timeout=config.timeout or 10))
    try:
        if prefix != "local":
            provider.check()
            await provider.open(lambda *_: None)
        models = await provider.list_models()
        return Listing(prefix, tuple(f"{prefix}:{model}" for model in models), key_env=provider.key_env)
    except (WorkbenchError, Fault) as error:
        return Listing(prefix, problem=str(error), key_env=provider.key_env)
    finally:
        await provider.close()


def list_all(prefixes: Sequence[str], config: Config) -> list[Listing]:
    """Ask all these providers at once."""

    async def gather() -> list[Listing]:
        return await asyncio.gather(*(list_models(prefix, config) for prefix in prefixes))

    return asyncio.run(gather())
