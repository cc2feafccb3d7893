"""What a server's error means, and whom it concerns: this request, the model, or nobody after a retry."""

import json
import re
from collections.abc import Mapping
from typing import Any

from workbench.providers.allowances import allowances, daily_quota, retry_after
from workbench.providers.base import Blocked, Fault, Remedy, TooLarge

LONG_WAIT = 300.0
"""Seconds beyond which a run ends resumably instead of waiting."""

_SPENT = re.compile(
    r"spend(?:ing)?[ _]limit|insufficient_quota|credit balance|billing_(?:error|hard|not)|blocked_api_access"
    r"|specified (?:\w+ ){0,2}usage limits|exceeded your current quota|insufficient[ _](?:balance|credit|funds)"
)
_ACCOUNT = re.compile(
    r"(?:organi[sz]ation|account|workspace|project)[^.\"]{0,40}"
    r"(?:disabled|restricted|suspended|deactivated|on[ _]hold|not active|delinquent|must be verified)"
)
_BAD_KEY = re.compile(r"api[ _]key[^.\"]{0,20}(?:not valid|invalid|expired)|(?:invalid|incorrect|valid)[ _]api[ _]key")
_NO_MODEL = re.compile(
    r"model_not_found|decommissioned|model_terms|model[^.]{0,80}(?:not found|does not exist|retired|deprecated)"
    r"|(?:unknown|invalid) model|not a valid model|not a chat model|does not support chat"
)
_MODERATED = re.compile(
    r"moderation|flagged|content[ _](?:filter|policy|management policy|exists risk)|invalid_prompt"
    r"|data_inspection_failed|inappropriate content|prohibited_content|guardrail"
)
_TOO_LONG = re.compile(
    r"too (?:long|large)|context[ _](?:length|size|window|limit)|reduce the length|exceed_context"
    r"|exceeds the maximum number of tokens"
)
_OUTPUT_LIMIT = re.compile(r"max_?(?:completion_|output_?|new_)?tokens|output tokens")
_TOO_LOW = re.compile(r"max_?\w*tokens\W* must be (?:greater|larger|more|at least|above)")
_NO_QUOTA = re.compile(r"\blimit:? 0\b(?!\.\d)")
_DAY = 86400
_ABOVE = re.compile(r"\d > \d|too large|at most|less than|<=|exceed|above|range|maximum|greater than|between")
_DAILY = re.compile(r"per[ _-]?day|\((?:tpd|rpd)\)|daily")
_ACCIDENT = re.compile(r"tool_use_failed|output_parse_failed|json_validate_failed")
_UNSUPPORTED = re.compile(
    r"support|not (?:allow|permit|accept)|unknown|unrecogni[sz]ed|unexpected|deprecated|\bonly\b|extra|cannot both"
)
_EVENT_STATUS = {
    "rate_limit_error": 429,
    "rate_limit_exceeded": 429,
    "authentication_error": 401,
    "invalid_api_key": 401,
    "billing_error": 402,
    "permission_error": 403,
    "not_found_error": 404,
    "invalid_request_error": 400,
}


class HttpError(Exception):
    """An HTTP error as it came, before anything is made of it."""

    def __init__(self, status: int, body: Any, headers: Mapping[str, str]) -> None:
        self.status, self.body, self.headers = status, body, headers

    def parameter_among(self, sent: Mapping[str, Any]) -> str | None:
        """The parameter that the server does not take. An output limit that is only too high is not one."""
        clues = _clues(self.body)
        if self.status not in (400, 422) or _MODERATED.search(clues) or _is_over_limit(_words(self.body).lower()):
            return None
        if not _UNSUPPORTED.search(clues):
            return None
        named = [(hit.start(), name) for name in sent if (hit := re.search(rf"\b{re.escape(name)}(?:ing)?\b", clues))]
        if named:
            return min(named)[1]
        # The server may name a field inside a parameter, as "effort" in output_config.
        words = set(re.findall(r"\w+", _words(self.body).lower())) - {"type", "name"}
        return next((name for name, value in sent.items() if isinstance(value, dict) and words & value.keys()), None)


def _clues(body: Any) -> str:
    return json.dumps(body).lower()


def _words(body: Any) -> str:
    """The provider's own message. A gateway keeps that of the provider behind it under `metadata.raw`."""
    behind = ""
    while True:
        if isinstance(body, list) and len(body) == 1:
            body = body[0]
        elif isinstance(body, dict) and (inner := body.get("error") or body.get("message") or body.get("detail")):
            if isinstance(metadata := body.get("metadata"), dict) and metadata.get("raw"):
                behind = f": {metadata['raw']}"
            body = inner
        else:
            break
    text = body if isinstance(body, str) else json.dumps(body)
    return "an HTML page" if text.lstrip().startswith("<") else (text or "no details") + behind


def _is_over_limit(words: str) -> bool:
    """Whether the output limit alone is too high, whatever the prompt."""
    with_prompt = re.search(r"\binputs?\b|prompt|in the messages", words)
    return bool(_OUTPUT_LIMIT.search(words) and _ABOVE.search(words) and not with_prompt)


