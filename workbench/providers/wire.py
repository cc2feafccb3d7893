"""Splitting a reply's bytes into JSON events: server-sent events, JSON Lines, or one whole document.

The SDKs' typed events cost four times the CPU, and their line splitting breaks at U+2028.
"""

import json
from typing import Any

from workbench.providers.base import Fault, Remedy

LARGEST_REPLY = 64 << 20
"""Bytes. A stream of 128,000 tokens takes about half of it."""

_BOM_AND_WHITESPACE = b"\xef\xbb\xbf \t\r\n"
_TERMINATOR = b"[DONE]"


class EventReader:
    """An incremental parser for one reply. Raises ValueError for an event that is not JSON."""

    def __init__(self) -> None:
        self.done = False
        """Whether the stream's terminator has arrived."""
        self._buffer: list[bytes] = []
        self._size = 0
        self._is_bare_json: bool | None = None
        """False for server-sent events. None until the first byte that tells."""

    def feed(self, chunk: bytes) -> list[Any]:
        """Return the events that this chunk completes."""
        self._size += len(chunk)
        if self._size > LARGEST_REPLY:
            raise Fault(Remedy.FAIL_REQUEST, f"the reply passed the size limit of {LARGEST_REPLY >> 20} MB")
        if self._is_bare_json is None:
            chunk = chunk.lstrip(_BOM_AND_WHITESPACE)
            if not chunk:
                return []
            self._is_bare_json = chunk.startswith((b"{", b"["))
        if self._is_bare_json:
            return self._read_json_values(chunk)
        return self._read_server_sent_events(chunk)

    def finish(self) -> list[Any]:
        """Return the events that are left when the connection ends. A last line that was cut short is dropped."""
        if self._is_bare_json:
            return []
        try:
            return self._read_server_sent_events(b"\n")
        except ValueError:
            return []

    def _read_server_sent_events(self, chunk: bytes) -> list[Any]:
        whole_lines, newline, partial_line = chunk.rpartition(b"\n")
        if not newline:
            self._buffer.append(partial_line)
            return []
        lines = b"".join([*self._buffer, whole_lines]).split(b"\n")
        self._buffer = [partial_line]

        payloads = []
        for line in lines:
            if not line.startswith(b"data:"):
                continue
            payload = line.removeprefix(b"data:").strip()
            if payload == _TERMINATOR:
                self.done = True
                break
            if payload:
                payloads.append(payload)
        array = b"[" + b",".join(payloads) + b"]"
        events: list[Any] = json.loads(array.decode("utf-8", "replace"), strict=False)
        return events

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
