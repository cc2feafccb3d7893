"""Asking a new application one question, to learn where its reply keeps the answer and the documents."""

import json
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from typing import Any

from workbench.config import Config, WebApplication
from workbench.errors import WorkbenchError
from workbench.keys import redact
from workbench.providers.app_answers import WHOLE_REPLY
from workbench.providers.app_replies import Event, ReplyReader
from workbench.providers.base import Allowance, Fault
from workbench.providers.documents import retrieved_documents
from workbench.providers.web_application import WebApplicationProvider
from workbench.records import Request

_DEEPEST = 6


class _Unheard:
    def text(self, piece: str) -> None: ...

    def reasoning(self, piece: str) -> None: ...

    def admitted(self, allowances: Mapping[str, Allowance]) -> None: ...

    def notice(self, message: str) -> None: ...


@dataclass(slots=True)
class Probe:
    reply: str
    answers: dict[str, str] = field(default_factory=dict)
    documents: dict[str, str] = field(default_factory=dict)
    """Like `answers`: by JMESPath expression, the text that it finds."""


def _paths(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    yield path or WHOLE_REPLY, value
    if isinstance(value, dict) and depth < _DEEPEST:
        for key, inner in value.items():
            name = key if key.isidentifier() and key.isascii() else json.dumps(key)
            yield from _paths(inner, f"{path}.{name}" if path else name, depth + 1)
    elif isinstance(value, list) and value and depth < _DEEPEST:
        yield from _paths(value[0], f"{path}[0]", depth + 1)


def _describe(reply: str, events: list[Event]) -> Probe:
    probe = Probe(reply)
    for event in events:
        value = event.value()
        for path, found in _paths(value if isinstance(value, dict | list | str) else event.text):
            if isinstance(found, str):
                probe.answers[path] = probe.answers.get(path, "") + found
            elif isinstance(found, list) and (documents := retrieved_documents(found, _Unheard())):
                probe.documents[path] = f"{len(documents)}: {documents[0].text or documents[0].id}"
    return probe


async def probe_application(settings: WebApplication, question: str) -> Probe:
    provider = WebApplicationProvider("new", Config(applications={"new": settings}))
    provider.check()
    await provider.open(lambda *_: None)
    request = Request("app:new", [{"role": "user", "content": question}], {}, question)
    try:
        _, reader = await provider.receive(request, _Unheard())
    except Fault as fault:
        raise WorkbenchError(f"{fault}.") from fault
    finally:
        await provider.close()
    reply = redact(reader.text)
    again = ReplyReader("")
    again.decode(reply.encode("utf-8", "replace"))
    return _describe(
        reply, again.last_events(expects_json=reader.is_stream or reply.lstrip().startswith(("{", "[", "data:")))
    )
