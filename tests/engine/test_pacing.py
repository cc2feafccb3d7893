"""The pacer against simulated limits, on a simulated clock."""

import math
import random

import pytest

from tests.support.scripts import Bucket, Window
from workbench.engine.dispatch.pacing import Pacer
from workbench.providers.allowances import allowances, seconds_until
from workbench.providers.base import Allowance
from workbench.records import Usage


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
    assert pacer.wait(1, 1000) == (pytest.approx(5), "the allowance of tokens is used up")
    assert pacer.wait(6.01, 1000)[0] == 0


@pytest.mark.parametrize("headers", [True, False])
@pytest.mark.parametrize("real", [500, 1100, 2500])
def test_a_nearly_spent_bucket_takes_little_more_than_its_refill(real, headers):
    """Groq's 8,000 tokens a minute, with requests that are guessed at 1,000 and are really smaller or larger."""
    pacer, now, level, rate, left, refusals = Pacer(), 0.0, 400.0, 8000 / 60, 20, 0
    while left:
        wait = pacer.wait(now, 1000)[0] + 0.01
        now, level = now + wait, min(8000, level + wait * rate)
        ticket, fits = pacer.send(now, 1000), level >= real
        level, left, refusals = level - fits * real, left - fits, refusals + (not fits)
        stated = {"tokens": Allowance(int(level), (8000 - level) / rate, 8000)} if headers else {}
        if fits:
            pacer.accepted(ticket, now, stated)
            pacer.billed(1000, Usage(real - 20, 20))
        else:
            pacer.refused(ticket, now, math.ceil((real - level) / rate), stated)
    assert now <= 1.05 * (20 * real - 400) / rate
    assert refusals <= (3 if headers else 21)


def test_after_an_early_refusal_the_stated_time_is_waited_and_no_more():
    pacer = Pacer()
    for ticket in [pacer.send(0, 100) for _ in range(8)]:
        pacer.refused(ticket, 0, 5)
    assert pacer.wait(0, 100)[0] == 5
    for _ in range(50):
        assert pacer.wait(5, 100)[0] == 0
        pacer.send(5, 100)


@pytest.mark.parametrize(
    ("text", "seconds"), [("2m59.56s", 179.56), ("592ms", 0.592), ("7", 7), ("2001-01-01T00:00:00Z", 0), ("soon", None)]
)
def test_every_way_of_stating_a_wait_is_read(text, seconds):
    assert seconds_until(text) == pytest.approx(seconds)


def test_anthropics_headers_are_read():
    headers = {"anthropic-ratelimit-input-tokens-remaining": "5", "anthropic-ratelimit-input-tokens-reset": "3s"}
    assert allowances(headers) == {"input-tokens": Allowance(5, 3)}
