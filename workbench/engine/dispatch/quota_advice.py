"""Telling the user when to resume a run that a daily quota has stopped."""

from datetime import datetime, timedelta

from workbench.providers.allowances import SECONDS_A_DAY
from workbench.providers.base import Quota
from workbench.text import clock, plural


def _describe_wait(seconds: float) -> str:
    time_of_day = datetime.now() + timedelta(seconds=seconds + 59)  # rounded up to the minute
    return f"in {clock(seconds)}, at {time_of_day:%a %H:%M}"


def resume_advice(retry_after: float | None, quota: Quota | None, requests_left: int) -> str:
    """Return advice on when to resume.

    Retry-After covers only one request, so if the quota is known, estimate the wait for all remaining requests.
    """
    if quota is None or not quota.allowance.rate or not quota.allowance.limit:
        if retry_after:
            return f"Resume {_describe_wait(retry_after)}"
        return "Resume when the quota resets, which takes up to a day"

    needed = requests_left * quota.per_request
    refill_seconds = (needed - quota.allowance.remaining) / quota.allowance.rate
    rest_of_run = f"The rest of the run, {plural(requests_left, 'request')},"
    if needed <= quota.allowance.limit:
        wait = max(retry_after or 0, refill_seconds)
        return f"{rest_of_run} can be sent {_describe_wait(wait)}. Resume then"
    requests_in_full_quota = quota.allowance.limit // max(1, quota.per_request)
    return (
        f"{rest_of_run} needs {refill_seconds / SECONDS_A_DAY:.1f} days of quota. "
        f"About {requests_in_full_quota:,} can be sent {_describe_wait(quota.allowance.reset)}. Resume then"
    )
