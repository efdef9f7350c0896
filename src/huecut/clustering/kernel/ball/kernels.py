"""The inner loops of the enclosing ball.

All work on M, the squared distances in feature space: |x - y|^2 if `gamma` is 0, and otherwise
2 - 2 exp(-gamma |x - y|^2). For multipliers a that sum to 1, a point's `pull` is (M a)_i, the
ball's squared radius is a.M a / 2, and the point lies at pull - radius^2 (squared) from the centre.
Unlike inner products, M loses no digits to a far origin or to a wide kernel.
"""

import numpy as np

from huecut.runtime.jit import fast_kernel, kernel

_BLOCK = 512


@fast_kernel
def distances_from(
    points: np.ndarray, start: int, others: np.ndarray, other: int, gamma: float, out: np.ndarray
) -> None:
    """Fill `out` with M between `others[:, other]` and the points from `start` on."""
    count = len(out)
    for i in range(count):
        out[i] = 0.0
    for axis in range(len(points)):
        row, at = points[axis, start : start + count], others[axis, other]
        for i in range(count):
            out[i] += (row[i] - at) * (row[i] - at)
    if gamma > 0:
        # expm1 by a series at 1/64 of the argument and six doublings: unlike libm's, it vectorises.
        for i in range(count):
            x = min(gamma * out[i], 40.0) * (-1 / 64)
            e = 1 / 120 + x * (1 / 720 + x * (1 / 5040 + x * (1 / 40320)))
            e = x * (1 + x * (1 / 2 + x * (1 / 6 + x * (1 / 24 + x * e))))
            for _ in range(6):
                e *= e + 2
            out[i] = -2 * e


@fast_kernel
def add_pulls(
    points: np.ndarray,
    start: int,
    support: np.ndarray,
    multipliers: np.ndarray,
    gamma: float,
    pulls: np.ndarray,
) -> None:
    """Add to `pulls` those of `support` on the points from `start` on."""
    scratch = np.empty(_BLOCK)
    for first in range(0, len(pulls), _BLOCK):
        block = pulls[first : first + _BLOCK]
        column = scratch[: len(block)]
        for j in range(len(multipliers)):
            distances_from(points, start + first, support, j, gamma, column)
            multiplier = multipliers[j]
            for i in range(len(block)):
                block[i] += multiplier * column[i]


@kernel
def exchange_pairs(
    points: np.ndarray,
    gamma: float,
    bounds: np.ndarray,
    multipliers: np.ndarray,
    pulls: np.ndarray,
    tolerance: float,
    steps: int,
    columns: np.ndarray,
    held: np.ndarray,
) -> bool:
    """Sequential minimal optimisation with second-order pair choice (Fan, Chen and Lin 2005).

    Works in place, and says whether it converged. `columns` caches M: slot s holds column
    `held[s]`, and the last slot is spare.
    """
    count, slots = len(pulls), len(columns) - 1
    # Adding these rules a point out, without a branch that the processor would mispredict.
    full, empty = np.empty(count), np.empty(count)
    for k in range(count):
        full[k] = 0.0 if multipliers[k] < bounds[k] else -np.inf
        empty[k] = 0.0 if multipliers[k] > 0 else np.inf
    origin = count - count  # A literal 0 would compile distances_from a second time.
    for _ in range(steps):
        gainer, furthest = 0, -np.inf
        for k in range(count):
            if pulls[k] + full[k] > furthest:
                gainer, furthest = k, pulls[k] + full[k]
        if furthest == -np.inf:
            return True
        slot = gainer % slots
        if held[slot] != gainer:
            held[slot] = gainer
            distances_from(points, origin, points, gainer, gamma, columns[slot])
        to_gainer = columns[slot]

        loser, best, nearest = gainer, 0.0, furthest
        for k in range(count):
            pull = pulls[k] + empty[k]
            if pull < nearest:
                nearest = pull
            slope = max(furthest - pull, 0.0)
            if slope * slope > best * (to_gainer[k] + 1e-100):
                loser, best = k, slope * slope / (to_gainer[k] + 1e-100)
        if furthest - nearest <= tolerance or loser == gainer:
            return True
        slot = slots if loser % slots == slot else loser % slots
        if held[slot] != loser:
            held[slot] = loser
            distances_from(points, origin, points, loser, gamma, columns[slot])
        to_loser = columns[slot]

        room = bounds[gainer] - multipliers[gainer]
        step = min((furthest - pulls[loser]) / (2 * to_gainer[loser]), multipliers[loser])
        if step >= room:
            step = room
            multipliers[gainer], full[gainer] = bounds[gainer], -np.inf
        else:
            multipliers[gainer] += step
        multipliers[loser] -= step
        empty[gainer], full[loser] = 0.0, 0.0
        if multipliers[loser] <= 0:
            empty[loser] = np.inf
        for k in range(count):
            pulls[k] += step * (to_gainer[k] - to_loser[k])
    return False


@kernel
def approach_furthest(
    points: np.ndarray,
    gamma: float,
    multipliers: np.ndarray,
    pulls: np.ndarray,
    radius2: float,
    trial: float,
    reach: float,
    steps: int,
) -> tuple[float, int]:
    """Move the centre towards the furthest point, again and again, until none is beyond `reach`.

    With a `trial` radius, each move just touches the point, and they stop once the trial proves too
    small. With 0, each is the move that enlarges the ball most. Works in place, and returns the
    squared radius and the number of moves.
    """
    count = len(pulls)
    column = np.empty(count)
    origin = count - count
    for taken in range(steps):
        furthest, most = 0, pulls[0]
        for k in range(count):
            if pulls[k] > most:
                furthest, most = k, pulls[k]
        distance2 = most - radius2
        if distance2 <= reach * reach or 0 < trial * trial <= radius2:
            return radius2, taken
        move = 1 - trial / np.sqrt(distance2) if trial > 0 else (1 - radius2 / distance2) / 2
        radius2 = (1 - move) * (radius2 + move * distance2)
        distances_from(points, origin, points, furthest, gamma, column)
        for k in range(count):
            pulls[k] += move * (column[k] - pulls[k])
        for k in range(count):
            multipliers[k] *= 1 - move
        multipliers[furthest] += move
    return radius2, steps
