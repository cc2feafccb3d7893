"""Reading an application's reply: by its protocol where that is known, and otherwise by the settings."""

import re
import time
from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from workbench.config import WebApplication
from workbench.keys import redact, without_credentials, without_keys
from workbench.providers.app_framing import Framing, ReplySplitter
from workbench.providers.base import Fault, Listener, Remedy, token_count
from workbench.providers.documents import UnreadableDocument, merged_documents
from workbench.providers.events import NOT_JSON, Event
from workbench.providers.faults import event_fault
from workbench.providers.protocols import PROTOCOLS, custom
from workbench.providers.protocols.base import Answer, Protocol, WrongShape, as_amount
from workbench.providers.remote import TRUNCATED_REASONS, stop_reason_fault
from workbench.records import Document, Response, Usage
from workbench.text import encodable, one_line

_WAITS_FOR_A_TOOL = ("tool_calls", "tool_use", "function_call")
_UNFINISHED_WORD = re.compile(r"[!-~]{0,300}\Z")


def _without_secrets(document: Document) -> Document:
    return replace(
        document,
        text=without_keys(document.text) if len(document.text.split()) > 1 else without_credentials(document.text),
        id=document.id and without_credentials(document.id),
        aliases=tuple(map(without_credentials, document.aliases)),
    )


def _cut_off(what: str) -> Fault:
    return Fault(Remedy.RETRY, f"the reply was cut off {what}")


