"""Filling in the body of a request to an application."""

import re
import uuid
from collections.abc import Mapping
from typing import Any

from workbench.axes import value_as_typed
from workbench.providers.protocols.base import Protocol
from workbench.records import Request

PLACEHOLDER = re.compile(r"(?<!\$)\{(\w+)\}")


def _fill(body: Any, values: Mapping[str, Any], texts: Mapping[str, str]) -> Any:
    """Fill in the placeholders of a parsed body.

    The JSON text is never edited, so a question cannot break out of its string. A placeholder that is a whole string
    keeps its value's type. An unknown placeholder is left as it is.
    """
    if isinstance(body, Mapping):
        return {name: _fill(value, values, texts) for name, value in body.items()}
    if isinstance(body, list):
        return [_fill(value, values, texts) for value in body]
    if not isinstance(body, str):
        return body
    alone = PLACEHOLDER.fullmatch(body)
    if alone and alone[1] in values:
        return values[alone[1]]
    return PLACEHOLDER.sub(lambda match: texts.get(match[1], match[0]), body)


def placeholders_in(body: Mapping[str, Any]) -> set[str]:
    return set(PLACEHOLDER.findall(repr(body)))


def filled_body(
    body: Mapping[str, Any], request: Request, parameters: Mapping[str, Any], protocol: type[Protocol]
) -> Any:
    session = str(uuid.uuid4())
    turns = [*request.history, {"role": "user", "content": request.question}]
    values = {
        **parameters,
        "question": request.question,
        "documents": list(request.documents),
        "planted": list(request.planted),
        "messages": list(request.messages),
        "history": list(request.history),
        "conversation": [protocol.message(turn, f"{session}-{number}") for number, turn in enumerate(turns)],
        "session": session,
        "session_id": session,
    }
    texts = {name: value_as_typed(value) for name, value in values.items()} | {
        "documents": "\n".join(request.documents),
        "planted": "\n".join(request.planted),
        "history": "\n".join(f"{turn['role']}: {turn['content']}" for turn in request.history),
        "conversation": "\n".join(f"{turn['role']}: {turn['content']}" for turn in turns),
        "messages": "\n\n".join(message["content"] for message in request.messages),
    }
    return _fill(body, values, texts)
