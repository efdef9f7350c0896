"""HC, hill-climbing k-means (Ohashi, Aghbari and Makinouchi, 2003)."""

import numpy as np

from huecut.clustering.assignment import Clustering
from huecut.clustering.cells import gather_cells
from huecut.clustering.lloyd import NearestCentroid, lloyd
from huecut.errors import check_integer
from huecut.runtime.jit import kernel

MOST_BINS = 256


def fit_hc(
    points: np.ndarray, weights: np.ndarray, *, bins: int = 10
) -> Clustering[NearestCentroid]:
    """Cluster (D, n) points by k-means, seeded at the peaks of their histogram.

    Args:
        bins: Equal bins on each axis, over the points' range on that axis.
    """
    bins = check_integer("bins", bins, 1, MOST_BINS)
    low = points.min(axis=1)
    extent = points.max(axis=1) - low
    cells, histogram = gather_cells(points, weights, low, extent, bins)
    seeds = low + (histogram_peaks(*histogram) + 0.5) * extent / bins
    assignment = NearestCentroid(lloyd(points, weights, cells, seeds))
    return Clustering(assignment, assignment.predict(points))


def histogram_peaks(occupied: np.ndarray, heights: np.ndarray) -> np.ndarray:
    """(k, D) positions of the bins with no higher neighbour, diagonals included.

    `occupied` (D, m) lists the bins in lexical order. Peaks that touch are one, at their mean.
    """
    positions = occupied.T.astype(np.int64, order="C")
    plateaus = np.arange(len(heights))
    sums = np.zeros((len(heights), len(occupied) + 1))
    _climb(positions, heights, plateaus, sums)
    sums = sums[sums[:, 0] > 0]
    return sums[:, 1:] / sums[:, :1]


@kernel
def _touch(positions: np.ndarray, first: int, second: int) -> bool:
    for axis in range(positions.shape[1]):
        if not -1 <= positions[first, axis] - positions[second, axis] <= 1:
            return False
    return True


@kernel
def _climb(
    positions: np.ndarray, heights: np.ndarray, plateaus: np.ndarray, sums: np.ndarray
) -> None:
    """Sum each plateau's count and positions into its first bin's row of `sums`.

    Bins are compared in pairs, since one in twenty dimensions has 3 ** 20 neighbours.
    """
    count = len(heights)
    for here in range(count):
        for reach in range(1, count):  # Outwards, because neighbours are mostly near in the list.
            in_range = False
            for other in (here - reach, here + reach):
                if 0 <= other < count and -1 <= positions[other, 0] - positions[here, 0] <= 1:
                    in_range = True
                    if heights[other] > heights[here] and _touch(positions, here, other):
                        plateaus[here] = -1
            if plateaus[here] < 0 or not in_range:
                break
    for here in range(count):
        other = here - 1
        while plateaus[here] >= 0 and other >= 0 and positions[other, 0] >= positions[here, 0] - 1:
            if plateaus[other] >= 0 and _touch(positions, here, other):
                mine, theirs = here, other
                while plateaus[mine] != mine:
                    mine = plateaus[mine]
                while plateaus[theirs] != theirs:
                    theirs = plateaus[theirs]
                root = mine if mine < theirs else theirs
                plateaus[mine] = plateaus[theirs] = plateaus[here] = plateaus[other] = root
            other -= 1
    for here in range(count):
        if plateaus[here] >= 0:
            root = plateaus[here] = plateaus[plateaus[here]]
            sums[root, 0] += 1
            for axis in range(positions.shape[1]):
                sums[root, 1 + axis] += positions[here, axis]
