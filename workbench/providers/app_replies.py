"""Splitting an application's reply into events: server-sent events, JSON Lines, one JSON value, or plain text."""

import codecs
import json
import re
from collections.abc import Iterator
from email.message import Message
from typing import Any, NamedTuple

_LINE_END = re.compile(r"\r\n|\n|\r(?!\Z)")  # a CR at the very end may be half of CRLF
_EVENT_FIELD = re.compile(r"\s*(?:data|event|id|retry)?:")
_JSON_LINES_TYPES = ("ndjson", "jsonl", "json-lines", "stream+json")
_TERMINATOR = "[DONE]"
NOT_JSON = object()


class Event(NamedTuple):
    text: str
    """As it came."""
    name: str = ""

    def value(self, keep_digits: bool = False) -> Any:
        """What the text is as JSON, or NOT_JSON. With `keep_digits`, 1.50 stays the text "1.50"."""
        try:
            return json.loads(self.text, strict=False, parse_float=str if keep_digits else float)
        except (ValueError, RecursionError):
            return NOT_JSON


def _decoder_for(content_type: Message) -> codecs.IncrementalDecoder:
    try:
        name = codecs.lookup(content_type.get_content_charset() or "utf-8").name
        "".encode(name)  # refuses a codec that is no text encoding
    except LookupError:
        name = "utf-8"
    return codecs.getincrementaldecoder("utf-8-sig" if name == "utf-8" else name)("replace")


class ReplyReader:
    def __init__(self, content_type: str) -> None:
        header = Message()
        header["content-type"] = content_type
        media_type = header.get_content_type()
        self._decoder = _decoder_for(header)
        self.is_json = "json" in media_type
        self.is_events = media_type == "text/event-stream"
        self.is_lines = any(word in media_type for word in _JSON_LINES_TYPES)
        self.done = False
        """Whether the stream's terminator has arrived."""
        self._pieces: list[str] = []
        self._unread = ""
        self._data: list[str] = []
        self._name = ""

    @property
    def is_stream(self) -> bool:
        return self.is_events or self.is_lines

    @property
    def text(self) -> str:
        return "".join(self._pieces)

    def decode(self, chunk: bytes) -> str:
        piece = self._decoder.decode(chunk, final=not chunk)
        self._pieces.append(piece)
        return piece

    def events_in(self, piece: str) -> Iterator[Event]:
        """Those of a stream that this piece completes."""
        *lines, self._unread = _LINE_END.split(self._unread + piece)
        for line in lines:
            event = self._server_sent(line) if self.is_events else Event(line)
            if event and event.text.strip() == _TERMINATOR:
                self.done = True
            elif event and not self.done and (self.is_events or line.strip()):
                yield event

    def _server_sent(self, line: str) -> Event | None:
        """A blank line ends an event, whose data lines are joined."""
        field, _, value = line.partition(":")
        if field == "data":
            self._data.append(value.removeprefix(" "))
        elif field == "event":
            self._name = value.strip()
        elif not line:
            event = Event("\n".join(self._data), self._name) if self._data else None
            self._data = []
            self._name = ""
            return event
        return None

    def last_events(self, expects_json: bool) -> list[Event]:
        """What is left when the reply has ended. Where JSON is expected, a stream may have the wrong content type."""
        if self.is_stream:
            return list(self.events_in("\n\n"))
        whole = Event(self.text)
        if not expects_json or whole.value() is not NOT_JSON:
            return [whole]
        self.is_events = _EVENT_FIELD.match(whole.text) is not None
        self.is_lines = not self.is_events
        return list(self.events_in(whole.text + "\n\n"))
