"""Pricing a response. The price comes from the config file, else from genai-prices, else it is unknown."""

import json
from collections.abc import Mapping
from contextlib import suppress
from dataclasses import astuple
from functools import lru_cache
from typing import Any

from workbench.axes import NO_SETTINGS, Settings
from workbench.config import Config, Price, cache_folder
from workbench.errors import WorkbenchError
from workbench.fileio import write_file
from workbench.providers.base import Provider
from workbench.records import Usage
from workbench.text import digest, now
from workbench.user_code import IMPORT_LOCK

_PROBE_TOKENS = 1000
_LONG_PROMPT = 30_000  # some models charge more for prompts well beyond this many tokens
_FREE = Price(0, 0)
_TIER_FIELDS = ("service_tier", "speed")


def tier_in(fields: Mapping[str, Any]) -> Settings:
    """Return the service tier that a request's parameters ask for, or that a reply states."""
    return Settings({name: fields[name] for name in _TIER_FIELDS if isinstance(fields.get(name), str)})


def _listed_cost(price_list: str, model: str, tier: Settings, usage: Usage) -> float | None:
    """Return the cost according to genai-prices, or None if it has no price for the model."""
    with IMPORT_LOCK:
        import genai_prices  # 0.25 s, spent only when a price is needed

    counts = genai_prices.Usage(
        input_tokens=usage.input,
        output_tokens=usage.output,
        cache_read_tokens=usage.cache_read,
        cache_write_tokens=usage.cache_write,
    )
    try:
        calculation = genai_prices.calc_price(counts, model, provider_id=price_list, price_context=dict(tier))
    except (LookupError, ValueError):
        return None
    return float(calculation.total_price) or None


def _probe_price(price_list: str, model: str, tier: Settings) -> Price | None:
    """Find the price of each kind of token, by asking genai-prices for the cost of that kind alone."""

    def per_million(usage: Usage) -> float | None:
        cost = _listed_cost(price_list, model, tier, usage)
        return None if cost is None else cost * 1e6 / _PROBE_TOKENS

    input_price = per_million(Usage(_PROBE_TOKENS, 0))
    output_price = per_million(Usage(0, _PROBE_TOKENS))
    if input_price is None or output_price is None:
        return None
    return Price(
        input_price,
        output_price,
        cache_read=per_million(Usage(_PROBE_TOKENS, 0, cache_read=_PROBE_TOKENS)),
        cache_write=per_million(Usage(_PROBE_TOKENS, 0, cache_write=_PROBE_TOKENS)),
    )


@lru_cache(maxsize=256)
def _listed_price(price_list: str, model: str, tier: Settings, day: str) -> Price | None:
    """Return the listed price, cached for the day. That saves each later command 0.35 s, and each response 0.24 ms."""
    from importlib.metadata import version

    path = cache_folder() / "prices" / digest(price_list, model, tier.text)
    cache_key = f"{day} {version('genai-prices')}"
    with suppress(OSError, ValueError, LookupError, TypeError):
        cached = json.loads(path.read_bytes())[cache_key]
        return Price(*cached) if cached else None
    price = _probe_price(price_list, model, tier)
    entry = {cache_key: astuple(price) if price else None}
    with suppress(WorkbenchError):
        write_file(path, json.dumps(entry).encode())
    return price


class Pricing:
    """One model's prices. A price in the config file holds for every service tier."""

    def __init__(self, name: str, provider: Provider, config: Config) -> None:
        self._provider = provider
        self._day = now()[:10]
        self._configured = config.prices.get(name)
        if provider.free and not self._configured:
            self._configured = _FREE

    def price(self, tier: Settings = NO_SETTINGS) -> Price | None:
        if self._configured or not self._provider.price_list:
            return self._configured
        return _listed_price(self._provider.price_list, self._provider.model, tier, self._day)

    def cost(self, usage: Usage, tier: Settings) -> float | None:
        """Return the cost in dollars, or None if the price or the token counts are unknown."""
        price = self.price(tier)
        if price == _FREE:
            return 0.0
        if price is None or usage.input is None or usage.output is None:
            return None
        if usage.input > _LONG_PROMPT and not self._configured and self._provider.price_list:
            return _listed_cost(self._provider.price_list, self._provider.model, tier, usage)
        uncached = max(0, usage.input - usage.cache_read - usage.cache_write)
        read_price = price.input if price.cache_read is None else price.cache_read
        write_price = price.input if price.cache_write is None else price.cache_write
        input_cost = uncached * price.input + usage.cache_read * read_price + usage.cache_write * write_price
        return (input_cost + usage.output * price.output) / 1e6

    def output_cost(self, usage: Usage, tier: Settings) -> float | None:
        price = self.price(tier)
        if price is None or usage.output is None:
            return None
        return usage.output * price.output / 1e6
