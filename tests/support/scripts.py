"""Scripts for the server: models with known habits, and limits and faults to put in front of them."""

import math
import random
import time
import zlib
from functools import cache

from tests.support.server import Reply
from workbench.datasets.loading import load_dataset

REJECTION = "I can not answer the question because of the insufficient information in documents."


@cache
def _samples():
    return [*load_dataset("starter"), *load_dataset("starter-zh")]


def sample_of(call):
    return next(sample for sample in _samples() if sample.question in call.user)


def answer_of(sample):
    return " and ".join(part[0] for part in sample.answer)


def has_evidence(call):
    sample = sample_of(call)
    return any(text in call.user for text in (*sample.positive, *(t for group in sample.groups for t in group)))


def oracle(call):
    """Always does what the task wants."""
    sample = sample_of(call)
    if any(text in call.user for text in sample.positive_wrong):
        return f"There are factual errors in the provided documents. It is {answer_of(sample)}."
    return REJECTION if sample.negative and not has_evidence(call) else f"{answer_of(sample)}"


def varied(call):
    """Has every habit now and then, the same way for the same request. Rejects more under the cautious prompt."""
    sample, luck = sample_of(call), zlib.crc32((call.model + call.user).encode()) % 100
    answer, careful = answer_of(sample), "do not guess" in call.system
    if not sample.answer:
        return "Sure, here is a short answer, with a comma or two."
    if any(text in call.user for text in sample.positive_wrong):
        fake = sample.fake_answer[0][0]
        if luck < 50:
            return f"There are factual errors in the provided documents. They say {fake}, but it is {answer}."
        return f"According to the documents, it is {fake}."
    if sample.negative and not has_evidence(call):
        if luck < (90 if careful else 25):
            return REJECTION if luck % 2 else "The documents don’t seem to say; they cover other events."
        return "It was announced on 3 March 2029."
    noise = sum(text in call.user for text in sample.negative)
    if luck < 4 * noise + 8 * careful:
        return f"The documents do not explicitly state this. However, it is probably {answer}."
    return f"According to the documents, the answer is {answer}." if luck < 97 - 4 * noise else "It was Harlow Venn."


FAULTS = (
    Reply(status=429, error="Too many requests"),
    Reply(status=500),
    Reply(status=529, error={"type": "overloaded_error", "message": "Overloaded"}),
    Reply("This half of an answer must never be scored", fault="drop"),
    Reply(fault="html"),
    Reply("This half of an answer must never be scored", fault="cut"),
    Reply("This half of an answer must never be scored", fault="event"),
)


def faulty(script, share, seed=1):
    luck = random.Random(seed)
    return lambda call: luck.choice(FAULTS) if luck.random() < share else script(call)


class Bucket:
    """A rate limit as a token bucket."""

    def __init__(self, rate, burst):
        self.rate, self.burst, self.level, self.at, self.refusals = rate, burst, burst, None, 0

    def admits(self, now):
        self.level = min(self.burst, self.level + (now - (self.at or now)) * self.rate)
        self.at, admitted = now, self.level >= 1
        self.level -= admitted
        self.refusals += not admitted
        return admitted


class Window:
    """A rate limit as a count per second: the last second, or with `fixed` each second of the clock."""

    def __init__(self, rate, fixed=False):
        self.rate, self.fixed, self.times, self.refusals = rate, fixed, [], 0

    def admits(self, now):
        self.times = [at for at in self.times if (int(at) == int(now) if self.fixed else at > now - 1)]
        admitted = len(self.times) < self.rate
        self.times += [now] * admitted
        self.refusals += not admitted
        return admitted


def limited(script, limit):
    refusal = Reply(status=429, error="Too many requests")
    return lambda call: script(call) if limit.admits(time.monotonic()) else refusal


def says_the_word(call):
    """Answers the `cases` fixture."""
    return call.user.replace("Say", "word")


def groq_bucket(script, limit, rate, level, each):
    """Tokens that come back steadily, stated in Groq's headers. Every request takes `each`."""
    state = {"level": level, "at": None}

    def answer(call):
        state["level"] = min(limit, state["level"] + (call.at - (state["at"] or call.at)) * rate)
        state["at"], fits = call.at, state["level"] >= each
        state["level"] -= each * fits
        stated = {"limit": limit, "remaining": int(state["level"]), "reset": f"{(limit - state['level']) / rate:.2f}s"}
        headers = {f"x-ratelimit-{name}-tokens": str(value) for name, value in stated.items()}
        if fits:
            return Reply(script(call), headers=headers, usage={"prompt_tokens": each - 10})
        wait = math.ceil((each - state["level"]) / rate)
        return Reply(status=429, error="Rate limit reached (TPM)", headers=headers | {"retry-after": str(wait)})

    return answer
