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
    provider: str
    models: tuple[str, ...] = ()
    problem: str = ""
    key_env: str | None = None
    """The variable that holds its key, if it needs one."""


def listable(config: Config) -> list[str]:
    return [name for name in provider_names(config) if name not in ("python", "app") or name in config.endpoints]


async def list_models(prefix: str, config: Config) -> Listing:
    provider = make_provider(prefix, "", replace(config, timeout=config.timeout or 10))
    try:
        if prefix != "local":
            provider.check()
            await provider.open(lambda *_: None)
        return Listing(
            prefix, tuple(f"{prefix}:{model}" for model in await provider.list_models()), "", provider.key_env
        )
    except (WorkbenchError, Fault) as error:
        return Listing(prefix, problem=str(error), key_env=provider.key_env)
    finally:
        await provider.close()


def list_all(prefixes: Sequence[str], config: Config) -> list[Listing]:
    async def gather() -> list[Listing]:
        return await asyncio.gather(*(list_models(prefix, config) for prefix in prefixes))

    return asyncio.run(gather())