class ReplyReader:
    """The reader of one reply. Feed it every chunk, and then call `response`."""

    def __init__(self, settings: WebApplication, content_type: str, listener: Listener, started: float) -> None:
        self.splitter = ReplySplitter(content_type)
        self.events: list[tuple[Event, Any]] = []
        """Each event so far, with its text parsed as JSON."""
        self.protocol: Protocol | None = None
        self._settings = settings
        self._listener = listener
        self._started = started
        self._first_token: float | None = None
        self._text_events: list[tuple[Event, Any]] = []
        """The events that the protocol read as part of the answer."""
        self._held_back = ""
        self._pieces_shown = 0

    @property
    def is_stream(self) -> bool:
        return self.splitter.framing is not Framing.WHOLE

    @property
    def has_ended(self) -> bool:
        """Whether the reply has said that it is complete."""
        if self.protocol:
            return self.protocol.answer.ended or self.splitter.stream.done
        return self.splitter.stream.done or any(custom.is_ending(*event) for event in self.events)

    def feed(self, chunk: bytes) -> None:
        for event in self.splitter.feed(chunk):
            self._add(event, event.value())
        if chunk and self.splitter.framing is Framing.WHOLE and self._is_plain_text():
            self._show("".join(self.splitter.pieces[self._pieces_shown :]))
            self._pieces_shown = len(self.splitter.pieces)

    def _is_plain_text(self) -> bool:
        return self._settings.answer == custom.WHOLE_REPLY and "json" not in self.splitter.media_type

    def _show(self, piece: str) -> None:
        """Pass text on as it arrives. The last word is held back, because it may be the start of a secret."""
        if piece and self._first_token is None:
            self._first_token = time.perf_counter() - self._started
        text = self._held_back + piece
        unfinished = _UNFINISHED_WORD.search(text, max(0, len(text) - 300))
        self._held_back = unfinished[0] if unfinished else ""
        self._listener.text(encodable(without_keys(text.removesuffix(self._held_back))))

    def _protocol_of(self, event: Event, value: Any) -> type[Protocol] | None:
        if self._settings.protocol:
            return PROTOCOLS.get(self._settings.protocol)
        return next((protocol for protocol in PROTOCOLS.values() if protocol.recognises(event, value)), None)

    def _add(self, event: Event, value: Any) -> None:
        self.events.append((event, value))
        if self.protocol:
            self._read_by_protocol(self.protocol, self.events[-1:])
        elif protocol := self._protocol_of(event, value):
            self.protocol = protocol(self.is_stream)
            self._read_by_protocol(self.protocol, self.events)
        elif self.is_stream and custom.may_hold_answer(event, value, self._settings):
            self._show(custom.text_in(event, value, self._settings) or "")

    def _read_by_protocol(self, protocol: Protocol, events: Sequence[tuple[Event, Any]]) -> None:
        answer = protocol.answer
        for event, value in events:
            pieces = len(answer.text)
            thoughts = len(answer.reasoning)
            protocol.read(event, value)
            if len(answer.text) != pieces:
                self._text_events.append((event, value))
            self._show("".join(answer.text[pieces:]))
            if thought := "".join(answer.reasoning[thoughts:]):
                self._listener.reasoning(encodable(without_keys(thought)))

    def _check_complete(self, answer: Answer, expects_ending: bool) -> None:
        """Raise a Fault if the reply signals an error, or was cut off."""
        errors = [answer.error, *(custom.error_in(*event) for event in self.events if self._is_own_error(*event))]
        if error := next(filter(None, errors), None):
            raise event_fault(error, self._settings.key_env, "the application")
        if self.splitter.stream.was_cut:
            raise _cut_off("inside an event")
        starts_as_json = "json" in self.splitter.media_type and self.splitter.text.lstrip().startswith(("{", "["))
        if starts_as_json and not self.is_stream and self.events[0][1] is NOT_JSON:
            raise _cut_off("inside its JSON")
        expects_json = self.protocol is not None or self._settings.answer != custom.WHOLE_REPLY
        for event, value in self.events if self.is_stream and expects_json else ():
            if custom.is_garbled(event, value, self._settings):
                raise _cut_off(f"or garbled: {one_line(redact(event.text), 200)}")
        if self.has_ended:
            return
        if self.protocol and (answer.text or any(self.protocol.recognises(*event) for event in self.events)):
            raise _cut_off(f"before {self.protocol.ending}")
        if self.is_stream and expects_ending:
            raise _cut_off("before the closing event that the application's other replies have")

    def _is_own_error(self, event: Event, value: Any) -> bool:
        """Return whether to check this event for an application error.

        A protocol's own events are not checked, because they can report a failed step from which the application
        recovered.
        """
        if self.protocol and self.is_stream:
            return event.name == "error" or (isinstance(value, dict) and value.keys().isdisjoint(("type", "event")))
        return not (self._is_plain_text() and not self.is_stream and isinstance(value, dict) and "error" not in value)

    def _text(self, answer: Answer) -> str | None:
        settings = self._settings
        has_expression = settings.answer != custom.WHOLE_REPLY
        protocols_text = answer.final_text
        if self.protocol and not has_expression:
            return protocols_text
        if not self.is_stream:
            ((event, value),) = self.events
            if self._is_plain_text():
                return event.text or None
            found = custom.text_in(event, value, settings, is_stream=False) if event.text.strip() else None
            return protocols_text if found is None else found
        if any(custom.text_in(*event, settings) is not None for event in self._text_events):
            return protocols_text
        if self.splitter.stream.stray_line and not has_expression:
            raise WrongShape('a line of the stream lacks "data:", so its text would be lost. Send each token as JSON')
        text = custom.streamed_text(self.events, settings)
        return protocols_text if text is None else text

    def _documents(self, answer: Answer) -> tuple[Document, ...] | None:
        expression = self._settings.documents
        lists = answer.document_lists
        if expression:
            found = (custom.search_documents(expression, value) for _, value in self.events)
            lists = [documents for documents in found if documents is not None]
            if not lists:
                self._listener.notice(f'documents = "{expression}" finds nothing in some replies.')
        try:
            return tuple(map(_without_secrets, merged_documents(lists))) if lists else None
        except UnreadableDocument as error:
            raise WrongShape(f'{error}. Choose the text with "documents", as in "sources[].{{text: FIELD}}"') from None

    def _last_found(self, expression: str) -> Any:
        found = (custom.search(expression, value) for _, value in reversed(self.events))
        return next((value for value in found if value is not None), None)

    def billing(self) -> tuple[Usage, float | None]:
        """Return the tokens and the cost that the reply states."""
        settings = self._settings
        answer = self.protocol.answer if self.protocol else Answer()
        input_tokens = token_count(self._last_found(settings.input_tokens))
        output_tokens = token_count(self._last_found(settings.output_tokens))
        usage = Usage(input_tokens, output_tokens) if settings.input_tokens or settings.output_tokens else answer.usage
        return usage, as_amount(self._last_found(settings.cost)) if settings.cost else answer.cost

    def _custom_answer(self) -> Answer:
        answer = Answer()
        for event, value in self.events:
            answer.stop_reason = custom.stop_reason_in(value) or answer.stop_reason
            if self.is_stream and custom.is_reasoning(event, value, self._settings):
                answer.add_reasoning(custom.text_in(event, value, self._settings))
        return answer

    def _no_text(self) -> WrongShape:
        came = one_line(redact(self.splitter.text), 300) or "(nothing)"
        if self._settings.answer != custom.WHOLE_REPLY:
            return WrongShape(f'answer = "{self._settings.answer}" finds no text in the reply: {came}')
        problem = (
            f"the {self.protocol.name} protocol finds no text in the reply"
            if self.protocol
            else "the reply is not plain text"
        )
        return WrongShape(f'{problem}. Set "protocol", or choose the answer\'s field with "answer". The reply: {came}')

    def response(self, expects_ending: bool = False) -> Response:
        """Return the response once the reply has ended. Raises Fault or WrongShape."""
        was_streamed = self._pieces_shown > 1 or self.splitter.framing not in (None, Framing.WHOLE)
        self.feed(b"")
        answer = self.protocol.answer if self.protocol else self._custom_answer()
        self._check_complete(answer, expects_ending)
        if not self.is_stream and self.splitter.media_type == "text/html" and "<html" in self.splitter.text.lower():
            raise self._no_text()
        text = self._text(answer)
        stop_reason = answer.stop_reason.lower().replace("-", "_")
        is_truncated = stop_reason in TRUNCATED_REASONS
        if stop_reason in _WAITS_FOR_A_TOOL:
            raise Fault(Remedy.RETRY, "the reply ends with a call to a tool, and has no final answer")
        if fault := stop_reason_fault(stop_reason, "", text or ""):
            raise fault
        if text is None and not is_truncated:
            raise self._no_text()
        usage, cost = self.billing()
        return Response(
            raw=encodable(without_keys(text or "")),
            reasoning=encodable(without_keys("".join(answer.reasoning))),
            stop_reason=redact(answer.stop_reason) or "stop",
            truncated=is_truncated,
            usage=usage,
            latency=time.perf_counter() - self._started,
            first_token=self._first_token if was_streamed else None,
            cost=cost,
            retrieved=self._documents(answer),
        )
