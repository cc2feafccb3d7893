"""When a model may be sent its next request, learned from its headers and its 429s.

Pure bookkeeping: the caller supplies the time, and does the waiting.
"""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from workbench.providers.base import Allowance
from workbench.records import Usage

_SHORT_WAIT = 1.0  # a longer Retry-After holds every request, not only the refused one
_MEMORY = 60.0
_LOOK_AGAIN = 0.05


@dataclass(frozen=True, slots=True)
class Ticket:
    """A sent request, and the running totals just after it."""

    at: float
    requests: int
    input: float
    output: float

    def spent(self, kind: str) -> float:
        totals = {"requests": self.requests, "input-tokens": self.input, "output-tokens": self.output}
        return totals.get(kind, self.input + self.output)


@dataclass(frozen=True, slots=True)
class _Bucket:
    """A stated allowance, which refills steadily. Without a stated limit, it is taken to come back all at once."""

    stated: Allowance
    at: float
    spent: float
    """The running total when it was stated."""

    def wait(self, now: float, before: float, after: float) -> float:
        """Until the running total may go from `before` to `after`."""
        stated = self.stated
        wanted = min(after - before, stated.limit or math.inf)
        lacking = before - self.spent + wanted - stated.remaining
        if lacking <= 0:
            return 0.0
        return self.at + (lacking / stated.rate if stated.rate else stated.reset) - now


class Pacer:
    def __init__(self) -> None:
        self.rate: float | None = None
        """Requests a second; None until refusals show that there is a limit."""
        self._last = Ticket(-math.inf, 0, 0, 0)
        self._held_until = self._due = self._paced_since = -math.inf
        self._buckets: dict[str, _Bucket] = {}
        self._told_by = 0
        self._recent: deque[bool] = deque(maxlen=10)
        self._accepted: deque[float] = deque()
        self._streak = 0
        self._climbing = self._promised = False
        self._window, self._unanswered = math.inf, set[int]()
        self._real_input, self._output, self._seen = 1.0, 200.0, 0

    def _next(self, now: float, tokens: int) -> Ticket:
        last = self._last
        return Ticket(now, last.requests + 1, last.input + tokens * self._real_input, last.output + self._output)

    def wait(self, now: float, tokens: int) -> tuple[float, str]:
        """Seconds until a request of this size may go, and why."""
        waits = [(0.0, ""), (self._held_until - now, "rate limited"), (self._due - now, "keeping to the rate limit")]
        if len(self._unanswered) >= self._window:
            waits.append((_LOOK_AGAIN, "rate limited"))
        after = self._next(now, tokens)
        for kind, bucket in () if self._promised else self._buckets.items():
            wait = bucket.wait(now, self._last.spent(kind), after.spent(kind))
            waits.append((wait, f"the allowance of {kind.replace('-', ' ')} is used up"))
        return max(waits)

    def spent_quota(self, now: float, tokens: int) -> tuple[Allowance, int] | None:
        """An allowance of hours or days that the next request must wait for, and how much of it that wants."""
        for kind, bucket in self._buckets.items():
            before, after = self._last.spent(kind), self._next(now, tokens).spent(kind)
            if bucket.stated.reset > 3600 and bucket.wait(now, before, after) > 0:
                return replace(bucket.stated, remaining=0), math.ceil(after - before)
        return None

    def send(self, now: float, tokens: int) -> Ticket:
        self._last, self._promised = self._next(now, tokens), False
        self._unanswered.add(self._last.requests)
        if self.rate:
            # A timer that fires late must not lower the rate, so up to half a gap is made up.
            self._due = max(self._due, now - 0.5 / self.rate) + 1 / self.rate
        return self._last

    def closed(self, ticket: Ticket) -> None:
        self._unanswered.discard(ticket.requests)

    def billed(self, tokens: int, usage: Usage) -> None:
        """Brings the guess at a request's size towards what the provider counts."""
        if usage.input and usage.output is not None:
            self._seen += 1
            weight = 1 / min(self._seen, 8)
            self._real_input += weight * (usage.input / max(1, tokens) - self._real_input)
            self._output += weight * (usage.output - self._output)

    def accepted(self, ticket: Ticket, now: float, allowances: Mapping[str, Allowance]) -> None:
        self.closed(ticket)
        self._recent.append(True)
        self._accepted.append(ticket.at)
        while self._accepted[0] < ticket.at - _MEMORY:
            self._accepted.popleft()
        self._window += 1
        if ticket.requests > self._told_by:
            self._told_by = ticket.requests
            self._buckets = {kind: _Bucket(left, now, ticket.spent(kind)) for kind, left in allowances.items()}
        if self.rate and ticket.at >= self._paced_since:
            # Slowly just after a refusal, then ever faster, in case the limit has lifted.
            self._streak += 1
            self.rate = min(1e6, self.rate * (1 + min(0.04, (0.004 if self._climbing else 0.0002) * self._streak)))

    def refused(
        self, ticket: Ticket, now: float, retry_after: float | None, allowances: Mapping[str, Allowance] | None = None
    ) -> None:
        self.closed(ticket)
        if allowances:
            # What was refused was not counted, so the stated level is that of all that has been sent.
            self._told_by = self._last.requests
            self._buckets = {kind: _Bucket(left, now, self._last.spent(kind)) for kind, left in allowances.items()}
        if retry_after and (retry_after > _SHORT_WAIT or allowances or not self._accepted):
            # The wait says when one request fits, and nothing of the rate. If a second wait follows soon, requests
            # go one at a time and then ever more, so that few are refused.
            if self._held_until <= ticket.at < self._held_until + _MEMORY:
                self._window = 1
            self._held_until, self._promised = max(self._held_until, now + retry_after), True
            return
        self._recent.append(False)
        if self.rate is None:
            # The odd 429 among many answers is noise. Half of the last ten is a limit.
            if self._recent.count(False) >= 5:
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
        self.rate = max(len(self._accepted) / max(1.0, span), 12.0 if span <= 2 else 1 / _MEMORY)
