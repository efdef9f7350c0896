"""HC, hill-climbing k-means (Ohashi, Aghbari and Makinouchi, 2003)."""

import numpy as np

from huecut.clustering.assignment import Clustering
from huecut.clustering.bins import bin_weights, flat_bins
from huecut.clustering.distinct import distinct_columns
from huecut.clustering.kmeans.boxes import cut_boxes
from huecut.clustering.kmeans.lloyd import lloyd
from huecut.clustering.kmeans.nearest import NearestCentroid
from huecut.connectivity.union_find import find_root, unite
from huecut.errors import check_integer
from huecut.runtime.jit import frozen, kernel

MOST_BINS = 256
_LISTED_BINS = 1 << 17  # A histogram of no more bins than this is quicker to list than to hash.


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

    def positions(side: int) -> np.ndarray:
        found = np.empty(points.shape, np.uint8)
        _locate(frozen(points), low, side / np.where(extent > 0, extent, np.inf), side, found)
        return found

    peaks = histogram_peaks(*_histogram(positions(bins), weights, bins))
    boxes = cut_boxes(points, weights, positions(256))
    centroids, labels = lloyd(points, weights, boxes, low + (peaks + 0.5) * extent / bins)
    return Clustering(NearestCentroid(centroids), labels)


def _histogram(bins: np.ndarray, weights: np.ndarray, side: int) -> tuple[np.ndarray, np.ndarray]:
    """The occupied bins alone and their heights, since twenty dimensions have 10 ** 20."""
    shape, size = (side,) * len(bins), side ** len(bins)
    if not 1 < size <= min(_LISTED_BINS, 1000 + 8 * len(weights)):
        occupied, homes = distinct_columns(bins)
        return occupied, np.bincount(homes, weights)
    heights = bin_weights(flat_bins(bins, shape), weights, size)
    used = (heights > 0).nonzero()[0]
    return np.array(np.unravel_index(used, shape)), heights[used]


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
def _locate(
    points: np.ndarray, low: np.ndarray, scale: np.ndarray, side: int, bins: np.ndarray
) -> None:
    for axis in range(len(points)):
        start, factor = low[axis], scale[axis]
        for i in range(points.shape[1]):
            position = (points[axis, i] - start) * factor
            bins[axis, i] = np.int32(position if position < side - 1 else side - 1)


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
                unite(plateaus, here, other)
            other -= 1
    for here in range(count):
        if plateaus[here] >= 0:
            root = find_root(plateaus, here)
            sums[root, 0] += 1
            for axis in range(positions.shape[1]):
                sums[root, 1 + axis] += positions[here, axis]
