"""Classifying a server's error as a fault: retry, slow down, fail the request, or stop the model."""

import json
import re
from collections.abc import Iterable, Mapping
from typing import Any

from workbench.providers.allowances import SECONDS_A_DAY, allowances, daily_quota, retry_after
from workbench.providers.base import Blocked, Fault, Remedy, TooLarge

LONG_WAIT = 300.0
"""The longest wait in seconds. For a longer one, the run stops and can be resumed later."""

_LONGEST_SERVER_ERROR_WAIT = 60
_RETRYABLE_CLIENT_ERRORS = (408, 409, 425, 498, 499)

# Patterns for the lower-cased text of an error.
_SPEND_LIMIT = re.compile(
    r"spend(?:ing)?[ _]limit|insufficient_quota|credit balance|billing_(?:error|hard|not)|blocked_api_access"
    r"|specified (?:\w+ ){0,2}usage limits|exceeded your current quota|insufficient[ _](?:balance|credit|funds)"
)
_ACCOUNT_UNUSABLE = re.compile(
    r"(?:organi[sz]ation|account|workspace|project)[^.\"]{0,40}"
    r"(?:disabled|restricted|suspended|deactivated|on[ _]hold|not active|delinquent|must be verified)"
)
_BAD_KEY = re.compile(r"api[ _]key[^.\"]{0,20}(?:not valid|invalid|expired)|(?:invalid|incorrect|valid)[ _]api[ _]key")
_UNKNOWN_MODEL = re.compile(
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
_OUTPUT_LIMIT_TOO_LOW = re.compile(r"max_?\w*tokens\W* must be (?:greater|larger|more|at least|above)")
_NO_QUOTA = re.compile(r"\blimit:? 0\b(?!\.\d)")
_TOO_HIGH = re.compile(r"\d > \d|too large|at most|less than|<=|exceed|above|range|maximum|greater than|between")
_DAILY = re.compile(r"per[ _-]?day|\((?:tpd|rpd)\)|daily")
_FAILED_GENERATION = re.compile(r"tool_use_failed|output_parse_failed|json_validate_failed")
_UNSUPPORTED = re.compile(
    r"support|not (?:allow|permit|accept)|unknown|unrecogni[sz]ed|unexpected|deprecated|\bonly\b|extra|cannot both"
)
_MENTIONS_PROMPT = re.compile(r"\binputs?\b|prompt|in the messages")
_NEEDS_RESPONSES_API = re.compile(r"(?:only|use)[^.]{0,40}(?:v1/responses|responses api)")
_WRONG_ADDRESS = re.compile(r"(?i)(?:unexpected|unknown) (?:endpoint|route|path)")

_STATUS_OF_ERROR_TYPE = {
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
    """An HTTP error as it arrived, before it is classified."""

    def __init__(self, status: int, body: Any, headers: Mapping[str, str]) -> None:
        self.status = status
        self.body = body
        self.headers = headers

    def unsupported_parameter(self, sent: Mapping[str, Any]) -> str | None:
        """Return the sent parameter that the error calls unsupported, if any.

        An output limit that is merely too high does not count.
        """
        if self.status not in (400, 422):
            return None
        body_text = _body_text(self.body)
        message = _server_message(self.body).lower()
        if _MODERATED.search(body_text) or _is_output_limit_too_high(message):
            return None
        if not _UNSUPPORTED.search(body_text):
            return None
        return _first_mentioned(sent, body_text) or _parameter_with_mentioned_field(sent, message)


def _first_mentioned(names: Iterable[str], text: str) -> str | None:
    mentions = []
    for name in names:
        match = re.search(rf"\b{re.escape(name)}(?:ing)?\b", text)  # "streaming" counts for "stream"
        if match:
            mentions.append((match.start(), name))
    return min(mentions)[1] if mentions else None


def _parameter_with_mentioned_field(sent: Mapping[str, Any], message: str) -> str | None:
    """Return the parameter that has a field which the message names, such as "effort" in output_config."""
    words = set(re.findall(r"\w+", message)) - {"type", "name"}
    for name, value in sent.items():
        if isinstance(value, dict) and words & value.keys():
            return name
    return None


def _body_text(body: Any) -> str:
    """Return the whole body, with its codes and types, as lower-case text to search."""
    return json.dumps(body).lower()


def _server_message(body: Any) -> str:
    """Return the message inside an error's body. A gateway puts the upstream provider's message in `metadata.raw`."""
    upstream = ""
    while True:
        if isinstance(body, list) and len(body) == 1:
            body = body[0]
            continue
        if not isinstance(body, dict):
            break
        inner = body.get("error") or body.get("message") or body.get("detail")
        if not inner:
            break
        metadata = body.get("metadata")
        if isinstance(metadata, dict) and metadata.get("raw"):
            upstream = f": {metadata['raw']}"
        body = inner
    text = body if isinstance(body, str) else json.dumps(body)
    if text.lstrip().startswith("<"):
        return "an HTML page"
    return (text or "no details") + upstream


def _is_output_limit_too_high(message: str) -> bool:
    """Return whether the message says that the output limit alone is too high, whatever the prompt."""
    if _MENTIONS_PROMPT.search(message):
        return False
    return bool(_OUTPUT_LIMIT.search(message) and _TOO_HIGH.search(message))


def _reason_to_stop(status: int, body_text: str, key_env: str | None) -> str | None:
    """Return what is wrong with the account, the key or the model, if every request would get this error."""
    if status == 402 or (_SPEND_LIMIT.search(body_text) and "resource_exhausted" not in body_text):
        return "the spend limit is reached. Raise it, then resume"
    if _ACCOUNT_UNUSABLE.search(body_text):
        return "the account cannot be used"
    if status in (401, 403) or _BAD_KEY.search(body_text):
        return f"the key was refused. Check {key_env or 'key_env in the config'}"
    if status == 407:
        return "the proxy needs a user name and password. Check HTTP_PROXY"
    if status in (400, 404) and _NEEDS_RESPONSES_API.search(body_text):
        return "the model needs the Responses API, which is not supported here"
    if status == 400 and _OUTPUT_LIMIT_TOO_LOW.search(body_text):
        return "the output limit is too low for this model. Raise --max-tokens"
    if status in (404, 410) or (status == 400 and _UNKNOWN_MODEL.search(body_text)):
        return "the model is unknown or retired. See `rgb-workbench models`"
    return None


def _rate_limit_fault(body_text: str, headers: Mapping[str, str], detail: str) -> Fault:
    wait = retry_after(headers, body_text)
    if _NO_QUOTA.search(body_text):
        return Fault(Remedy.STOP_MODEL, f"this model has no quota on your plan. Change the plan or the model {detail}")
    if wait == SECONDS_A_DAY and "token rate limit" in body_text:
        # Azure says a whole day when one request is larger than the minute's tokens.
        advice = "Lower --max-tokens, or raise the deployment's limit"
        return TooLarge(Remedy.STOP_MODEL, f"one request exceeds the tokens-per-minute limit. {advice} {detail}")
    if _DAILY.search(body_text) or (wait or 0) > LONG_WAIT:
        if "retrydelay" in body_text:
            wait = None  # Gemini states a wait of seconds even for the day's quota
        fault = Fault(Remedy.COME_BACK_LATER, f"the daily quota is used up {detail}", wait)
        fault.quota = daily_quota(body_text)
        return fault
    fault = Fault(Remedy.SLOW_DOWN, f"rate limited {detail}", wait)
    fault.allowances = allowances(headers)
    return fault


def _bad_request_fault(status: int, body_text: str, message: str, detail: str) -> Fault:
    if _is_output_limit_too_high(message):
        return TooLarge(Remedy.STOP_MODEL, f"the output limit is too high for this model. Lower --max-tokens {detail}")
    too_long = _TOO_LONG.search(body_text)
    if "request too large" in body_text or (too_long and _OUTPUT_LIMIT.search(message)):
        return TooLarge(Remedy.FAIL_REQUEST, f"the prompt and --max-tokens together are over the limit {detail}")
    if status == 413 or too_long:
        return TooLarge(Remedy.FAIL_REQUEST, f"the prompt is too long {detail}")
    return Fault(Remedy.FAIL_REQUEST, f"the request was refused {detail}")


def _classify(status: int, body: Any, headers: Mapping[str, str], key_env: str | None) -> Fault:
    message = _server_message(body)
    body_text = _body_text(body)
    detail = f"(HTTP {status}: {message})"

    if status >= 500 or status in _RETRYABLE_CLIENT_ERRORS or _FAILED_GENERATION.search(body_text):
        wait = retry_after(headers, body_text)
        if wait:
            wait = min(wait, _LONGEST_SERVER_ERROR_WAIT)
        return Fault(Remedy.RETRY, f"the server failed {detail}", wait)

    is_moderated = status in (400, 403, 422, 451) and _MODERATED.search(body_text)
    if is_moderated and not _ACCOUNT_UNUSABLE.search(message.lower()):
        return Blocked(Remedy.FAIL_REQUEST, f"the provider blocked the prompt {detail}")

    if reason := _reason_to_stop(status, body_text, key_env):
        return Fault(Remedy.STOP_MODEL, f"{reason} {detail}")
    if status == 429 and "request too large" not in body_text:
        return _rate_limit_fault(body_text, headers, detail)
    return _bad_request_fault(status, body_text, message.lower(), detail)


def status_fault(status: int, body: Any, headers: Mapping[str, str], key_env: str | None) -> Fault:
    """Classify an HTTP error."""
    fault = _classify(status, body, headers, key_env)
    fault.code = status
    return fault


def _stated_status(error: Any) -> int | None:
    """Return the HTTP status that an error event gives, as a number or by the name of its type."""
    if not isinstance(error, dict):
        return None
    code = error.get("status_code") or error.get("code")
    if isinstance(code, int) and 400 <= code < 600:
        return code
    return _STATUS_OF_ERROR_TYPE.get(str(code)) or _STATUS_OF_ERROR_TYPE.get(str(error.get("type")))


def event_fault(error: Any, key_env: str | None, source: str = "the stream") -> Fault:
    """Classify an error that arrives inside a reply whose status was 200."""
    status = _stated_status(error)
    if status is not None:
        return status_fault(status, error, {}, key_env)
    message = _server_message(error)
    if _WRONG_ADDRESS.search(message):
        advice = "Check its path, which often ends in /v1"
        return Fault(Remedy.STOP_MODEL, f"the address is wrong. {advice} ({message})")
    if _TOO_LONG.search(message.lower()) or _MODERATED.search(_body_text(error)):
        return status_fault(400, error, {}, key_env)
    return Fault(Remedy.RETRY, f"{source} reported an error: {message}")
