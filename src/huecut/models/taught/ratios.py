"""How a colour differs from its surroundings, whatever the size of the difference.

A stronger stain or a thicker section moves a colour further from the ground in the same direction.
No weighted sum of the features can tell that direction, but a ratio of two such sums can.
"""

from functools import cache

import numpy as np

from huecut.features.multiscale import FEATURES, Feature

_OWN = Feature("mean", 1), Feature("mean", 3)
_USUAL, _BRIGHTEST = Feature("mean", 5), Feature("highest", 4, 2)
# In log light. A difference much less than these has no direction.
_LEAST_DEPTH, _LEAST_LENGTH = np.float32(0.3), np.float32(0.14)
PER_PLANE = 2 * len(_OWN)


@cache
def differences(planes: int) -> np.ndarray:
    """(rows, features) weights: a depth below the brightest, then each plane less its usual."""
    unit = np.eye(len(FEATURES) * planes, dtype=np.float32).reshape(len(FEATURES), planes, -1)
    of = dict(zip(FEATURES, unit, strict=True))
    return np.vstack([[of[_BRIGHTEST][0] - of[own][0], *of[own] - of[_USUAL]] for own in _OWN])


def ratios(terms: np.ndarray) -> np.ndarray:
    """(PER_PLANE * planes, ...) from the (rows, ...) values of `differences`."""
    terms = terms.reshape(len(_OWN), -1, *terms.shape[1:])
    depths, steps = terms[:, :1], terms[:, 1:]
    out = np.empty((2, *steps.shape), np.float32)
    squares = sum((step * step for step in steps.swapaxes(0, 1)), _LEAST_LENGTH**2)
    np.divide(steps, np.sqrt(squares)[:, None], out=out[0])
    out[1, :, 0], out[1, :, 1:] = _LEAST_DEPTH, steps[:, 1:]
    out[1] /= abs(depths) + _LEAST_DEPTH
    return out.reshape(-1, *terms.shape[2:])
