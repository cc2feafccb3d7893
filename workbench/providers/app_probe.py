"""Asking a new application one question, to learn where its reply keeps the answer and the documents."""

import json
from collections.abc import Iterator, Mapping
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from workbench.config import Config, WebApplication
from workbench.errors import WorkbenchError
from workbench.keys import redact
from workbench.providers.base import Allowance, Fault
from workbench.providers.documents import UnreadableDocument, retrieved_documents
from workbench.providers.events import Event
from workbench.providers.protocols.base import WrongShape
from workbench.providers.protocols.custom import WHOLE_REPLY, may_hold_answer, name_of, text_in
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
    """A preview of the documents that each JMESPath expression finds. `answers` has the same form."""
    protocol: str = ""
    """The protocol that the reply follows, if that protocol finds an answer in it."""
    has_documents: bool = False
    """Whether that protocol also finds the retrieved documents."""
    events: list[tuple[Event, Any]] = field(default_factory=list)

    def texts_by_event(self, settings: WebApplication) -> dict[str, str]:
        """Return the text that the settings find in each kind of event."""
        texts: dict[str, str] = {}
        for event, value in self.events:
            if may_hold_answer(event, value, settings) and (text := text_in(event, value, settings)):
                texts[name_of(event, value)] = texts.get(name_of(event, value), "") + redact(text)
        return texts


def _paths(value: Any, path: str = "", depth: int = 0) -> Iterator[tuple[str, Any]]:
    yield path or WHOLE_REPLY, value
    if isinstance(value, dict) and depth < _DEEPEST:
        for key, inner in value.items():
            name = key if key.isidentifier() and key.isascii() else json.dumps(key)
            yield from _paths(inner, f"{path}.{name}" if path else name, depth + 1)
    elif isinstance(value, list) and value and depth < _DEEPEST:
        yield from _paths(value[0], f"{path}[0]", depth + 1)


def _describe(reply: str, events: list[tuple[Event, Any]]) -> Probe:
    probe = Probe(reply, events=events)
    for event, value in events:
        for path, found in _paths(value if isinstance(value, dict | list | str) else event.text):
            if isinstance(found, str):
                probe.answers[path] = redact(probe.answers.get(path, "") + found)
            elif isinstance(found, list) and found:
                with suppress(UnreadableDocument):
                    documents = retrieved_documents(found)
                    probe.documents[path] = redact(f"{len(documents)}: {documents[0].text or documents[0].id}")
    return probe


async def probe_application(settings: WebApplication, question: str) -> Probe:
    provider = WebApplicationProvider("new", Config(applications={"new": settings}))
    provider.check()
    await provider.open(lambda *_: None)
    request = Request("app:new", [{"role": "user", "content": question}], {}, question)
    response = None
    try:
        reader = await provider.receive(request, _Unheard())
        with suppress(WrongShape):  # the user has not chosen the answer yet
            response = reader.response()
    except Fault as fault:
        raise WorkbenchError(f"{fault}.") from fault
    finally:
        await provider.close()
    probe = _describe(redact(reader.splitter.text), reader.events)
    if reader.protocol and response:
        probe.protocol = reader.protocol.name
        probe.has_documents = response.retrieved is not None
    return probe
