"""Gradient-boosted trees for a yes-or-no outcome, in the form that workbench.scoring.trees reads."""

from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

_TREES, _DEPTH, _RATE, _BINS, _SMOOTHING, _SHARE = 220, 4, 0.07, 32, 6.0, 0.7


def fit(
    rows: Sequence[Mapping[str, float]],
    right: Sequence[bool],
    weights: Sequence[float],
    rising: Mapping[str, int],
    seed: int,
) -> dict[str, Any]:
    """`rising` has +1 for a measure that may only raise the probability, and -1 for one that may only lower it."""
    names = sorted({name for row in rows for name in row})
    values = np.array([[row.get(name, 0) for name in names] for row in rows], float)
    edges = [
        np.unique(
            np.round(
                np.quantile(
                    np.unique(column) if len(np.unique(column)) < _BINS else column,
                    np.linspace(0, 1, _BINS),
                    method="lower",
                )
                + 0.0005,
                3,
            )
        )
        for column in values.T
    ]
    bins = np.stack([np.searchsorted(own, column) for own, column in zip(edges, values.T, strict=True)], axis=1)
    flat, diagnostics = (
        bins + np.arange(len(names)) * (_BINS + 1),
        np.array([rising.get(name, 0) for name in names])[:, None],
    )
    truth, weight, random = np.array(right, float), np.array(weights), np.random.RandomState(seed)
    total, trees = np.zeros(len(rows)), []

    def grow(used: Any, everyone: Any, depth: int, low: float, high: float) -> Any:
        slope, bend = gradient[used].sum(), curvature[used].sum()
        if depth:
            below = [
                np.bincount(flat[used].ravel(), np.repeat(one[used], len(names)), len(names) * (_BINS + 1))
                .reshape(len(names), -1)
                .cumsum(1)
                for one in (gradient, curvature)
            ]
            left, rest = below[0] / (below[1] + _SMOOTHING), (slope - below[0]) / (bend - below[1] + _SMOOTHING)
            gain = below[0] * left + (slope - below[0]) * rest - slope**2 / (bend + _SMOOTHING)
            gain[(np.minimum(below[1], bend - below[1]) < 2) | (diagnostics * (rest - left) < 0) | skipped] = 0
            column, edge = np.unravel_index(gain.argmax(), gain.shape)
            if gain[column, edge] > 1:
                middle, sign = np.clip((left[column, edge] + rest[column, edge]) / 2, low, high), diagnostics[column, 0]
                limits = {1: ((low, middle), (middle, high)), -1: ((middle, high), (low, middle))}.get(
                    sign, ((low, high),) * 2
                )
                sides = (
                    grow(
                        used[(bins[used, column] > edge) == above],
                        everyone[(bins[everyone, column] > edge) == above],
                        depth - 1,
                        *limits[above],
                    )
                    for above in (False, True)
                )
                return [names[column], float(edges[column][edge]), *sides]
        leaf = round(float(_RATE * np.clip(slope / (bend + _SMOOTHING), low, high)), 3)
        total[everyone] += leaf
        return leaf

    for _ in range(_TREES):
        chance = 1 / (1 + np.exp(-total))
        gradient, curvature = weight * (truth - chance), weight * chance * (1 - chance)
        skipped = random.random_sample((len(names), 1)) > _SHARE
        trees.append(
            grow(
                np.flatnonzero(random.random_sample(len(rows)) < _SHARE), np.arange(len(rows)), _DEPTH, -np.inf, np.inf
            )
        )
    return {"bias": 0.0, "trees": trees}
