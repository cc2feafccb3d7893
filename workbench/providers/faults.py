"""Reading what a server's errors and rate-limit headers mean, across the three protocols."""

import json
import math
import re
from collections.abc import Mapping
from datetime import UTC, datetime
from typing import Any

from workbench.providers.base import Allowance, Fault, Remedy

LONG_WAIT = 300.0
"""Seconds beyond which a run ends resumably instead of waiting."""

_DURATION = re.compile(r"(\d+(?:\.\d+)?)(ms|s|m|h|d)")
_SECONDS = {"ms": 0.001, "s": 1, "m": 60, "h": 3600, "d": 86400}
_SPENT = re.compile(
    r"spend(?:ing)?[ _]limit|insufficient_quota|credit balance|billing_(?:error|hard)|blocked_api_access"
    r"|specified (?:\w+ ){0,2}usage limits|exceeded your current quota"
)
_NO_MODEL = re.compile(
    r"model_not_found|decommissioned|model_terms|model[^.]{0,80}(?:not found|does not exist|retired|deprecated)"
    r"|(?:unknown|invalid) model|not a valid model|not a chat model|does not support chat"
)
_TOO_LONG = re.compile(r"too (?:long|large)|context[ _](?:length|size|window)|reduce the length|exceed_context")
_DAILY = re.compile(r"per day|\((?:tpd|rpd)\)|daily")
_EVENT_STATUS = {
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "permission_error": 403,
    "not_found_error": 404,
    "invalid_request_error": 400,
}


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


def _message(body: Any) -> str:
    while isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
        body = inner
    text = body if isinstance(body, str) else json.dumps(body)
    return "an HTML page" if text.lstrip().startswith("<") else text or "no details"


def _retry_after(headers: Mapping[str, str], message: str) -> float | None:
    if (milliseconds := seconds_until(headers.get("retry-after-ms"))) is not None:
        return milliseconds / 1000
    stated = re.search(r"try again in ((?:[\d.]+[a-z]{1,2})+)", message)
    spent = [allowance.reset for allowance in allowances(headers).values() if not allowance.remaining]
    waits = (seconds_until(headers.get("retry-after")), seconds_until(stated and stated[1]), max(spent, default=None))
    return next((wait for wait in waits if wait is not None), None)


def status_fault(status: int, body: Any, headers: Mapping[str, str], key_env: str | None) -> Fault:
    message = _message(body)
    detail, clues = f"(HTTP {status}: {message})", json.dumps(body).lower()
    wait = _retry_after(headers, message)
    if status == 402 or (status < 500 and _SPENT.search(clues)):
        return Fault(Remedy.STOP_MODEL, f"the spend limit is reached. Raise it, then resume {detail}")
    if status in (401, 403):
        return Fault(Remedy.STOP_MODEL, f"the key was refused. Check {key_env or 'key_env in the config'} {detail}")
    if status in (404, 410) or (status == 400 and _NO_MODEL.search(clues)):
        return Fault(Remedy.STOP_MODEL, f"the model is unknown or retired. See `rgb-workbench models` {detail}")
    if status == 413 or (status < 500 and "request too large" in clues) or (status == 400 and _TOO_LONG.search(clues)):
        return Fault(Remedy.FAIL_REQUEST, f"the prompt is too long {detail}")
    if status == 429:
        if _DAILY.search(clues) or (wait or 0) > LONG_WAIT:
            return Fault(Remedy.COME_BACK_LATER, f"the daily quota is spent {detail}", wait)
        return Fault(Remedy.SLOW_DOWN, f"rate limited {detail}", wait)
    if status >= 500 or status in (408, 409, 425, 498, 499):
        return Fault(Remedy.RETRY, f"the server failed {detail}", wait and min(wait, 60))
    return Fault(Remedy.FAIL_REQUEST, f"the request was refused {detail}")


def event_fault(error: Any, key_env: str | None) -> Fault:
    """For an error that arrives inside a stream whose status was 200."""
    details = error if isinstance(error, dict) else {}
    code = details.get("status_code") or details.get("code")
    named = _EVENT_STATUS.get(str(code)) or _EVENT_STATUS.get(str(details.get("type")))
    status = code if isinstance(code, int) and code >= 400 else named
    if status is None and _TOO_LONG.search(_message(error).lower()):
        status = 400
    if status is None:
        return Fault(Remedy.RETRY, f"the stream reported an error: {_message(error)}")
    return status_fault(status, error, {}, key_env)
