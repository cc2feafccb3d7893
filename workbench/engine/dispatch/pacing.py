"""A client-side rate limiter. It learns when a model may get its next request from headers and 429 replies.

Four things can hold a request back:

- a token bucket for each limit that the server's headers state;
- a Retry-After, which holds every request;
- a congestion window, which starts again at one request when Retry-Afters come in quick succession;
- a request rate, for a limit that is not stated. It falls with each 429, and rises with each accepted request.

This is pure bookkeeping: the caller supplies the time, and does the waiting.
"""

import math
from collections import deque
from collections.abc import Mapping
from dataclasses import dataclass, replace

from workbench.providers.base import Allowance, Quota
from workbench.records import Usage

_SHORT_RETRY_AFTER = 1.0  # a longer one holds every request, not only the one that got it
_HISTORY_SECONDS = 60.0
_FULL_WINDOW_WAIT = 0.05
_SHORTEST_QUOTA_RESET = 3600  # a limit that takes longer than this to refill is a quota
_SIZE_AVERAGE_LENGTH = 8  # responses

# An occasional 429 is ignored. Five among the last ten replies mean that there is a limit.
_RECENT_REPLIES = 10
_RATE_LIMITS_TO_START_PACING = 5

# These rates are in requests per second.
_LOWEST_RATE = 1 / _HISTORY_SECONDS
_HIGHEST_RATE = 1e6
_BRISK_RATE = 12.0

# The rate moves in larger steps in the slow start, which lasts until the first 429 at a paced rate.
_SLOW_START_INCREASE = 0.004
_INCREASE = 0.0002
_LARGEST_INCREASE = 0.04
_SLOW_START_DECREASE = 0.8
_DECREASE = 0.94


@dataclass(frozen=True, slots=True)
class Ticket:
    """A sent request, and the running totals just after it."""

    sent_at: float
    requests: int
    """The number of requests sent so far, which is also this request's sequence number."""
    input_tokens: float
    output_tokens: float

    def total(self, kind: str) -> float:
        """Return the running total that counts against this kind of limit."""
        if kind == "requests":
            return self.requests
        if kind == "input-tokens":
            return self.input_tokens
        if kind == "output-tokens":
            return self.output_tokens
        return self.input_tokens + self.output_tokens


@dataclass(frozen=True, slots=True)
class _Bucket:
    """A token bucket for a stated allowance. It refills steadily, or all at once if its size is not stated."""

    allowance: Allowance
    stated_at: float
    total_when_stated: float

    def wait(self, now: float, before: float, after: float) -> float:
        """Return the seconds until the running total may go from `before` to `after`."""
        allowance = self.allowance
        used_since = before - self.total_when_stated
        needed = min(after - before, allowance.limit or math.inf)
        shortfall = used_since + needed - allowance.remaining
        if shortfall <= 0:
            return 0.0
        refill_seconds = shortfall / allowance.rate if allowance.rate else allowance.reset
        return self.stated_at + refill_seconds - now


