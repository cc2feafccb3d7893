"""Reading rate-limit headers and stated waits."""

import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime

from workbench.providers.base import Allowance

_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h|d)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}


def seconds_until(value: str | None) -> float | None:
    """From "7", "2m59.56s", an RFC 3339 time or an HTTP date."""
    if not value:
        return None
    try:
        return max(0.0, number) if math.isfinite(number := float(value)) else None
    except ValueError:
        pass
    if not _DURATION.sub("", value):
        return sum(float(amount) * _SECONDS[unit] for amount, unit in _DURATION.findall(value))
    from email.utils import parsedate_to_datetime

    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            return max(0.0, (parse(value) - datetime.now(UTC)).total_seconds())
        except (ValueError, TypeError):
            continue
    return None


def allowances(headers: Mapping[str, str]) -> dict[str, Allowance]:
    fields: dict[str, dict[str, str]] = {}
    for name, value in headers.items():
        if name.startswith("x-ratelimit-"):
            field, _, kind = name.removeprefix("x-ratelimit-").partition("-")
        elif name.startswith("anthropic-ratelimit-"):
            kind, _, field = name.removeprefix("anthropic-ratelimit-").rpartition("-")
        else:
            continue
        if kind == "requests" or kind.endswith("tokens"):
            fields.setdefault(kind, {})[field] = value
    found = {}
    for kind, values in fields.items():
        reset, remaining, limit = (
            seconds_until(values.get("reset")),
            values.get("remaining", ""),
            values.get("limit", ""),
        )
        if reset is not None and remaining.isdecimal():
            found[kind] = Allowance(int(remaining), reset, int(limit) if limit.isdecimal() else None)
    return found


def retry_after(headers: Mapping[str, str], words: str) -> float | None:
    if (milliseconds := seconds_until(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    stated = re.search(r'(?:try again in |retry in |retrydelay": ")((?:[\d.]+[a-z]{1,2})+)', words)
    spent = [one.reset for one in allowances(headers).values() if not one.remaining and not one.rate]
    waits = (seconds_until(headers.get("retry-after")), seconds_until(stated and stated[1]), max(spent, default=None))
    return next((wait for wait in waits if wait is not None), None)


def daily_quota(words: str) -> tuple[Allowance, int] | None:
    """From Groq's "Limit 1000, Used 1000, Requested 1". The quota comes back steadily over a day."""
    stated = re.search(r"limit:? ([1-9]\d*), used:? (\d+), requested:? ~?(\d+)", words)
    if not stated:
        return None
    limit, used, wanted = map(int, stated.groups())
    return Allowance(limit - used, 86400 * used / limit, limit), wanted
