"""HC, hill-climbing k-means (Ohashi, Aghbari and Makinouchi, 2003)."""

import numpy as np

from huecut.clustering.assignment import Clustering
from huecut.clustering.bins import bin_weights, flat_bins
from huecut.clustering.distinct import distinct_columns
from huecut.clustering.kmeans.boxes import cut_boxes
from huecut.clustering.kmeans.lloyd import lloyd
from huecut.clustering.kmeans.nearest import NearestCentroid
from huecut.clustering.projective.peaks import histogram_peaks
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


@kernel
def _locate(
    points: np.ndarray, low: np.ndarray, scale: np.ndarray, side: int, bins: np.ndarray
) -> None:
    for axis in range(len(points)):
        start, factor = low[axis], scale[axis]
        for i in range(points.shape[1]):
            position = (points[axis, i] - start) * factor
            bins[axis, i] = np.int32(position if position < side - 1 else side - 1)