class Pacer:
    """The rate limiter of one model. Call `wait` and `send` for each attempt, and then report its outcome."""

    def __init__(self) -> None:
        self._last_ticket = Ticket(-math.inf, 0, 0, 0)

        # Stated limits.
        self._buckets: dict[str, _Bucket] = {}
        self._buckets_as_of = 0
        """The sequence number of the latest request that the buckets take into account."""

        # Retry-After.
        self._held_until = -math.inf
        self._next_is_promised = False
        """Whether a Retry-After has said when the next request may be sent, which overrides the buckets."""
        self._window = math.inf
        self._awaiting_headers: set[int] = set()

        # An unstated limit.
        self._rate: float | None = None
        """The rate in requests per second. It is None until 429s show that there is a limit."""
        self._next_due = -math.inf
        self._paced_since = -math.inf
        self._in_slow_start = False
        self._accepted_in_a_row = 0
        self._recently_accepted: deque[bool] = deque(maxlen=_RECENT_REPLIES)
        self._accepted_send_times: deque[float] = deque()

        # The expected size of a request, as moving averages.
        self._input_correction = 1.0
        """The ratio of the provider's count of input tokens to the estimated count."""
        self._mean_output = 200.0
        self._responses_billed = 0

    def _next_ticket(self, now: float, tokens: int) -> Ticket:
        last = self._last_ticket
        input_total = last.input_tokens + tokens * self._input_correction
        output_total = last.output_tokens + self._mean_output
        return Ticket(now, last.requests + 1, input_total, output_total)

    def wait(self, now: float, tokens: int) -> tuple[float, str]:
        """Return the seconds until a request with this many input tokens may be sent, and the reason."""
        waits = [
            (0.0, ""),
            (self._held_until - now, "rate limited"),
            (self._next_due - now, "keeping to the rate limit"),
        ]
        if len(self._awaiting_headers) >= self._window:
            waits.append((_FULL_WINDOW_WAIT, "rate limited"))
        if not self._next_is_promised:
            next_ticket = self._next_ticket(now, tokens)
            for kind, bucket in self._buckets.items():
                wait = bucket.wait(now, self._last_ticket.total(kind), next_ticket.total(kind))
                waits.append((wait, f"the allowance of {kind.replace('-', ' ')} is used up"))
        return max(waits)

    def spent_quota(self, now: float, tokens: int) -> Quota | None:
        """Return the quota that the next request must wait for, if there is one."""
        next_ticket = self._next_ticket(now, tokens)
        for kind, bucket in self._buckets.items():
            before = self._last_ticket.total(kind)
            after = next_ticket.total(kind)
            is_quota = bucket.allowance.reset > _SHORTEST_QUOTA_RESET
            if is_quota and bucket.wait(now, before, after) > 0:
                return Quota(replace(bucket.allowance, remaining=0), math.ceil(after - before))
        return None

    def send(self, now: float, tokens: int) -> Ticket:
        """Record that a request is being sent."""
        ticket = self._next_ticket(now, tokens)
        self._last_ticket = ticket
        self._next_is_promised = False
        self._awaiting_headers.add(ticket.requests)
        if self._rate:
            # A timer that fires late must not lower the rate, so up to half an interval is made up.
            interval = 1 / self._rate
            self._next_due = max(self._next_due, now - interval / 2) + interval
        return ticket

    def release(self, ticket: Ticket) -> None:
        """Free the request's place in the congestion window."""
        self._awaiting_headers.discard(ticket.requests)

    def billed(self, tokens: int, usage: Usage) -> None:
        """Record what the provider counted for a request that was estimated at `tokens`."""
        if not usage.input or usage.output is None:
            return
        self._responses_billed += 1
        weight = 1 / min(self._responses_billed, _SIZE_AVERAGE_LENGTH)
        correction = usage.input / max(1, tokens)
        self._input_correction += weight * (correction - self._input_correction)
        self._mean_output += weight * (usage.output - self._mean_output)

    def accepted(self, ticket: Ticket, now: float, allowances: Mapping[str, Allowance]) -> None:
        """Record that the server accepted a request, and the limits that it stated."""
        self.release(ticket)
        self._recently_accepted.append(True)
        self._accepted_send_times.append(ticket.sent_at)
        while self._accepted_send_times[0] < ticket.sent_at - _HISTORY_SECONDS:
            self._accepted_send_times.popleft()
        self._window += 1
        if ticket.requests > self._buckets_as_of:
            self._set_buckets(allowances, now, ticket)
        if self._rate and ticket.sent_at >= self._paced_since:
            self._speed_up(self._rate)

    def refused(
        self, ticket: Ticket, now: float, retry_after: float | None, allowances: Mapping[str, Allowance] | None = None
    ) -> None:
        """Record that a request was rate limited."""
        self.release(ticket)
        if allowances:
            # A rate-limited request is not counted, so the stated level covers every request sent so far.
            self._set_buckets(allowances, now, self._last_ticket)
        if retry_after:
            holds_all = retry_after > _SHORT_RETRY_AFTER or allowances or not self._accepted_send_times
            if holds_all:
                self._hold_all(ticket, until=now + retry_after)
                return

        self._recently_accepted.append(False)
        if self._rate is None:
            if self._recently_accepted.count(False) >= _RATE_LIMITS_TO_START_PACING:
                self._start_pacing(now, pause=1.0 if retry_after is None else retry_after)
        elif ticket.sent_at >= self._paced_since:
            self._slow_down(self._rate, now)

    def _set_buckets(self, allowances: Mapping[str, Allowance], now: float, as_of: Ticket) -> None:
        self._buckets_as_of = as_of.requests
        self._buckets = {kind: _Bucket(allowance, now, as_of.total(kind)) for kind, allowance in allowances.items()}

    def _hold_all(self, ticket: Ticket, until: float) -> None:
        # Retry-After says when one request may be sent, but not at what rate. If a second one follows soon, restart
        # with one request at a time and raise the concurrency gradually, so that few requests are rate limited.
        follows_a_hold = self._held_until <= ticket.sent_at < self._held_until + _HISTORY_SECONDS
        if follows_a_hold:
            self._window = 1
        self._held_until = max(self._held_until, until)
        self._next_is_promised = True

    def _start_pacing(self, now: float, pause: float) -> None:
        self._held_until = max(self._held_until, now + pause)
        self._paced_since = now + 1e-9  # after any request that was sent at this very time
        self._in_slow_start = True
        send_times = self._accepted_send_times
        first_sent_at = send_times[0] if send_times else now
        span = self._held_until - first_sent_at
        observed_rate = len(send_times) / max(1.0, span)
        # A first burst says little about the real limit, so start from a fairly high rate.
        lowest_guess = _BRISK_RATE if span <= 2 else _LOWEST_RATE
        self._rate = max(observed_rate, lowest_guess)

    def _speed_up(self, rate: float) -> None:
        """Raise the rate: slowly just after a 429, and then ever faster, in case the limit has lifted."""
        self._accepted_in_a_row += 1
        step = _SLOW_START_INCREASE if self._in_slow_start else _INCREASE
        increase = min(_LARGEST_INCREASE, step * self._accepted_in_a_row)
        self._rate = min(_HIGHEST_RATE, rate * (1 + increase))

    def _slow_down(self, rate: float, now: float) -> None:
        """Lower the rate, but never far below the accepted rate. Otherwise random 429s would almost stop a run."""
        send_times = [sent_at for sent_at in self._accepted_send_times if sent_at >= self._paced_since]
        floor = 0.9 * len(send_times) / max(1.0, now - send_times[0]) if send_times else 0
        decrease = _SLOW_START_DECREASE if self._in_slow_start else _DECREASE
        self._rate = max(rate * decrease, min(rate, floor), _LOWEST_RATE)
        self._accepted_in_a_row = 0
        self._in_slow_start = False
