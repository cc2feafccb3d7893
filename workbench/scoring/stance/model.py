"""The fitted stance model: a multinomial logistic regression over the named features."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

WEIGHTS = Path(__file__).with_name("weights.json")


class Chances(NamedTuple):
    """The probability of each stance, for a response with a rejection phrase."""

    rejects: float
    mixed: float
    answers: float


@cache
def fitted() -> dict[str, Any]:
    """Return the model in `weights.json`, which `python -m training.stance` writes."""
    model: dict[str, Any] = json.loads(WEIGHTS.read_bytes())
    return model


def probabilities(features: Mapping[str, float]) -> Chances:
    model = fitted()
    log_odds = list(model["bias"])
    for name, weights in model["weights"].items():
        if value := features[name]:
            log_odds = [total + weight * value for total, weight in zip(log_odds, weights, strict=True)]
    odds = [math.exp(total) for total in log_odds]
    return Chances(*(one / sum(odds) for one in odds))
