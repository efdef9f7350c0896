"""The edge classifier: logistic regression on a pair's features and their products.

It gives the log odds that two touching regions are different things. Every fitted constant stands
in fitted.json, which tools/fit_regions.py writes.
"""

import json
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple, Self

import numpy as np

from huecut.features.products import dense_product
from huecut.runtime.jit import fast_kernel

FITTED_PATH = Path(__file__).with_name("fitted.json")


@fast_kernel
def _hold(features: np.ndarray, low: np.ndarray, high: np.ndarray, out: np.ndarray) -> None:
    for e in range(len(out)):
        for k in range(len(low)):
            value = features[e, k] if features[e, k] > low[k] else low[k]
            out[e, k] = (value if value < high[k] else high[k]) - (low[k] + high[k]) / np.float32(2)


@fast_kernel
def _weigh(
    held: np.ndarray, products: np.ndarray, linear: np.ndarray, intercept: float, out: np.ndarray
) -> None:
    for e in range(len(out)):
        total = np.float32(0)
        for k in range(len(linear)):
            total += held[e, k] * (products[e, k] + linear[k])
        out[e] = total + intercept


class EdgeClassifier(NamedTuple):
    """intercept + x . linear + x' quadratic x, where x is each feature held to its range, less
    the middle of that range."""

    names: tuple[str, ...]
    low: np.ndarray
    high: np.ndarray
    intercept: float
    linear: np.ndarray
    quadratic: np.ndarray  # lower triangular

    @classmethod
    def of(cls, intercept: float, features: dict[str, Any]) -> Self:
        """From the form in fitted.json."""
        rows = list(features.values())
        quadratic = np.zeros((len(rows), len(rows)), np.float32)
        quadratic[np.tril_indices(len(rows))] = [w for row in rows for w in row["products"]]
        columns = [[*row["range"], row["weight"]] for row in rows]
        low, high, linear = np.array(columns, np.float32).T.copy()
        return cls(tuple(features), low, high, intercept, linear, quadratic)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """(pairs,) log odds of (pairs, features) float32."""
        held, out = np.empty(features.shape, np.float32), np.empty(len(features), np.float32)
        _hold(np.ascontiguousarray(features), self.low, self.high, held)
        _weigh(held, dense_product(held, self.quadratic), self.linear, self.intercept, out)
        return out


class Fitted(NamedTuple):
    """In the order of their use, which `hierarchy/stages.py` shows."""

    local: EdgeClassifier  # between superpixels, before anything is known of the rest of the image
    fine: EdgeClassifier  # the same borders in context
    early: EdgeClassifier  # the cost of the first merges, from `fine`'s verdicts and size alone
    coarse: EdgeClassifier  # between the regions that those merges leave
    late: EdgeClassifier  # the cost of the other merges
    cut: float  # the log odds at which merging stops at the default detail


@cache
def fitted() -> Fitted:
    stored = json.loads(FITTED_PATH.read_text(encoding="utf-8"))
    local, fine, early, coarse, late = (
        EdgeClassifier.of(**stored[name]) for name in Fitted._fields[:-1]
    )
    return Fitted(local, fine, early, coarse, late, stored["cut"])
