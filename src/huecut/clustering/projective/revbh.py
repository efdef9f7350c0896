"""REVBH, relative entropy on variable bin-width histograms (Gao, Zhang and Chen, 2010).

It follows the account in Gao, Zhang and Chen, 2012, section 3.2.
"""

import math
from statistics import NormalDist

import numpy as np

from huecut.clustering.assignment import Clustering
from huecut.clustering.distinct import distinct_values
from huecut.clustering.projective.histograms import (
    MOST_BINS,
    HistogramSignatures,
    equal_edges,
    fit_histograms,
    sturges_bins,
)
from huecut.clustering.projective.signatures import all_subspaces
from huecut.errors import check_integer, check_number


def fit_revbh(
    points: np.ndarray,
    weights: np.ndarray,
    subspaces: np.ndarray | None = None,
    *,
    max_bins: int = 64,
    significance: float = 0.001,
    dense_share: float = 0.5,
    similarity: float = 0.6,
    max_no_cluster: int = 8,
    subspace_dim: int = 2,
) -> Clustering[HistogramSignatures]:
    """Cluster (D, n) points by the dense regions of variable-bin histograms in every subspace.

    The last cluster holds the points similar to no other, and may be empty.

    Args:
        subspaces: The (L, k) axes of those to look at, if not all.
        max_bins: No bin is narrower than its axis's range divided by this.
        significance: The search for dense bins stops once a G-test at this level no longer
            rejects that the rest are uniform.
        dense_share: It also stops once dense bins hold this share of the weight.
        similarity: Signatures more similar than this (Eq. 6) merge.
        max_no_cluster: The most clusters to keep, besides the outliers.
        subspace_dim: Dimensions of each subspace.
    """
    max_bins = check_integer("max_bins", max_bins, 1, MOST_BINS)
    significance = check_number("significance", significance, 0, 0.5, above=True)
    dense_share = check_number("dense_share", dense_share, 0, 1, above=True)
    return fit_histograms(
        points,
        weights,
        all_subspaces(len(points), subspace_dim) if subspaces is None else subspaces,
        lambda row, counts: variable_edges(row, counts, max_bins),
        lambda heights, volumes: entropy_threshold(heights, volumes, significance, dense_share),
        similarity=similarity,
        max_no_cluster=max_no_cluster,
    )


def variable_edges(values: np.ndarray, weights: np.ndarray, max_bins: int) -> np.ndarray:
    """The dimension tree's edges, less those that leave a bin under 1 / max_bins of the range."""
    values, weights = distinct_values(values, weights)
    low, high = values[0], values[-1]
    if low == high:
        return equal_edges(low, high, 1)
    narrowest = (high - low) / max_bins * (1 - 1e-9)
    edges = [low]
    for edge in dimension_tree(values, np.cumsum(np.append(0, weights)), low, high):
        if edge - edges[-1] > narrowest and high - edge > narrowest:
            edges.append(edge)
    return np.array([*edges, high])


def dimension_tree(values: np.ndarray, below: np.ndarray, low: float, high: float) -> list[float]:
    """The left edges of the bins from `low` to `high`, a sub-range at a time.

    `values` are the sorted values in that range; `below` is the running weight, one entry longer.
    """
    count = below[-1] - below[0]
    if not len(values):
        return [low]
    places = np.searchsorted(below[1:-1], below[0] + count * np.array([0.25, 0.75]))
    first, third = values[places].tolist()
    if first == third:
        return _left_edges(low, high, sturges_bins(count))
    width = freedman_diaconis(third - first, count)
    middle_bins = math.ceil((third - first) / width)

    def side(start: int, stop: int, left: float, right: float) -> list[float]:
        estimate = (right - left) / width
        if estimate > middle_bins:
            return dimension_tree(values[start:stop], below[start : stop + 1], left, right)
        return _left_edges(left, right, math.ceil(estimate))

    return [
        *side(0, int(values.searchsorted(first)), low, first),
        *_left_edges(first, third, middle_bins),
        *side(int(values.searchsorted(third, "right")), len(values), third, high),
    ]


def _left_edges(low: float, high: float, bins: int) -> list[float]:
    bins = min(bins, MOST_BINS)
    return [low + (high - low) * index / bins for index in range(bins)]


def freedman_diaconis(interquartile_range: float, count: float) -> float:
    """Eq. 7: the width of a bin."""
    return 2 * interquartile_range / math.cbrt(count)


def relative_entropies(densities: np.ndarray, bins: int) -> np.ndarray:
    """Eq. 9 to 11 for the occupied among `bins` bins. Their sum is Eq. 8."""
    shares = densities / densities.sum()
    return shares * np.log2(bins * shares)


def rejects_uniformity(
    heights: np.ndarray, volumes: np.ndarray, bins: int, volume: float, significance: float
) -> bool:
    """A G-test of the occupied bins among `bins` that fill `volume`."""
    count, freedom = heights.sum(), bins - 1
    if freedom < 1 or not count:
        return False
    g = 2 * (heights * np.log(heights / volumes * (volume / count))).sum()
    g /= 1 + (bins + 1) / (6 * count)  # Williams' correction for thinly filled bins.
    spread = 2 / (9 * freedom)  # Wilson and Hilferty's chi-squared quantile.
    return g > freedom * (1 - spread - NormalDist().inv_cdf(significance) * math.sqrt(spread)) ** 3


def entropy_threshold(
    heights: np.ndarray, volumes: np.ndarray, significance: float, dense_share: float
) -> np.ndarray:
    """Take out the bins of more than average relative entropy, until the rest look uniform.

    What a photo leaves never does, so `dense_share` keeps all of it from becoming one region.
    """
    dense = np.zeros(len(heights), bool)
    rest = np.flatnonzero(heights)
    bins, volume = len(heights), volumes.sum()
    heights, volumes = heights[rest], volumes[rest]
    floor = (1 - dense_share) * heights.sum()
    while heights.sum() > floor and rejects_uniformity(
        heights, volumes, bins, volume, significance
    ):
        entropies = relative_entropies(heights / volumes, bins)
        found = entropies > entropies.sum() / bins
        if not found.any():
            break
        dense[rest[found]] = True
        bins, volume = bins - int(found.sum()), volume - volumes[found].sum()
        rest, heights, volumes = rest[~found], heights[~found], volumes[~found]
    return dense
