"""Searches among a few thousand (D, m) points. Each is quadratic in time and linear in memory."""

import numpy as np

from huecut.runtime.jit import fast_kernel, frozen, kernel


def distances_to_share(
    probes: np.ndarray, points: np.ndarray, weights: np.ndarray, share: float
) -> np.ndarray:
    """For each probe, the radius within which `points` have `share` of their weight, to 1%."""
    radii2 = np.empty(probes.shape[1])
    wanted = share * (1 + 1e-9) * weights.sum()  # Rounding must not decide an exact tie.
    _bisect(frozen(probes), frozen(points), frozen(weights), wanted, radii2, np.empty(len(weights)))
    return np.sqrt(radii2)


def nearest_foreign(points: np.ndarray, labels: np.ndarray) -> np.ndarray:
    """For each point, the nearest one with another label; itself if there is none."""
    found = np.arange(len(labels))
    _nearest_foreign(frozen(points), frozen(labels.astype(np.int64)), found, np.empty(len(labels)))
    return found


def climb(points: np.ndarray, heights: np.ndarray, reach: float) -> np.ndarray:
    """For each point, the summit reached by the steepest steps, each at most `reach` long."""
    order = np.argsort(-heights, kind="stable")
    summits = np.arange(len(order))
    _climb(frozen(points[:, order]), heights[order], reach**2, summits, np.empty(len(order)))
    return order[summits][np.argsort(order)]


def suppress(points: np.ndarray, radius: float) -> np.ndarray:
    """True for each point that has no earlier kept point within `radius`."""
    kept = np.ones(points.shape[1], np.bool_)
    _suppress(frozen(points), radius**2, kept, np.empty(len(kept)))
    return kept


@kernel
def _measure(points: np.ndarray, probes: np.ndarray, probe: int, out: np.ndarray) -> None:
    """Squared distances from a probe to the first `len(out)` points."""
    for i in range(len(out)):
        out[i] = 0.0
    for axis in range(len(points)):
        row, at = points[axis], probes[axis, probe]
        for i in range(len(out)):
            out[i] += (row[i] - at) * (row[i] - at)


@fast_kernel
def _bisect(
    probes: np.ndarray,
    points: np.ndarray,
    weights: np.ndarray,
    wanted: float,
    radii2: np.ndarray,
    squares: np.ndarray,
) -> None:
    for probe in range(len(radii2)):
        _measure(points, probes, probe, squares)
        low, high = 1e-21, 1.01 * len(points)  # The points lie in the unit cube.
        for _ in range(12):
            middle, held = np.sqrt(low * high), 0.0
            for i in range(len(squares)):
                weight = weights[i]
                held += weight if squares[i] <= middle else 0.0
            if held < wanted:
                low = middle
            else:
                high = middle
        radii2[probe] = high if low > 1e-21 else 0.0


@kernel
def _nearest_foreign(
    points: np.ndarray, labels: np.ndarray, found: np.ndarray, squares: np.ndarray
) -> None:
    best = np.empty(len(labels))
    for i in range(len(labels)):
        best[i] = np.inf
    for other in range(len(labels)):
        _measure(points, points, other, squares)
        label = labels[other]
        for i in range(len(labels)):
            square, least, holder = squares[i], best[i], found[i]
            closer = (square < least) & (labels[i] != label)
            best[i] = square if closer else least
            found[i] = other if closer else holder


@kernel
def _climb(
    points: np.ndarray, heights: np.ndarray, reach2: float, summits: np.ndarray, squares: np.ndarray
) -> None:
    for point in range(len(heights)):  # Highest first, so every step up has its summit already.
        _measure(points, points, point, squares[:point])
        steepest = -1.0
        for higher in range(point):
            if squares[higher] <= reach2:
                slope = (heights[higher] - heights[point]) ** 2 / (squares[higher] + 1e-300)
                if slope > steepest:
                    steepest, summits[point] = slope, summits[higher]


@kernel
def _suppress(points: np.ndarray, radius2: float, kept: np.ndarray, squares: np.ndarray) -> None:
    for point in range(len(kept)):
        if kept[point]:
            _measure(points, points, point, squares)
            for later in range(point + 1, len(kept)):
                kept[later] &= squares[later] > radius2
