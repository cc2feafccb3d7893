"""The pacer against simulated limits, on a simulated clock."""

import random

import pytest

from tests.support.scripts import Bucket, Window
from workbench.engine.pacing import Pacer
from workbench.providers.allowances import allowances, seconds_until
from workbench.providers.base import Allowance


def simulate(admits, count=300, retry_after=None):
    """Seconds until `count` requests have got through. A first burst of 64 goes before any reply."""
    pacer, now, burst = Pacer(), 1.0, 64
    while count:
        now += pacer.wait(now, 100)[0] + 0.001
        for ticket in [pacer.send(now, 100) for _ in range(burst)]:
            if admits(now):
                count -= 1
                pacer.accepted(ticket, now, {})
            else:
                pacer.refused(ticket, now, retry_after)
        burst = 1
    return now - 1


@pytest.mark.parametrize("retry_after", [None, 1.0])
@pytest.mark.parametrize(
    "limit", [lambda: Bucket(20, 20), lambda: Bucket(20, 2), lambda: Window(20), lambda: Window(20, True)]
)
def test_an_unstated_limit_is_learned_from_refusals(limit, retry_after):
    limit = limit()
    assert simulate(limit.admits, retry_after=retry_after) <= 1.25 * 15
    assert limit.refusals <= 100


def test_the_odd_refusal_does_not_slow_a_run():
    luck = random.Random(1)
    assert simulate(lambda now: luck.random() > 0.05) < 1


def test_a_stated_allowance_is_kept_to_without_any_refusal():
    pacer = Pacer()
    pacer.accepted(pacer.send(0, 1000), 0, {"tokens": Allowance(remaining=2500, reset=30, limit=8000)})
    for _ in range(2):
        assert pacer.wait(1, 1000)[0] == 0
        pacer.send(1, 1000)
    assert pacer.wait(1, 1000) == (29, "the allowance of tokens is used up")
    assert pacer.wait(30, 1000)[0] == 0


@pytest.mark.parametrize(
    ("text", "seconds"), [("2m59.56s", 179.56), ("592ms", 0.592), ("7", 7), ("2001-01-01T00:00:00Z", 0), ("soon", None)]
)
def test_every_way_of_stating_a_wait_is_read(text, seconds):
    assert seconds_until(text) == pytest.approx(seconds)


def test_anthropics_headers_are_read():
    headers = {"anthropic-ratelimit-input-tokens-remaining": "5", "anthropic-ratelimit-input-tokens-reset": "3s"}
    assert allowances(headers) == {"input-tokens": Allowance(5, 3)}
