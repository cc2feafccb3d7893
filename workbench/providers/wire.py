"""Splitting a reply's bytes into JSON events: server-sent events, JSON Lines, or one whole document.

The SDKs' typed events cost four times the CPU, and their line splitting breaks at U+2028.
"""

import json
from typing import Any

from workbench.providers.base import Fault, Remedy

LARGEST_REPLY = 64 << 20
"""Bytes. A stream of 128,000 tokens takes about half of it."""


def _loads(data: bytes) -> Any:
    return json.loads(data.decode("utf-8", "replace"), strict=False)


class EventReader:
    """Raises ValueError for bytes that are not JSON where JSON is due."""

    def __init__(self) -> None:
        self.done = False
        """Whether the stream's own terminator has come."""
        self._unfinished: list[bytes] = []
        self._size = 0
        self._bare: bool | None = None

    def feed(self, chunk: bytes) -> list[Any]:
        self._size += len(chunk)
        if self._size > LARGEST_REPLY:
            raise Fault(Remedy.FAIL_REQUEST, f"the reply passed the size limit of {LARGEST_REPLY >> 20} MB")
        if self._bare is None:
            if not (chunk := chunk.lstrip(b"\xef\xbb\xbf \t\r\n")):
                return []
            self._bare = chunk[:1] in b"{["
        return self._documents(chunk) if self._bare else self._events(chunk)

    def finish(self) -> list[Any]:
        """What is left when the connection ends. A last line that was cut short is dropped."""
        try:
            return [] if self._bare else self._events(b"\n")
        except ValueError:
            return []

    def _events(self, chunk: bytes) -> list[Any]:
        whole, newline, rest = chunk.rpartition(b"\n")
        if not newline:
            self._unfinished.append(rest)
            return []
        lines = b"".join([*self._unfinished, whole]).split(b"\n")
        self._unfinished = [rest]
        data = [payload for line in lines if line.startswith(b"data:") and (payload := line[5:].strip())]
        if b"[DONE]" in data:
            data, self.done = data[: data.index(b"[DONE]")], True
        events: list[Any] = _loads(b"[" + b",".join(data) + b"]")
        return events

    def _documents(self, chunk: bytes) -> list[Any]:
        self._unfinished.append(chunk)
        if b"}" not in chunk and b"]" not in chunk:
            return []
        # Escaped and back again, so that a character which the chunk cut in two is whole next time.
        text, found, start = b"".join(self._unfinished).decode("utf-8", "surrogateescape"), [], 0
        decoder = json.JSONDecoder(strict=False)
        while True:
            while text[start : start + 1].isspace():
                start += 1
            try:
                value, start = decoder.raw_decode(text, start)
            except json.JSONDecodeError:
                break
            found += value if isinstance(value, list) else [value]
        self._unfinished = [text[start:].encode("utf-8", "surrogateescape")]
        return found