def _rate_limit(detail: str, clues: str, headers: Mapping[str, str]) -> Fault:
    wait = retry_after(headers, clues)
    if _NO_QUOTA.search(clues):
        return Fault(Remedy.STOP_MODEL, f"this model has no quota on your plan. Change the plan or the model {detail}")
    if wait == _DAY and "token rate limit" in clues:
        # Azure says a whole day when one request is larger than the minute's tokens.
        advice = "Lower --max-tokens, or raise the deployment's limit"
        return TooLarge(Remedy.STOP_MODEL, f"one request is above the tokens allowed a minute. {advice} {detail}")
    if _DAILY.search(clues) or (wait or 0) > LONG_WAIT:
        # Gemini states a wait of seconds even for the day's quota.
        fault = Fault(
            Remedy.COME_BACK_LATER, f"the daily quota is spent {detail}", None if "retrydelay" in clues else wait
        )
        fault.quota = daily_quota(clues)
    else:
        fault = Fault(Remedy.SLOW_DOWN, f"rate limited {detail}", wait)
        fault.allowances = allowances(headers)
    return fault


def status_fault(status: int, body: Any, headers: Mapping[str, str], key_env: str | None) -> Fault:
    fault = _classify(status, body, headers, key_env)
    fault.code = status
    return fault


def _classify(status: int, body: Any, headers: Mapping[str, str], key_env: str | None) -> Fault:
    words, clues = _words(body), _clues(body)
    detail = f"(HTTP {status}: {words})"
    if status >= 500 or status in (408, 409, 425, 498, 499) or _ACCIDENT.search(clues):
        wait = retry_after(headers, clues)
        return Fault(Remedy.RETRY, f"the server failed {detail}", wait and min(wait, 60))
    if status in (400, 403, 422, 451) and _MODERATED.search(clues) and not _ACCOUNT.search(words.lower()):
        return Blocked(Remedy.FAIL_REQUEST, f"the provider blocked the prompt {detail}")
    if status == 402 or (_SPENT.search(clues) and "resource_exhausted" not in clues):
        return Fault(Remedy.STOP_MODEL, f"the spend limit is reached. Raise it, then resume {detail}")
    if _ACCOUNT.search(clues):
        return Fault(Remedy.STOP_MODEL, f"the account cannot be used {detail}")
    if status in (401, 403) or _BAD_KEY.search(clues):
        return Fault(Remedy.STOP_MODEL, f"the key was refused. Check {key_env or 'key_env in the config'} {detail}")
    if status == 407:
        return Fault(Remedy.STOP_MODEL, f"the proxy wants a name and password. Check HTTP_PROXY {detail}")
    if status in (400, 404) and re.search(r"(?:only|use)[^.]{0,40}(?:v1/responses|responses api)", clues):
        return Fault(Remedy.STOP_MODEL, f"the model needs the Responses API, which is not supported here {detail}")
    if status == 400 and _TOO_LOW.search(clues):
        return Fault(Remedy.STOP_MODEL, f"the output limit is too low for this model. Raise --max-tokens {detail}")
    if status in (404, 410) or (status == 400 and _NO_MODEL.search(clues)):
        return Fault(Remedy.STOP_MODEL, f"the model is unknown or retired. See `rgb-workbench models` {detail}")
    if status != 429 or "request too large" in clues:
        if _is_over_limit(words.lower()):
            return TooLarge(Remedy.STOP_MODEL, f"the output limit is above the model's. Lower --max-tokens {detail}")
        if "request too large" in clues or (_TOO_LONG.search(clues) and _OUTPUT_LIMIT.search(words.lower())):
            return TooLarge(Remedy.FAIL_REQUEST, f"the prompt and --max-tokens together are over the limit {detail}")
        if status == 413 or _TOO_LONG.search(clues):
            return TooLarge(Remedy.FAIL_REQUEST, f"the prompt is too long {detail}")
        return Fault(Remedy.FAIL_REQUEST, f"the request was refused {detail}")
    return _rate_limit(detail, clues, headers)


def event_fault(error: Any, key_env: str | None) -> Fault:
    """For an error that arrives in a reply whose status was 200."""
    details, words = error if isinstance(error, dict) else {}, _words(error)
    code = details.get("status_code") or details.get("code")
    named = _EVENT_STATUS.get(str(code)) or _EVENT_STATUS.get(str(details.get("type")))
    status = code if isinstance(code, int) and 400 <= code < 600 else named
    if status is None and re.search(r"(?i)(?:unexpected|unknown) (?:endpoint|route|path)", words):
        return Fault(
            Remedy.STOP_MODEL, f"the address is wrong. Check that it ends as it should, often in /v1 ({words})"
        )
    if status is None and (_TOO_LONG.search(words.lower()) or _MODERATED.search(_clues(error))):
        status = 400
    if status is None:
        return Fault(Remedy.RETRY, f"the stream reported an error: {words}")
    return status_fault(status, error, {}, key_env)
