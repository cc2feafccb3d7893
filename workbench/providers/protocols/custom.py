"""Reading the reply of a backend with a protocol of its own, by the application's settings."""

import re
from collections.abc import Iterable, Sequence
from itertools import pairwise, product
from typing import Any

from workbench.config import WebApplication
from workbench.providers.events import NOT_JSON, Event
from workbench.providers.protocols.base import WrongShape, fields, items
from workbench.text import listed

WHOLE_REPLY = "@"

_PROJECTION = re.compile(r"([\w.]+)\[\*?\]\.[\w.]+")
"""A JMESPath expression such as `sources[*].text`. The group is the list."""
_NAME_FIELDS = ("type", "event", "kind", "channel", "phase")
_ERROR_FIELDS = ("error", "errors", "error_message", "errorMessage", "exception")
_REASONING_FLAGS = ("is_thinking", "isThinking", "is_reasoning", "isReasoning", "thinking", "thought")
_STOP_FIELDS = ("finish_reason", "finishReason", "stop_reason", "done_reason")
_FAILURE = re.compile(r"(?i)(?:\w+[_.:-])*(?:error|failed|failure|exception|abort(?:ed)?|timeout|cancell?ed)")
_NO_ERROR = re.compile(r"(?i)|none|null|false|ok|0|success|no error")
_END = re.compile(r"(?i)\W*(?:(?:stream|message)[_.-])?(?:end|done|close|stop|eof|finish(?:ed)?|completed?)\W*")
_REASONING = re.compile(r"(?i)reason|think|thought")
_PROGRESS = re.compile(
    r"(?i)ping|heartbeat|keep.?alive|status|progress|debug|log|meta(?:data)?|(?:\w+[_.-])?start(?:ed)?"
)
_SHORTEST_REPEATED_ANSWER = 12
_SHORTEST_FIRST_SNAPSHOT = 4


def search(expression: str, value: Any) -> Any:
    import jmespath

    if not expression or value is NOT_JSON:
        return None
    try:
        return jmespath.search(expression, value)
    except (ValueError, TypeError):  # a function was given an event of another kind
        return None


def search_documents(expression: str, value: Any) -> list[Any] | None:
    """Return None if the expression finds nothing, and an empty list if nothing was retrieved."""
    documents = search(expression, value)
    if documents == []:
        projection = _PROJECTION.fullmatch(expression)
        if projection and search(projection[1], value):
            return None  # the list has items, and they lack the field
    if documents is None or isinstance(documents, bool):  # a condition that does not hold gives false
        return None
    return documents if isinstance(documents, list) else [documents]


def name_of(event: Event, value: Any) -> str:
    """Return an event's name, which JSON may also give in a field such as "type"."""
    if any(fields(value).get(flag) is True for flag in _REASONING_FLAGS):
        return "reasoning"
    names = [event.name if event.name != "message" else "", *(fields(value).get(key) for key in _NAME_FIELDS)]
    return next((name for name in names if name and isinstance(name, str)), "message")


def is_ending(event: Event, value: Any) -> bool:
    return bool(_END.fullmatch(name_of(event, value))) or fields(value).get("done") is True


def _says_something(error: Any) -> bool:
    if isinstance(error, dict):
        return any(map(_says_something, error.values()))
    return bool(error) and not _NO_ERROR.fullmatch(str(error).strip())


def error_in(event: Event, value: Any) -> Any:
    """Return the error that an event signals, or None."""
    value = fields(value)
    for holder, name in product((value, fields(value.get("data"))), _ERROR_FIELDS):
        if _says_something(holder.get(name)):
            return holder if holder[name] is True else holder[name]
    if event.text.lstrip().startswith("[ERROR]"):
        return event.text
    states = [event.name, *(value.get(key) for key in (*_NAME_FIELDS, "status"))]
    codes = [value.get(key) for key in ("status", "status_code", "statusCode", "code")]
    has_failed = (
        any(isinstance(state, str) and _FAILURE.fullmatch(state) for state in states)
        or any(isinstance(code, int) and 400 <= code < 600 for code in codes)
        or any(value.get(key) is False for key in ("ok", "success"))
    )
    return (value or event.text or event.name) if has_failed else None


