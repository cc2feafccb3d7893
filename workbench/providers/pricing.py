"""What a response cost: from the config file's prices, else from genai-prices, else unknown."""

import json
from contextlib import suppress
from dataclasses import astuple
from functools import lru_cache

from workbench.config import Config, Price, cache_folder
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.providers.base import Provider
from workbench.records import Usage
from workbench.text import digest, now

_PROBE = 1000
_LOWEST_TIER = 30_000  # some models charge more for prompts well beyond this


def _listed(price_list: str, model: str, usage: Usage) -> float | None:
    import genai_prices  # 0.25 s, spent only when a price is needed

    counts = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        found = genai_prices.calc_price(counts, model, provider_id=price_list)
    except (LookupError, ValueError):
        return None
    return float(found.total_price) or None


def _probed_price(price_list: str, model: str) -> Price | None:
    probes = (
        Usage(_PROBE, 0),
        Usage(0, _PROBE),
        Usage(_PROBE, 0, cache_read=_PROBE),
        Usage(_PROBE, 0, cache_write=_PROBE),
    )
    costs = (_listed(price_list, model, probe) for probe in probes)
    fresh, output, read, write = (None if cost is None else cost * 1e6 / _PROBE for cost in costs)
    return None if fresh is None or output is None else Price(fresh, output, read, write)


@lru_cache(maxsize=256)
def _listed_price(price_list: str, model: str, day: str) -> Price | None:
    """Kept on disk for the day, which saves each later command 0.35 s, and each response 0.24 ms."""
    from importlib.metadata import version

    path, edition = cache_folder() / "prices" / digest(price_list, model), f"{day} {version('genai-prices')}"
    with suppress(OSError, ValueError, LookupError, TypeError):
        kept = json.loads(path.read_bytes())[edition]
        return kept and Price(*kept)
    price = _probed_price(price_list, model)
    with suppress(WorkbenchError):
        write_file(path, json.dumps({edition: price and astuple(price)}).encode())
    return price


class Tariff:
    def __init__(self, name: str, provider: Provider, config: Config) -> None:
        self._provider, self._day = provider, now()[:10]
        self._own = config.prices.get(name) or (Price(0, 0) if provider.free else None)

    @property
    def price(self) -> Price | None:
        if self._own or not self._provider.price_list:
            return self._own
        return _listed_price(self._provider.price_list, self._provider.model, self._day)

    def cost(self, usage: Usage) -> float | None:
        price = self.price
        if price == Price(0, 0):
            return 0.0
        if price is None or usage.input is None or usage.output is None:
            return None
        if usage.input > _LOWEST_TIER and not self._own and self._provider.price_list:
            return _listed(self._provider.price_list, self._provider.model, usage)
        return (
            max(0, usage.input - usage.cache_read - usage.cache_write) * price.input
            + usage.cache_read * (price.input if price.cache_read is None else price.cache_read)
            + usage.cache_write * (price.input if price.cache_write is None else price.cache_write)
            + usage.output * price.output
        ) / 1e6

    def output_cost(self, usage: Usage) -> float | None:
        return None if self.price is None or usage.output is None else usage.output * self.price.output / 1e6
