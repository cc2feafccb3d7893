"""Splitting an application's reply into events. The first line decides the format, as content types are often wrong."""

import codecs
import re
from email.message import Message
from enum import Enum, auto

from workbench.providers.events import NOT_JSON, TERMINATOR, Event, Lines, ServerSentEvents
from workbench.providers.protocols.vercel import PART_PREFIX

_FIRST_LINE = re.compile(r"\s*(\S[^\r\n]*)[\r\n]")
_DATA_FIELD = re.compile(r"(?:data|event):|:(?: |$)|retry: ?\d+$")
_ANY_FIELD = re.compile(r"(?:data|event|id|retry)?:|data$")
_VERCEL_PART = re.compile(r'([0-9a-k]):(["{\[].*)')
_MAY_BE_FRAMED = re.compile(r"\s*(?:[{\[\":]|\w{0,5}(?::|$))")
_JSON_LINES_TYPES = ("ndjson", "jsonl", "json-lines", "stream+json")


class Framing(Enum):
    EVENTS = auto()
    JSON_LINES = auto()
    VERCEL_PARTS = auto()
    WHOLE = auto()


def _decoder_for(content_type: Message) -> codecs.IncrementalDecoder:
    try:
        name = codecs.lookup(content_type.get_content_charset() or "utf-8").name
        "".encode(name)  # this refuses a codec that is not a text encoding
    except LookupError:
        name = "utf-8"
    return codecs.getincrementaldecoder("utf-8-sig" if name == "utf-8" else name)("replace")


class ReplySplitter:
    def __init__(self, content_type: str) -> None:
        header = Message()
        header["content-type"] = content_type
        self.media_type = header.get_content_type()
        self.framing: Framing | None = None
        """The reply's format. It is None until enough of the reply has arrived."""
        self.pieces: list[str] = []
        self.stream = ServerSentEvents()
        self._lines = Lines()
        self._decoder = _decoder_for(header)

    @property
    def text(self) -> str:
        return "".join(self.pieces)

    def _framing_of(self, first_line: str, is_followed: bool) -> Framing:
        field = _ANY_FIELD if self.media_type == "text/event-stream" else _DATA_FIELD
        part = _VERCEL_PART.match(first_line)
        if field.match(first_line):
            return Framing.EVENTS
        if part and Event(part[2]).value() is not NOT_JSON:
            return Framing.VERCEL_PARTS
        if any(word in self.media_type for word in _JSON_LINES_TYPES):
            return Framing.JSON_LINES
        return Framing.JSON_LINES if is_followed and isinstance(Event(first_line).value(), dict) else Framing.WHOLE

    def _detect(self, is_last: bool) -> Framing | None:
        text = self.text
        first = _FIRST_LINE.match(text + "\n" if is_last else text)
        if first is None:
            return Framing.WHOLE if is_last or not _MAY_BE_FRAMED.match(text) else None
        is_followed = bool(text[first.end() :].strip())
        framing = self._framing_of(first[1], is_followed)
        return None if framing is Framing.WHOLE and not is_followed and not is_last else framing

    def feed(self, chunk: bytes) -> list[Event]:
        """Return the events that this chunk completes. An empty chunk ends the reply."""
        is_last = not chunk
        piece = self._decoder.decode(chunk, final=is_last)
        self.pieces.append(piece)
        if self.framing is None:
            self.framing = self._detect(is_last)
            piece = self.text
        if self.framing is Framing.EVENTS:
            return self.stream.feed(piece) + (self.stream.finish() if is_last else [])
        if self.framing in (Framing.JSON_LINES, Framing.VERCEL_PARTS):
            lines = [line for line in self._lines.feed(piece + "\n" if is_last else piece) if line.strip()]
            self.stream.done |= any(line.strip() == TERMINATOR for line in lines)
            return [self._line_event(line) for line in lines if line.strip() != TERMINATOR]
        return [Event(self.text)] if is_last else []

    def _line_event(self, line: str) -> Event:
        part = _VERCEL_PART.match(line) if self.framing is Framing.VERCEL_PARTS else None
        return Event(part[2], PART_PREFIX + part[1]) if part else Event(line, unstripped=line)
