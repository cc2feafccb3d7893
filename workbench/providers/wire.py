"""Splitting a reply's bytes into JSON events: server-sent events, JSON Lines, or one whole document.

The SDKs' typed events cost four times the CPU, and their line splitting breaks at U+2028.
"""

import codecs
import json
from typing import Any

from workbench.providers.base import Fault, Remedy
from workbench.providers.events import Event, ServerSentEvents

LARGEST_REPLY = 64 << 20
"""The size limit of a reply, in bytes. A stream of 128,000 tokens takes about half of it."""

_BOM_AND_WHITESPACE = b"\xef\xbb\xbf \t\r\n"


def _as_json(events: list[Event]) -> list[Any]:
    """Parse the events in one call, which is faster than one call for each."""
    payloads = [event.text for event in events if event.text.strip()]
    values: list[Any] = json.loads(f"[{','.join(payloads)}]", strict=False)
    return values


class EventReader:
    """An incremental parser for one reply. Raises ValueError for an event that is not JSON."""

    def __init__(self) -> None:
        self._stream = ServerSentEvents()
        self._decoder = codecs.getincrementaldecoder("utf-8")("replace")
        self._buffer: list[bytes] = []
        self._size = 0
        self._is_bare_json: bool | None = None
        """Whether the reply is plain JSON and not server-sent events. It is None until the first significant byte."""

    @property
    def done(self) -> bool:
        """Whether the stream's terminator has arrived."""
        return self._stream.done

    def feed(self, chunk: bytes) -> list[Any]:
        """Return the events that this chunk completes."""
        self._size += len(chunk)
        if self._size > LARGEST_REPLY:
            raise Fault(Remedy.FAIL_REQUEST, f"the reply exceeded the size limit of {LARGEST_REPLY >> 20} MB")
        if self._is_bare_json is None:
            chunk = chunk.lstrip(_BOM_AND_WHITESPACE)
            if not chunk:
                return []
            self._is_bare_json = chunk.startswith((b"{", b"["))
        if self._is_bare_json:
            return self._read_json_values(chunk)
        return _as_json(self._stream.feed(self._decoder.decode(chunk)))

    def finish(self) -> list[Any]:
        """Return the events that are left when the connection ends. An event that was cut short is dropped."""
        try:
            return _as_json(self._stream.finish())
        except ValueError:
            return []

    def _read_json_values(self, chunk: bytes) -> list[Any]:
        self._buffer.append(chunk)
        if b"}" not in chunk and b"]" not in chunk:
            return []
        # With surrogateescape both ways, a character that the chunk cut in two is whole next time.
        text = b"".join(self._buffer).decode("utf-8", "surrogateescape")
        decoder = json.JSONDecoder(strict=False)
        events = []
        position = 0
        while True:
            while text[position : position + 1].isspace():
                position += 1
            try:
                value, position = decoder.raw_decode(text, position)
            except json.JSONDecodeError:
                break
            if isinstance(value, list):
                events.extend(value)
            else:
                events.append(value)
        self._buffer = [text[position:].encode("utf-8", "surrogateescape")]
        return events
