"""The one parser of server-sent events, which serves both hosted models and applications.

The libraries for this are tied to their own HTTP clients, and do not tell whether a stream ended inside an event.
"""

import json
from typing import Any, NamedTuple

TERMINATOR = "[DONE]"
NOT_JSON = object()


class Event(NamedTuple):
    """One part of a reply: a server-sent event, a line of a stream, or a whole body."""

    text: str
    name: str = ""
    unstripped: str = ""
    """The event's data including the space after each "data:", which some servers intend as part of the text."""

    def value(self, keep_digits: bool = False) -> Any:
        """Return the text parsed as JSON, or NOT_JSON. With `keep_digits`, 1.50 stays the text "1.50"."""
        try:
            return json.loads(self.text, strict=False, parse_float=str if keep_digits else float)
        except (ValueError, RecursionError):
            return NOT_JSON


class Lines:
    """A splitter of streamed text at CR, LF and CRLF. Unlike `splitlines`, it does not split at U+2028."""

    def __init__(self) -> None:
        self._unfinished: list[str] = []
        self._ended_in_cr = False

    def feed(self, piece: str) -> list[str]:
        """Return the lines that this piece completes."""
        if not piece:
            return []
        is_rest_of_crlf = self._ended_in_cr and piece[0] == "\n"
        self._ended_in_cr = piece[-1] == "\r"
        *lines, rest = piece[is_rest_of_crlf:].replace("\r\n", "\n").replace("\r", "\n").split("\n")
        if lines:
            lines[0] = "".join([*self._unfinished, lines[0]])
            self._unfinished = []
        self._unfinished.append(rest)
        return lines

    @property
    def rest(self) -> str:
        return "".join(self._unfinished)


class ServerSentEvents:
    def __init__(self) -> None:
        self.done = False
        """Whether the terminator has arrived. Anything after it is ignored."""
        self.was_cut = False
        """Whether the stream ended inside an event."""
        self.stray_line = ""
        """The first line that is neither a field nor a comment."""
        self._lines = Lines()
        self._data: list[str] = []
        self._name = ""

    def feed(self, piece: str) -> list[Event]:
        """Return the events that this piece completes."""
        events: list[Event] = []
        for line in self._lines.feed(piece):
            if self.done:
                break
            field, _, value = line.partition(":")
            if not line:
                events += self._take()
            elif field == "data":
                is_terminator = value.strip() == TERMINATOR
                if self._data and (is_terminator or self._holds_an_object()):  # some servers omit the blank line
                    events += self._take()
                if is_terminator:
                    self.done = True
                else:
                    self._data.append(value)
            elif field == "event":
                if self._name and self._data:
                    events += self._take()
                self._name = value.strip()
            elif field not in ("", "id", "retry"):
                self.stray_line = self.stray_line or line
        return events

    def finish(self) -> list[Event]:
        """Return the last event, if the stream ended without a blank line after a complete one."""
        last_line = self._lines.rest
        events = self.feed("\n\n")
        if last_line.startswith("data") and not self.done and events and events[-1].value() is NOT_JSON:
            self.was_cut = True
            events.pop()
        elif last_line and not self.done and not last_line.startswith((":", "data:", "event: e", "event: d")):
            self.was_cut = True
        return events

    def _holds_an_object(self) -> bool:
        return self._data[-1].rstrip().endswith("}") and isinstance(Event("\n".join(self._data)).value(), dict)

    def _take(self) -> list[Event]:
        data = self._data
        name = self._name
        self._data = []
        self._name = ""
        if not data and not name:
            return []
        return [Event("\n".join([line.removeprefix(" ") for line in data]), name, "\n".join(data))]
