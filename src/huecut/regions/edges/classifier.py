"""The log odds that two regions are different things: logistic regression with quadratic terms.

Every fitted constant stands in fitted.json, which tools/fit_regions.py writes.
"""

import json
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from huecut.runtime.jit import fast_kernel

FITTED_PATH = Path(__file__).with_name("fitted.json")
_BLOCK = 128  # pairs at a time, so that their features stay in the nearest cache


@fast_kernel
def _evaluate(
    features: np.ndarray,
    low: np.ndarray,
    high: np.ndarray,
    weights: np.ndarray,
    scaled: np.ndarray,
    partial: np.ndarray,
    out: np.ndarray,
) -> None:
    for start in range(0, len(out), _BLOCK):
        odds = out[start : start + _BLOCK]
        for k in range(len(features)):
            given, row, least, most = features[k][start:], scaled[k + 1], low[k], high[k]
            middle, gain = (least + most) / np.float32(2), np.float32(2) / (most - least)
            for e in range(len(odds)):
                row[e] = (min(max(given[e], least), most) - middle) * gain
        for i in range(len(features) + 1):
            for j in range(0, i + 1, 8):
                a, b, c, d = weights[i, j], weights[i, j + 1], weights[i, j + 2], weights[i, j + 3]
                p, q, r, s = (
                    weights[i, j + 4],
                    weights[i, j + 5],
                    weights[i, j + 6],
                    weights[i, j + 7],
                )
                for e in range(_BLOCK):
                    terms = a * scaled[j, e] + b * scaled[j + 1, e]
                    terms += c * scaled[j + 2, e] + d * scaled[j + 3, e]
                    terms += p * scaled[j + 4, e] + q * scaled[j + 5, e]
                    terms += r * scaled[j + 6, e] + s * scaled[j + 7, e]
                    partial[e] += terms * scaled[i, e]
        for e in range(len(odds)):
            odds[e] = partial[e]
        for e in range(_BLOCK):
            partial[e] = 0


@dataclass(frozen=True)
class Quadratic:
    """x' W x, where x is 1 and then each feature, held to its range and scaled to -1..1."""

    low: np.ndarray
    high: np.ndarray
    weights: np.ndarray  # lower triangular, padded with zeros to a multiple of eight

    @classmethod
    def of(cls, low: list[float], high: list[float], weights: list[list[float]]) -> Quadratic:
        side = -(-len(weights) // 8) * 8
        square = np.zeros((side, side), np.float32)
        for row, values in zip(square, weights, strict=False):
            row[: len(values)] = values
        return cls(np.array(low, np.float32), np.array(high, np.float32), square)

    def __call__(self, features: np.ndarray) -> np.ndarray:
        """(pairs,) log odds of (features, pairs) float32."""
        out = np.empty(features.shape[1], np.float32)
        scaled = np.ones((len(self.weights), _BLOCK), np.float32)
        _evaluate(
            features, self.low, self.high, self.weights, scaled, np.zeros(_BLOCK, np.float32), out
        )
        return out


class Fitted(NamedTuple):
    boundary: Quadratic  # between superpixels, before anything is known of the rest of the image
    merge: Quadratic
    cut: float  # the log odds at which merging stops at the default detail


@cache
def fitted() -> Fitted:
    stored = json.loads(FITTED_PATH.read_text())
    boundary, merge = (Quadratic.of(**stored[name]) for name in ("boundary", "merge"))
    return Fitted(boundary, merge, stored["cut"])
