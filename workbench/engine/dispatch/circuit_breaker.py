"""When a model's failures mean that asking it more is pointless, and when it is worth coming back."""

from datetime import datetime, timedelta

from workbench.providers.base import Allowance, Blocked, Fault, Remedy, TooLarge, Unreachable
from workbench.text import clock, plural

_IN_A_ROW = 10
_EARLY = 5
_EARLY_IF_THE_PROMPTS_FAULT = 20  # a file may well open with a few prompts that are too long or are blocked


class CircuitBreaker:
    """One model's record in one sitting."""

    def __init__(self) -> None:
        self.answers = 0
        self._in_a_row = 0
        self._early: list[object] = []

    def answered(self) -> None:
        self.answers, self._in_a_row = self.answers + 1, 0

    def failed(self, fault: Fault) -> str | None:
        """Why the model should stop, if it should."""
        if fault.remedy is Remedy.STOP_MODEL or isinstance(fault, Unreachable):
            return str(fault)
        self._in_a_row += fault.remedy is Remedy.RETRY
        if self._in_a_row >= _IN_A_ROW:
            return f"{_IN_A_ROW} requests in a row failed every attempt: {fault}"
        if not self.answers:
            self._early.append(fault.kind)
            enough = _EARLY_IF_THE_PROMPTS_FAULT if isinstance(fault, Blocked | TooLarge) else _EARLY
            if self._early[-enough:] == [fault.kind] * enough:
                return f"its first {len(self._early)} requests all failed: {fault}"
        return None


def _in(wait: float) -> str:
    return f"in {clock(wait)}, at {datetime.now() + timedelta(seconds=wait + 59):%a %H:%M}"


def come_back(wait: float | None, quota: tuple[Allowance, int] | None, left: int) -> str:
    """A refusal's own wait buys one request, so where the quota is known this reckons with all that are `left`."""
    if quota and quota[0].rate and quota[0].limit:
        (allowance, each), rate, limit = quota, quota[0].rate, quota[0].limit
        if left * each <= limit:
            wait = max(wait or 0, (left * each - allowance.remaining) / rate)
            return f"The rest of the run, {plural(left, 'request')}, will fit {_in(wait)}. Resume then"
        days = (left * each - allowance.remaining) / rate / 86400
        return (
            f"The rest of the run, {plural(left, 'request')}, will take {days:.1f} days of it. "
            f"About {limit // max(1, each):,} will fit {_in(allowance.reset)}. Resume then"
        )
    return f"Come back {_in(wait)}, and resume" if wait else "Come back when it resets, within a day, and resume"
