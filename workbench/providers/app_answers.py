"""Gathering an application's answer, documents and usage from the events of its reply."""

import math
import re
import time
from dataclasses import replace
from typing import Any

from workbench.config import WebApplication
from workbench.keys import redact, without_credentials, without_keys
from workbench.providers.app_replies import NOT_JSON, Event, ReplyReader
from workbench.providers.base import Fault, Listener, Remedy, token_count
from workbench.providers.documents import retrieved_documents
from workbench.records import Document, Response, Usage
from workbench.text import encodable, one_line

WHOLE_REPLY = "@"
_PROJECTION = re.compile(r"([\w.]+)\[\*?\]\.[\w.]+")
"""A JMESPath expression such as `sources[*].text`. The group is the list."""


class WrongShape(Exception):
    """The reply does not hold what the settings say."""


def _search(expression: str, value: Any) -> Any:
    import jmespath

    if not expression or value is NOT_JSON:
        return None
    try:
        return jmespath.search(expression, value)
    except ValueError:  # a function was given an event of another kind
        return None


def _search_documents(expression: str, value: Any) -> list[Any] | None:
    """None if the expression finds nothing, and an empty list if nothing was retrieved."""
    documents = _search(expression, value)
    if documents == []:
        projection = _PROJECTION.fullmatch(expression)
        if projection and _search(projection[1], value):
            return None  # the list has items, and they lack the field
    return documents if documents is None or isinstance(documents, list) else [documents]


class AppAnswer:
    def __init__(self, settings: WebApplication, reader: ReplyReader, listener: Listener, started: float) -> None:
        self._settings = settings
        self._reader = reader
        self._listener = listener
        self._started = started
        self._pieces: list[str] = []
        self._documents: list[Any] | None = None
        self._amounts: dict[str, Any] = {}
        self._first_token: float | None = None
        self._is_plain = settings.answer == WHOLE_REPLY and not (reader.is_stream or reader.is_json)

    def feed(self, chunk: bytes) -> None:
        piece = self._reader.decode(chunk)
        if self._is_plain:
            self._add_text(piece)
        elif self._reader.is_stream:
            for event in self._reader.events_in(piece):
                self._add_event(event)

    def _add_text(self, piece: str) -> None:
        if piece and self._first_token is None:
            self._first_token = time.perf_counter() - self._started
        self._pieces.append(piece)
        self._listener.text(encodable(without_keys(piece)))

    def _answer_in(self, event: Event, value: Any) -> str | None:
        if self._settings.answer == WHOLE_REPLY:
            if isinstance(value, str):
                return value
            return None if isinstance(value, dict | list) and value else event.text
        answer = _search(self._settings.answer, value)
        if isinstance(answer, float):
            answer = _search(self._settings.answer, event.value(keep_digits=True))
        return str(answer) if isinstance(answer, str | int | float) else None

    def _add_event(self, event: Event) -> None:
        value = event.value()
        answer = self._answer_in(event, value)
        reports_error = isinstance(value, dict) and (value.get("error") or value.get("type") == "error")
        if self._reader.is_stream and (event.name == "error" or (reports_error and not answer)):
            raise Fault(Remedy.RETRY, f"the stream ended in an error: {one_line(redact(event.text), 200)}")
        if answer is not None:
            self._add_text(answer)
        documents = _search_documents(self._settings.documents, value)
        if documents is not None:  # a stream may send them one by one, or all of them again
            earlier = self._documents or []
            self._documents = earlier + [document for document in documents if document not in earlier]
        for name in ("input_tokens", "output_tokens", "cost"):
            if (amount := _search(getattr(self._settings, name), value)) is not None:
                self._amounts[name] = amount

    def response(self) -> Response:
        """Call it once the reply has ended. Raises WrongShape."""
        settings = self._settings
        was_streamed = self._reader.is_stream or len(self._pieces) > 1
        self.feed(b"")
        if not self._is_plain:
            for event in self._reader.last_events(expects_json=settings.answer != WHOLE_REPLY):
                self._add_event(event)
        if not self._pieces:
            came = one_line(redact(self._reader.text), 300) or "(nothing)"
            raise WrongShape(f'answer = "{settings.answer}" finds no text in the reply: {came}')
        if settings.documents and self._documents is None:
            self._listener.notice(
                f'documents = "{settings.documents}" finds nothing in some replies, so retrieval_rate leaves them out.'
            )
        cost = self._amounts.get("cost")
        retrieved = retrieved_documents(self._documents, self._listener)
        return Response(
            raw=encodable(without_keys("".join(self._pieces))),
            stop_reason="stop",
            usage=Usage(
                token_count(self._amounts.get("input_tokens")), token_count(self._amounts.get("output_tokens"))
            ),
            latency=time.perf_counter() - self._started,
            first_token=self._first_token if was_streamed else None,
            cost=float(cost) if isinstance(cost, int | float) and 0 <= cost < math.inf else None,
            retrieved=retrieved and tuple(map(_without_secrets, retrieved)),
        )


def _without_secrets(document: Document) -> Document:
    return replace(document, text=without_keys(document.text), id=document.id and without_credentials(document.id))
