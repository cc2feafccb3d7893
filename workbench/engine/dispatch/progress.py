"""A run's state while it goes. The engine writes it; the progress bar and the TUI read it."""

import time
from dataclasses import dataclass, field

from workbench.store.plans import Job
from workbench.text import clock, dollars, plural


@dataclass(slots=True)
class Stream:
    """A response on its way."""

    job: Job
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Progress:
    total: int = 0
    answered: int = 0
    failed: int = 0
    reused: int = 0
    spent: float = 0.0
    unpriced: int = 0
    paused: bool = False
    started: float | None = None
    """When the first request was sent, put back by the length of any pause."""
    streams: dict[int, Stream] = field(default_factory=dict)
    preparing: dict[str, tuple[str, int, int]] = field(default_factory=dict)
    waits: dict[str, tuple[str, float]] = field(default_factory=dict)
    stopped: dict[str, str] = field(default_factory=dict)
    """Why each model that gave up did so."""

    @property
    def finished(self) -> int:
        return self.answered + self.failed

    @property
    def time_left(self) -> str:
        asked = self.finished - self.reused
        if self.paused or self.started is None or not asked:
            return "paused" if self.paused else "–:––"
        return clock((time.monotonic() - self.started) / asked * max(0, self.total - self.finished))

    @property
    def money(self) -> str:
        if not self.unpriced:
            return dollars(self.spent)
        return f"{dollars(self.spent)} + unknown" if self.spent else "cost unknown"

    def activity(self) -> tuple[str, float | None]:
        """What is holding things up, if anything, and the share of it that is done, if known."""
        for step, done, total in list(self.preparing.values()):
            size = f" {done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if total > 1e6 else ""
            return f"{step}{size}", done / total if total else None
        now = time.monotonic()
        waits = [
            f"{model}: {why}, {clock(until - now + 0.5)}"
            for model, (why, until) in list(self.waits.items())
            if until > now
        ]
        return "; ".join(waits), None

    def summary(self) -> str:
        reused = f" ({self.reused:,} reused)" if self.reused else ""
        failed = f", {self.failed:,} failed" if self.failed else ""
        return f"{self.answered:,} of {plural(self.total, 'request')} answered{reused}{failed}; {self.money}."
