"""The fitted model: gradient-boosted trees, whose leaves add up to the log-odds that a response is right."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

WEIGHTS = Path(__file__).with_name("weights.json")


@cache
def fitted() -> dict[str, Any]:
    """The model in `weights.json`, which `python -m training.scorer` writes."""
    model: dict[str, Any] = json.loads(WEIGHTS.read_bytes())
    return model


def probability(features: Mapping[str, float]) -> float:
    """The probability that a response with these features is right. An absent feature counts as 0."""
    model = fitted()
    log_odds = model["bias"]
    for node in model["trees"]:
        while type(node) is list:  # a leaf is a number
            feature, threshold, if_at_most, if_above = node
            node = if_at_most if features.get(feature, 0) <= threshold else if_above
        log_odds += node
    return 1 / (1 + math.exp(-log_odds))
