"""The fitted model: small decision trees, whose leaves add up to the log-odds that a response is right."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

WEIGHTS = Path(__file__).with_name("weights.json")


@cache
def fitted() -> dict[str, Any]:
    model: dict[str, Any] = json.loads(WEIGHTS.read_bytes())
    return model


def probability(measures: Mapping[str, float], model: Mapping[str, Any] | None = None) -> float:
    """A node is [measure, threshold, node if at most that, node if above], or a number. An absent measure is 0."""
    model, get = model or fitted(), measures.get
    total = model["bias"]
    for node in model["trees"]:
        while type(node) is list:
            node = node[2] if get(node[0], 0) <= node[1] else node[3]
        total += node
    return 1 / (1 + math.exp(-total))
