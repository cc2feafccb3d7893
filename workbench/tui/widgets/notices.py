"""Messages to the user, in a line of their own above the keys.

Textual's toasts are not used: they cover figures, and one that expires as it is mounted freezes the app.
"""

import time
from collections import deque
from dataclasses import dataclass

from textual.content import Content
from textual.notifications import SeverityLevel
from textual.widgets import Static

from workbench.tui.style import look

_MOST_SHOWN = 3
_STYLES = {"information": look.INFO, "warning": look.WARNING, "error": look.BAD}


@dataclass(frozen=True, slots=True)
class _Notice:
    message: str
    severity: SeverityLevel
    until: float


class Notices:
    """The messages that have not expired yet. Any thread may add one."""

    def __init__(self) -> None:
        self._recent: deque[_Notice] = deque(maxlen=20)

    def add(self, message: str, severity: SeverityLevel) -> None:
        """Add a message. Longer and more severe messages are shown for longer."""
        seconds = (4 if severity == "information" else 8) + len(message) / 30
        self._recent.append(_Notice(message, severity, time.monotonic() + seconds))

    def clear(self) -> None:
        self._recent.clear()

    def current(self) -> dict[str, SeverityLevel]:
        """Return the current messages without duplicates, newest first."""
        now = time.monotonic()
        return {notice.message: notice.severity for notice in list(self._recent)[::-1] if notice.until > now}


class NoticeBar(Static):
    DEFAULT_CSS = "NoticeBar { display: none; height: auto; max-height: 4; padding: 0 1; background: $surface; }"

    def show(self, notices: dict[str, SeverityLevel]) -> None:
        errors_first = sorted(notices.items(), key=lambda notice: notice[1] != "error")
        newest = errors_first[: _MOST_SHOWN if self.app.size.height >= 36 else 2]
        content = look.lines(*(look.text(message[:1000], _STYLES[severity]) for message, severity in newest))
        self.display = bool(newest)
        if not (isinstance(self.content, Content) and content.is_same(self.content)):
            self.update(content)
