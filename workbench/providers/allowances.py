"""Reading rate-limit headers, and the waits and quotas that error messages state."""

import math
import re
from collections import defaultdict
from collections.abc import Mapping
from datetime import UTC, datetime

from workbench.providers.base import Allowance, Quota

SECONDS_A_DAY = 86400
_SECONDS_IN = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": SECONDS_A_DAY}
_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h|d)")
_WAIT_IN_MESSAGE = re.compile(r'(?:try again in |retry in |retrydelay": ")((?:[\d.]+[a-z]{1,2})+)')
_QUOTA_IN_MESSAGE = re.compile(r"limit:? ([1-9]\d*), used:? (\d+), requested:? ~?(\d+)")


def _seconds_until_date(value: str) -> float | None:
    from email.utils import parsedate_to_datetime

    for parse in (datetime.fromisoformat, parsedate_to_datetime):
        try:
            wait = parse(value) - datetime.now(UTC)
        except (ValueError, TypeError):
            continue
        return max(0.0, wait.total_seconds())
    return None


def seconds_until(value: str | None) -> float | None:
    """Parse a wait written as "7", "2m59.56s", an RFC 3339 time or an HTTP date."""
    if not value:
        return None
    try:
        seconds = float(value)
    except ValueError:
        pass
    else:
        return max(0.0, seconds) if math.isfinite(seconds) else None
    is_duration = not _DURATION.sub("", value)
    if is_duration:
        return sum(float(amount) * _SECONDS_IN[unit] for amount, unit in _DURATION.findall(value))
    return _seconds_until_date(value)


def _rate_limit_fields(headers: Mapping[str, str]) -> dict[str, dict[str, str]]:
    """Group the headers by what is limited, as in {"tokens": {"limit": "8000", "remaining": "12", "reset": "3s"}}."""
    fields: dict[str, dict[str, str]] = defaultdict(dict)
    for name, value in headers.items():
        if name.startswith("x-ratelimit-"):
            field, _, kind = name.removeprefix("x-ratelimit-").partition("-")
        elif name.startswith("anthropic-ratelimit-"):
            kind, _, field = name.removeprefix("anthropic-ratelimit-").rpartition("-")
        else:
            continue
        if kind == "requests" or kind.endswith("tokens"):
            fields[kind][field] = value
    return fields


def allowances(headers: Mapping[str, str]) -> dict[str, Allowance]:
    """Return the rate limits that a reply's headers state, by what is limited."""
    by_kind = {}
    for kind, fields in _rate_limit_fields(headers).items():
        reset = seconds_until(fields.get("reset"))
        remaining = fields.get("remaining", "")
        limit = fields.get("limit", "")
        if reset is not None and remaining.isdecimal():
            by_kind[kind] = Allowance(int(remaining), reset, int(limit) if limit.isdecimal() else None)
    return by_kind


def retry_after(headers: Mapping[str, str], body_text: str) -> float | None:
    """Return the seconds to wait.

    They come from Retry-After, else from the lower-cased body, else from the reset time of a used-up limit.
    """
    milliseconds = seconds_until(headers.get("retry-after-ms"))
    if milliseconds is not None:
        return milliseconds / 1000
    wait = seconds_until(headers.get("retry-after"))
    if wait is not None:
        return wait
    match = _WAIT_IN_MESSAGE.search(body_text)
    wait = seconds_until(match[1]) if match else None
    if wait is not None:
        return wait
    resets = [limit.reset for limit in allowances(headers).values() if not limit.remaining and not limit.rate]
    return max(resets, default=None)


def daily_quota(body_text: str) -> Quota | None:
    """Parse Groq's "Limit 1000, Used 1000, Requested 1". That quota refills steadily over a day."""
    match = _QUOTA_IN_MESSAGE.search(body_text)
    if not match:
        return None
    limit, used, requested = map(int, match.groups())
    allowance = Allowance(remaining=limit - used, reset=SECONDS_A_DAY * used / limit, limit=limit)
    return Quota(allowance, requested)
