"""Taking a question, an expected answer or a response out of the objects, lists and turns that tools wrap it in."""

from typing import Any, Literal

from workbench.datasets.reading.columns import role_of
from workbench.datasets.reading.fields.chat import joined_content, last_said_by
from workbench.datasets.reading.values import as_text, is_nan, with_plain_keys
from workbench.errors import WorkbenchError

TextRole = Literal["question", "answer", "response"]

# The keys under which an object holds its text, the most likely first. Keys that are named for the role come last.
_WRAPPER_KEYS: dict[TextRole, tuple[str, ...]] = {
    "question": ("text", "content", "stem", "value", "parts", "kwargs", "args"),
    "answer": ("text", "content", "value", "parts"),
    "response": (
        "choices", "candidates", "generations", "message", "messages", "content", "completion", "answer", "pred",
        "prediction", "response", "output", "text", "result", "body", "parts", "value", "raw",
    ),
}  # fmt: skip
_ROLES_OF_KEYS = {
    "question": ("question",),
    "answer": ("reference", "answer", "response"),
    "response": ("response", "answer"),
}


def _in_object(value: dict[str, Any], role: TextRole) -> Any:
    fields = {key: item for key, item in with_plain_keys(value).items() if item not in (None, [])}
    named = [key for key in fields if role_of(key) in _ROLES_OF_KEYS[role]]
    plural = [f"{key}s" for key in _WRAPPER_KEYS[role]]
    for key in (*_WRAPPER_KEYS[role], *named, *plural):
        if key in fields:
            return joined_content(fields[key]) if key in ("content", "parts") else fields[key]
    return None


def _is_log_likelihood(items: list[Any]) -> bool:
    """Return whether the list is lm-eval's pair of a log-likelihood and a flag for the greedy choice."""
    return len(items) == 2 and str(items[1]) in ("True", "False") and str(items[0]) not in ("True", "False")


def _is_content_parts(items: list[Any]) -> bool:
    return all(isinstance(item, dict) and "type" in item for item in items) and any("text" in item for item in items)


def unwrapped(value: Any, role: TextRole) -> Any:
    """Return the text or number inside `value`, or None if it has none. A list of several is returned unchanged."""
    while isinstance(value, list | dict):
        if isinstance(value, dict):
            value = _in_object(value, role)
        elif (turn := last_said_by(value, "user" if role == "question" else "assistant")) is not None:
            value = turn
        elif _is_content_parts(value):
            value = joined_content(value)
        elif len(value) > 1:
            return value
        else:
            value = value[0] if value else None
    return value


def parse_question(value: Any, name: str, place: str) -> str:
    inner = unwrapped(value, "question")
    return as_text(value if inner is None else inner, name, place)


def several_responses(value: Any) -> list[Any]:
    """Return the responses in a value that has more than one, each still wrapped. Otherwise return an empty list."""
    inner = unwrapped(value, "response")
    return inner if isinstance(inner, list) and not _is_log_likelihood(inner) else []


def parse_response(value: Any, name: str, place: str) -> str | None:
    """Return a response's text, or the first of several. Return None if the tool recorded no response."""
    while isinstance(value := unwrapped(value, "response"), list):
        if _is_log_likelihood(value):
            raise WorkbenchError(f'{place}: "{name}" contains log-likelihoods instead of text. Use a generative task.')
        value = value[0]
    if value is None or is_nan(value):
        return None
    return as_text(value, name, place)
