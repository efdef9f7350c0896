"""The mean shift iteration with a flat kernel."""

import numpy as np

from huecut.clustering.grid import Masses
from huecut.clustering.kernel.density.neighbors import suppress
from huecut.runtime.jit import fast_kernel, frozen
from huecut.runtime.threads import parallel_map, spans

_MOST_STEPS = 300
_SETTLED = 1e-3  # Of the bandwidth.


def find_modes(
    cells: Masses, seeds: np.ndarray, bandwidth: float, edge: float, capture: float
) -> np.ndarray:
    """(k, D) modes reached from (D, s) seeds, densest first, no two within a bandwidth.

    A cell that the kernel's rim crosses counts in part, as its points would: the rim is `edge`
    bandwidths thick. A seed that comes within `capture` bandwidths of a known mode is given up.
    """
    low = cells.points.min(axis=1)
    seeds = np.ascontiguousarray((seeds.T - low) / bandwidth)
    order = np.argsort(cells.points[0], kind="stable")
    points = frozen((cells.points[:, order] - low[:, None]) / bandwidth)
    weights, densities = frozen(cells.weights[order]), np.zeros(len(seeds))

    def shift(part: slice) -> None:
        scratch = np.empty(len(weights))
        _shift(points, weights, edge, capture, seeds[part], densities[part], scratch)

    # Capture depends on the seeds that went before, so it takes one thread.
    parallel_map(shift, spans(len(seeds), 1 + 200_000 // points.size, 1 if capture else None))
    shares = (densities / weights.sum()).round(12)  # Rounding errors must not break ties.
    ranked = seeds[np.lexsort((*seeds.T[::-1], shares))[::-1][: np.count_nonzero(densities)]]
    return ranked[suppress(ranked.T, 1.0)] * bandwidth + low


@fast_kernel
def _shift(
    points: np.ndarray,
    weights: np.ndarray,
    edge: float,
    capture: float,
    seeds: np.ndarray,
    densities: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Move each seed to its mode. The bandwidth is 1, and points rise along their first axis."""
    slope, sums = 0.5 / edge, np.empty(len(points))
    known, count = np.empty(len(seeds), np.int64), 0
    for number in range(len(seeds)):
        seed = seeds[number]
        for _ in range(_MOST_STEPS):
            first = _first_from(points[0], seed[0] - 1 - edge)
            last = _first_from(points[0], seed[0] + 1 + edge)
            if len(points) == 3:
                total = _sum_colors(points, weights, first, last, seed, slope, sums)
            else:
                total = _sum_window(points, weights, first, last, seed, slope, sums, scratch)
            if total <= 0:
                break
            moved = 0.0
            for axis in range(len(points)):
                moved += (sums[axis] / total - seed[axis]) ** 2
                seed[axis] = sums[axis] / total
            densities[number] = total
            if moved <= _SETTLED**2:
                break
            for mode in known[:count]:
                apart = 0.0
                for axis in range(len(points)):
                    apart += (seeds[mode, axis] - seed[axis]) ** 2
                if apart < capture * capture:
                    densities[number] = 0
            if densities[number] == 0:
                break
        if capture > 0 and densities[number] > 0:
            known[count] = number
            count += 1


@fast_kernel
def _sum_window(
    points: np.ndarray,
    weights: np.ndarray,
    first: int,
    last: int,
    seed: np.ndarray,
    slope: float,
    sums: np.ndarray,
    scratch: np.ndarray,
) -> float:
    """The weight of points `first:last` under the kernel; their weighted sum goes in `sums`."""
    inside, slab = scratch[: last - first], weights[first:last]
    for i in range(len(inside)):
        inside[i] = 0.0
    for axis in range(len(points)):
        row, at = points[axis, first:last], seed[axis]
        for i in range(len(inside)):
            inside[i] += (row[i] - at) * (row[i] - at)
    total = 0.0
    for i in range(len(inside)):
        inside[i] = slab[i] * _covered(inside[i], slope)
        total += inside[i]
    for axis in range(len(points)):
        row, moment = points[axis, first:last], 0.0
        for i in range(len(inside)):
            moment += inside[i] * row[i]
        sums[axis] = moment
    return total


@fast_kernel
def _sum_colors(
    points: np.ndarray,
    weights: np.ndarray,
    first: int,
    last: int,
    seed: np.ndarray,
    slope: float,
    sums: np.ndarray,
) -> float:
    """`_sum_window` for three dimensions, in one pass instead of eight."""
    xs, ys, zs = points[0, first:last], points[1, first:last], points[2, first:last]
    slab, x, y, z = weights[first:last], seed[0], seed[1], seed[2]
    total = x_sum = y_sum = z_sum = 0.0
    for i in range(len(slab)):
        square = (xs[i] - x) ** 2 + (ys[i] - y) ** 2 + (zs[i] - z) ** 2
        weight = slab[i] * _covered(square, slope)
        total += weight
        x_sum += weight * xs[i]
        y_sum += weight * ys[i]
        z_sum += weight * zs[i]
    sums[0], sums[1], sums[2] = x_sum, y_sum, z_sum
    return total


@fast_kernel
def _covered(square: float, slope: float) -> float:
    """The part of a cell at this squared distance that lies under the kernel."""
    part = (1 + 1e-11 - square) * slope + 0.5  # A point right on the rim is inside.
    part = part if part > 0 else 0.0
    return part if part < 1 else 1.0


@fast_kernel
def _first_from(rising: np.ndarray, value: float) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        if rising[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low
