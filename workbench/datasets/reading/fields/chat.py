"""Parsing chat messages, in the shapes that tools write them, and conversation histories."""

import re
from typing import Any

from workbench.datasets.reading.values import as_list, as_text, is_blank
from workbench.records import Messages

_END_OF_WORD = re.compile(r"[\w.!?:]")
_SPEAKER_KEYS = ("role", "from", "speaker", "type")
_CONTENT_KEYS = ("content", "value", "text", "message", "utterance")
_ROLES_BY_SPEAKER = {
    **dict.fromkeys(("user", "human", "customer"), "user"),
    **dict.fromkeys(("assistant", "ai", "gpt", "agent", "bot", "model"), "assistant"),
    **dict.fromkeys(("system", "developer"), "system"),
}


def joined_content(content: Any) -> Any:
    """Return a message's content, with its text joined if it is a list of typed parts.

    Parts may divide one sentence, as citations do. A line break is added only after a part that is not text, such as a
    tool call, or where two sentences would run together.
    """
    if not isinstance(content, list):
        return content
    texts = (str(part.get("text") or "") if isinstance(part, dict) else part for part in content)
    joined = ""
    follows_other_part = False
    for text in (text for text in texts if isinstance(text, str)):
        starts_sentence = text[:1].isupper() and " " in text and _END_OF_WORD.match(joined[-1:])
        if joined and text and (follows_other_part or starts_sentence):
            joined += "\n"
        joined += text
        follows_other_part = not text
    return joined


def _as_message(value: Any) -> dict[str, str] | None:
    """Convert any tool's chat message to a "role" and a "content". Return None if the value is not a message."""
    if not isinstance(value, dict):
        return None
    speaker = next((str(value[key]).lower() for key in _SPEAKER_KEYS if value.get(key)), "")
    content = next((value[key] for key in _CONTENT_KEYS if key in value), None)
    if speaker not in _ROLES_BY_SPEAKER or content is None:
        return None
    return {"role": _ROLES_BY_SPEAKER[speaker], "content": joined_content(content)}


def _messages_in(value: Any) -> Messages:
    if not isinstance(value, list):
        return []
    return [message for message in map(_as_message, value) if message]


def last_said_by(value: Any, role: str) -> Any:
    """Return the content of the last message by the "user" or the "assistant", or None if there is none."""
    for message in reversed(_messages_in(value)):
        if message["role"] == role:
            return message["content"]
    return None


def turns_before_question(value: Any) -> Messages:
    """Return the messages before the user's last one. System messages are left out, since the prompt supplies one."""
    turns = [message for message in _messages_in(value) if message["role"] != "system"]
    user_turns = [index for index, turn in enumerate(turns) if turn["role"] == "user"]
    return turns[: user_turns[-1]] if user_turns else []


def parse_history(value: Any, name: str, place: str) -> Messages:
    """Read a history from chat messages, from question and answer pairs, or from alternating texts."""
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
