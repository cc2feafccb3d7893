"""The state of a run in progress. The engine writes it, and the progress bar and the TUI read it."""

import time
from dataclasses import dataclass, field

from workbench.store.plans import Job
from workbench.text import clock, dollars, plural


@dataclass(slots=True)
class Stream:
    """A response that is still arriving."""

    job: Job
    text: list[str] = field(default_factory=list)
    reasoning: list[str] = field(default_factory=list)


@dataclass(slots=True)
class Progress:
    """A run's progress, counted in requests. `answered` includes the requests that were `reused`."""

    total: int = 0
    answered: int = 0
    failed: int = 0
    reused: int = 0
    spent: float = 0.0
    unpriced: int = 0
    """The number of billed responses whose cost is unknown."""
    paused: bool = False
    started: float | None = None
    """The time when the first request was sent, moved later by the length of any pause."""
    streams: dict[int, Stream] = field(default_factory=dict)
    """The responses that are arriving, by job id."""
    preparing: dict[str, tuple[str, int, int]] = field(default_factory=dict)
    """Slow steps such as downloads, by model: what is being done, how much is done, and the total."""
    waits: dict[str, tuple[str, float]] = field(default_factory=dict)
    """The reason for each model's wait, and the monotonic time at which it ends."""
    stopped: dict[str, str] = field(default_factory=dict)
    """The reason why each stopped model was stopped."""

    @property
    def finished(self) -> int:
        return self.answered + self.failed

    @property
    def asked(self) -> int:
        """The number of finished requests that were sent to a model."""
        return self.finished - self.reused

    @property
    def time_left(self) -> str:
        if self.paused:
            return "paused"
        asked = self.asked
        if self.started is None or not asked:
            return "–:––"
        seconds_each = (time.monotonic() - self.started) / asked
        return clock(seconds_each * max(0, self.total - self.finished))

    @property
    def money(self) -> str:
        if not self.unpriced:
            return dollars(self.spent)
        return f"{dollars(self.spent)} + unknown" if self.spent else "cost unknown"

    def activity(self) -> tuple[str, float | None]:
        """Return what the run is waiting for, if anything, and the share of it that is done, if known."""
        # The dicts are copied, because the engine's thread may change them meanwhile.
        steps = list(self.preparing.values())
        if steps:
            step, done, total = steps[0]
            size = f" {done / 1e6:,.0f} of {total / 1e6:,.0f} MB" if total > 1e6 else ""
            share = done / total if total else None
            return f"{step}{size}", share
        now = time.monotonic()
        waits = []
        for model, (reason, until) in list(self.waits.items()):
            if until > now:
                waits.append(f"{model}: {reason}, {clock(until - now + 0.5)}")
        return "; ".join(waits), None

    def summary(self) -> str:
        reused = f" ({self.reused:,} reused)" if self.reused else ""
        failed = f", {self.failed:,} failed" if self.failed else ""
        return f"{self.answered:,} of {plural(self.total, 'request')} answered{reused}{failed}; {self.money}."
