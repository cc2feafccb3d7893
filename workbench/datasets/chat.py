"""Parsing questions, responses and conversation histories, which tools often write as chat messages."""

from typing import Any

from workbench.datasets.values import as_list, as_text, is_blank, is_nan, with_plain_keys
from workbench.errors import WorkbenchError
from workbench.records import Messages

_SPEAKER_KEYS = ("role", "from", "speaker", "type")
_CONTENT_KEYS = ("content", "value", "text", "message", "utterance")
_ROLES_BY_SPEAKER = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "agent", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}
_QUESTION_KEYS = ("text", "content", "stem")
_RESPONSE_KEYS = (
    "choices", "message", "content", "completion", "answer", "pred", "prediction", "response", "output", "text",
    "result",
)  # fmt: skip


def _joined_content(content: Any) -> Any:
    """A message's content, with its text joined if it is a list of typed parts."""
    if not isinstance(content, list):
        return content
    texts = []
    for part in content:
        if isinstance(part, str):
            texts.append(part)
        elif isinstance(part, dict):
            texts.append(str(part.get("text") or ""))
    return "".join(texts)


def _as_message(value: Any) -> dict[str, str] | None:
    """Any tool's chat message as a "role" and a "content". None if the value is not a message."""
    if not isinstance(value, dict):
        return None
    speaker = next((str(value[key]).lower() for key in _SPEAKER_KEYS if value.get(key)), "")
    content = next((value[key] for key in _CONTENT_KEYS if key in value), None)
    if speaker not in _ROLES_BY_SPEAKER or content is None:
        return None
    return {"role": _ROLES_BY_SPEAKER[speaker], "content": _joined_content(content)}


def _messages_in(value: Any) -> Messages:
    if not isinstance(value, list):
        return []
    return [message for message in map(_as_message, value) if message]


def last_said_by(value: Any, role: str) -> Any:
    """The content of the last message by the "user" or the "assistant". None if the value holds no such message."""
    for message in reversed(_messages_in(value)):
        if message["role"] == role:
            return message["content"]
    return None


def turns_before_question(value: Any) -> Messages:
    """The messages before the user's last one. A system message is left out, since the prompt gives that."""
    turns = [message for message in _messages_in(value) if message["role"] != "system"]
    user_turns = [index for index, turn in enumerate(turns) if turn["role"] == "user"]
    return turns[: user_turns[-1]] if user_turns else []


def parse_history(value: Any, name: str, place: str) -> Messages:
    """Read a history from chat messages, from pairs of a question and its answer, or from texts that take turns."""
    turns: Messages = []
    for item in as_list(value):
        if message := _as_message(item):
            turns.append(message)
        elif isinstance(item, list | dict) and len(item) == 2:
            question, answer = item.values() if isinstance(item, dict) else item
            turns.append({"role": "user", "content": question})
            turns.append({"role": "assistant", "content": answer})
        else:
            role = "assistant" if len(turns) % 2 else "user"
            turns.append({"role": role, "content": item})
    return [
        {"role": turn["role"], "content": as_text(turn["content"], name, place)}
        for turn in turns
        if turn["role"] != "system" and not is_blank(turn["content"])
    ]


def parse_question(value: Any, name: str, place: str) -> str:
    """Read a question from text, from an object that wraps it, or from the user's last message."""
    if isinstance(value, dict):
        wrapped = (item for key, item in with_plain_keys(value).items() if key in _QUESTION_KEYS)
        value = next(wrapped, value)
    last_message = last_said_by(value, "user")
    return as_text(value if last_message is None else last_message, name, place)


def _response_in_object(value: dict[str, Any]) -> Any:
    fields = with_plain_keys(value)
    for key in _RESPONSE_KEYS:
        if fields.get(key) not in (None, []):
            return _joined_content(fields[key]) if key == "content" else fields[key]
    return None


def _response_in_list(items: list[Any], name: str, place: str) -> Any:
    reply = last_said_by(items, "assistant")
    if reply is not None:
        return reply
    is_log_likelihood = len(items) == 2 and str(items[1]) in ("True", "False")  # lm-eval's (log-likelihood, is_greedy)
    if is_log_likelihood:
        raise WorkbenchError(f'{place}: "{name}" holds log-likelihoods, and no text. Use a task that generates.')
    return items[0] if items else None


def parse_response(value: Any, name: str, place: str) -> str | None:
    """Unwrap a response's text from the lists and objects around it. None if the tool recorded no response."""
    while isinstance(value, list | dict):
        value = _response_in_object(value) if isinstance(value, dict) else _response_in_list(value, name, place)
    if value is None or is_nan(value):
        return None
    return as_text(value, name, place)
