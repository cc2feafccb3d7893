"""Deciding when to stop a model because too many of its requests fail."""

from workbench.providers.base import Blocked, Fault, Remedy, TooLarge, Unreachable

_MOST_FAILURES_IN_A_ROW = 10
_MOST_EARLY_FAILURES = 5
_MOST_EARLY_PROMPT_FAILURES = 20  # a file may well start with a few prompts that are too long or are blocked


class CircuitBreaker:
    """A count of one model's successes and failures, since the run was started or resumed."""

    def __init__(self) -> None:
        self.answers = 0
        self._failures_in_a_row = 0
        """The number of requests since the last answer that used up their retries."""
        self._early_failures: list[object] = []
        """The kind of each fault before the first answer."""

    def record_answer(self) -> None:
        self.answers += 1
        self._failures_in_a_row = 0

    def record_failure(self, fault: Fault) -> str | None:
        """Count a request that has failed permanently. Return the reason to stop the model, if there is one."""
        if fault.remedy is Remedy.STOP_MODEL or isinstance(fault, Unreachable):
            return str(fault)
        if fault.remedy is Remedy.RETRY:
            self._failures_in_a_row += 1
        if self._failures_in_a_row >= _MOST_FAILURES_IN_A_ROW:
            return f"{_MOST_FAILURES_IN_A_ROW} requests in a row failed every attempt: {fault}"
        if self.answers:
            return None

        self._early_failures.append(fault.kind)
        most = _MOST_EARLY_PROMPT_FAILURES if isinstance(fault, Blocked | TooLarge) else _MOST_EARLY_FAILURES
        latest_are_alike = self._early_failures[-most:] == [fault.kind] * most
        if latest_are_alike:
            return f"its first {len(self._early_failures)} requests all failed: {fault}"
        return None
