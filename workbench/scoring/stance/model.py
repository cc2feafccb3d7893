"""The fitted stance model: a multinomial logistic regression over the named features and common words."""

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
    rejects, mixed, answers = model["bias"]
    for name, value in features.items():
        if value and (weights := model["weights"].get(name)):
            rejects += weights[0] * value
            mixed += weights[1] * value
            answers += weights[2] * value
    odds = [math.exp(total) for total in (rejects, mixed, answers)]
    return Chances(*(one / sum(odds) for one in odds))
