"""The fitted model: gradient-boosted trees, whose leaves add up to the log-odds that a response is right."""

import json
import math
from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import Any

WEIGHTS = Path(__file__).with_name("weights.json")


class Forest:
    """The model from `weights.json`, with its features numbered so that the trees are quicker to evaluate."""

    def __init__(self, model: Mapping[str, Any]) -> None:
        self._bias = model["bias"]
        self._feature_numbers: dict[str, int] = {}
        self._trees = [self._numbered(tree) for tree in model["trees"]]

    def _numbered(self, node: Any) -> Any:
        if not isinstance(node, list):  # a leaf is a number
            return node
        feature, threshold, if_at_most, if_above = node
        number = self._feature_numbers.setdefault(feature, len(self._feature_numbers))
        return number, float(threshold), self._numbered(if_at_most), self._numbered(if_above)

    def log_odds(self, features: Mapping[str, float]) -> float:
        """Return the log-odds that the response is right. A missing feature counts as 0."""
        values = [float(features.get(name, 0)) for name in self._feature_numbers]
        total: float = self._bias
        for node in self._trees:
            while type(node) is tuple:
                number, threshold, if_at_most, if_above = node
                node = if_at_most if values[number] <= threshold else if_above
            total += node
        return total


@cache
def fitted() -> Forest:
    """Return the model in `weights.json`, which `python -m training.scorer` writes."""
    return Forest(json.loads(WEIGHTS.read_bytes()))


def probability(features: Mapping[str, float]) -> float:
    """Return the probability that a response with these features is right."""
    return 1 / (1 + math.exp(-fitted().log_odds(features)))