def stop_reason_in(value: Any) -> str:
    value = fields(value)
    if value.get("truncated") is True:
        return "length"
    reasons = (holder.get(key) for holder in (value, fields(value.get("details"))) for key in _STOP_FIELDS)
    return next((reason for reason in reasons if isinstance(reason, str)), "")


def is_reasoning(event: Event, value: Any, settings: WebApplication) -> bool:
    name = name_of(event, value)
    return name not in settings.events and _REASONING.search(name) is not None


def may_hold_answer(event: Event, value: Any, settings: WebApplication) -> bool:
    name = name_of(event, value)
    if settings.events:
        return name in settings.events or event.name in settings.events
    return not (_PROGRESS.fullmatch(name) or _REASONING.search(name))


def is_garbled(event: Event, value: Any, settings: WebApplication) -> bool:
    """Return whether an event that should be JSON is broken, or is a bare message such as a traceback."""
    text = event.text.strip()
    is_marker = not text or _END.fullmatch(text) or _PROGRESS.fullmatch(text)
    return (
        value is NOT_JSON and not is_marker and may_hold_answer(event, value, settings) and not is_ending(event, value)
    )


def text_in(event: Event, value: Any, settings: WebApplication, is_stream: bool = True) -> str | None:
    """Return the text that `answer` finds in one event, or None."""
    if settings.answer == WHOLE_REPLY:
        is_structure = bool(fields(value) or items(value))
        if is_structure or (is_ending(event, value) and (len(event.text) < _SHORTEST_REPEATED_ANSWER)):
            return None
        return value if isinstance(value, str) else event.text
    found = search(settings.answer, value)
    if isinstance(found, float):
        found = search(settings.answer, event.value(keep_digits=True))
    if isinstance(found, bool) and is_stream:  # a condition that does not hold gives false
        return None
    return str(found) if isinstance(found, str | int | float) else None


def _plain_tokens(events: Sequence[Event]) -> list[str]:
    """Return the tokens exactly as they arrived. They are decoded as JSON strings only if all of them are such."""
    values = [event.value() for event in events if event.text]
    if all(isinstance(value, str) for value in values):
        return values
    lines = [line for event in events for line in event.unstripped.split("\n") if line]
    server_adds_a_space = all(line.startswith(" ") for line in lines)
    return [event.text if server_adds_a_space else event.unstripped for event in events]


def _joined(pieces: Iterable[str]) -> str:
    """Join the pieces of an answer, unless the last one already is the whole answer."""
    texts = [piece for piece in pieces if piece]
    if len(texts) < 2:
        return "".join(texts)
    *earlier, last = texts
    if last.strip() == "".join(earlier).strip() and (len(set(earlier)) > 1 or len(last) >= _SHORTEST_REPEATED_ANSWER):
        return last
    growing = sum(after.startswith(before) and after != before for before, after in pairwise(texts))
    changing = sum(after != before for before, after in pairwise(texts))
    is_cumulative = 2 * growing > changing and (growing > 1 or len(texts[0]) >= _SHORTEST_FIRST_SNAPSHOT)
    return last if is_cumulative else "".join(texts)


def streamed_text(events: Sequence[tuple[Event, Any]], settings: WebApplication) -> str | None:
    """Return the answer in a stream, or None if there is none. Raises WrongShape if it is ambiguous."""
    by_name: dict[str, list[tuple[Event, str]]] = {}
    for event, value in events:
        text = text_in(event, value, settings) if may_hold_answer(event, value, settings) else None
        if text is not None:
            by_name.setdefault("" if settings.events else name_of(event, value), []).append((event, text))
    answers = {}
    for name, found in by_name.items():
        is_plain = settings.answer == WHOLE_REPLY
        answers[name] = _joined(
            _plain_tokens([event for event, _ in found]) if is_plain else (text for _, text in found)
        )
    different = {text.strip(): name for name, text in answers.items() if text.strip()}
    if len(different) > 1:
        names = listed([f'"{name}"' for name in different.values()])
        raise WrongShape(
            f'the events {names} all contain text. Name the events with the answer, as in events = ["NAME"]'
        )
    return max(answers.values(), key=len, default=None)
