"""When a model may be sent its next request, learned from its headers and its 429s.

Pure bookkeeping: the caller supplies the time, and does the waiting.
"""

from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass

from workbench.providers.base import Allowance

_TYPICAL_OUTPUT = 200
_SHORT_WAIT = 2.0  # a longer Retry-After holds every request, not only the refused one
_MEMORY = 60.0


@dataclass(frozen=True, slots=True)
class Ticket:
    """A sent request, and the running totals just after it."""

    at: float
    requests: int
    tokens: int

    def spent(self, kind: str) -> int:
        if kind == "requests":
            return self.requests
        output = self.requests * _TYPICAL_OUTPUT
        return self.tokens if kind == "input-tokens" else output if kind == "output-tokens" else self.tokens + output


@dataclass(slots=True)
class _Budget:
    ceiling: int
    """The running total that may be reached before `reset_at`."""
    reset_at: float
    limit: int | None


class Pacer:
    def __init__(self) -> None:
        self.rate: float | None = None
        """Requests a second; None until refusals show that there is a limit."""
        self._last = Ticket(float("-inf"), 0, 0)
        self._held_until = self._due = self._paced_since = float("-inf")
        self._budgets: dict[str, _Budget] = {}
        self._told_by = 0
        self._recent: deque[bool] = deque(maxlen=10)
        self._accepted: deque[float] = deque()
        self._streak = 0
        self._climbing = False

    def _next(self, now: float, tokens: int) -> Ticket:
        return Ticket(now, self._last.requests + 1, self._last.tokens + tokens)

    def wait(self, now: float, tokens: int) -> tuple[float, str]:
        """Seconds until a request of this size may go, and why."""
        waits = [(0.0, ""), (self._held_until - now, "rate limited"), (self._due - now, "keeping to the rate limit")]
        for kind, budget in list(self._budgets.items()):
            if now >= budget.reset_at:
                if budget.limit is None:
                    continue
                # Full again. The next reply will say when it resets after that.
                self._budgets[kind] = budget = _Budget(self._last.spent(kind) + budget.limit, now + 1, None)
            if self._next(now, tokens).spent(kind) > budget.ceiling:
                waits.append((budget.reset_at - now, f"the allowance of {kind.replace('-', ' ')} is used up"))
        return max(waits)

    def send(self, now: float, tokens: int) -> Ticket:
        self._last = self._next(now, tokens)
        if self.rate:
            # A timer that fires late must not lower the rate, so up to half a gap is made up.
            self._due = max(self._due, now - 0.5 / self.rate) + 1 / self.rate
        return self._last

    def accepted(self, ticket: Ticket, now: float, allowances: Mapping[str, Allowance]) -> None:
        self._recent.append(True)
        self._accepted.append(ticket.at)
        while self._accepted[0] < ticket.at - _MEMORY:
            self._accepted.popleft()
        if allowances and ticket.requests > self._told_by:
            self._told_by = ticket.requests
            for kind, left in allowances.items():
                self._budgets[kind] = _Budget(ticket.spent(kind) + left.remaining, now + left.reset, left.limit)
        if self.rate and ticket.at >= self._paced_since:
            # Slowly just after a refusal, then ever faster, in case the limit has lifted.
            self._streak += 1
            self.rate = min(1e6, self.rate * (1 + min(0.04, (0.004 if self._climbing else 0.0002) * self._streak)))

    def refused(self, ticket: Ticket, now: float, retry_after: float | None) -> None:
        self._recent.append(False)
        long_wait = retry_after is not None and retry_after > _SHORT_WAIT
        if long_wait:
            self._held_until = max(self._held_until, now + (retry_after or 0))
        if self.rate is None:
            # The odd 429 among many answers is noise. Half of the last ten is a limit.
            if long_wait or self._recent.count(False) >= 5:
                self._start_pacing(now, 1.0 if retry_after is None else retry_after)
        elif ticket.at >= self._paced_since:
            # Never far below what has been getting through, or random 429s would slow a run to nothing.
            through = [at for at in self._accepted if at >= self._paced_since]
            floor = 0.9 * len(through) / max(1.0, now - through[0]) if through else 0
            self.rate = max(self.rate * (0.8 if self._climbing else 0.94), min(self.rate, floor), 1 / _MEMORY)
            self._streak, self._climbing = 0, False

    def _start_pacing(self, now: float, pause: float) -> None:
        self._held_until = max(self._held_until, now + pause)
        self._paced_since, self._climbing = now + 1e-9, True
        span = self._held_until - (self._accepted[0] if self._accepted else now)
        # What a first burst got through says little of the rate, so start from a brisk guess at least.
        self.rate = max(len(self._accepted) / max(1.0, span), 12.0 if span <= _SHORT_WAIT else 1 / _MEMORY)
