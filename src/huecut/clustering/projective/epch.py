"""EPCH, efficient projective clustering by histograms (Ng, Fu and Wong, 2005).

It follows the account in Gao, Zhang and Chen, 2012, section 3.1.
"""

import math

import numpy as np

from huecut.clustering.assignment import Clustering, require
from huecut.clustering.projective.histograms import (
    MOST_BINS,
    HistogramSignatures,
    equal_edges,
    fit_histograms,
    sturges_bins,
)
from huecut.clustering.projective.signatures import all_subspaces
from huecut.errors import check_integer, check_number

# The automatic c. The share and the ceiling were tuned on BSDS500's training photos.
_SHARE_OF_TALLEST = 0.7
_LARGEST_C = 7.0
_C_FOR_NOISE = 2.5  # It leaves about 1% of the bins of uniform noise dense.


def fit_epch(
    points: np.ndarray,
    weights: np.ndarray,
    subspaces: np.ndarray | None = None,
    *,
    bins: int | None = None,
    c: float | None = None,
    f: float | None = None,
    similarity: float = 0.6,
    max_no_cluster: int = 8,
    subspace_dim: int = 2,
) -> Clustering[HistogramSignatures]:
    """Cluster (D, n) points by the dense regions of equal-bin histograms in every subspace.

    The last cluster holds the points similar to no other, and may be empty.

    Args:
        subspaces: The (L, k) axes of those to look at, if not all.
        bins: Bins on each axis; by default Sturges' rule gives them.
        c: A bin is dense if it stands this many standard deviations above the mean.
            By default each histogram gets its own (see `automatic_c`).
        f: In place of `c`, the largest share of a histogram that a cluster may cover.
        similarity: Signatures more similar than this (Eq. 6) merge.
        max_no_cluster: The most clusters to keep, besides the outliers.
        subspace_dim: Dimensions of each subspace.
    """
    if bins is not None:
        bins = check_integer("bins", bins, 1, MOST_BINS)
    require(c is None or f is None, "give c or f, not both: each sets the same threshold")
    if f is not None:
        c = math.sqrt(1 / check_number("f", f, 1e-12, 1) - 1)
    elif c is not None:
        c = check_number("c", c, 0)
    return fit_histograms(
        points,
        weights,
        all_subspaces(len(points), subspace_dim) if subspaces is None else subspaces,
        lambda row, counts: equal_edges(row.min(), row.max(), bins or sturges_bins(counts.sum())),
        lambda heights, _: iterated_threshold(heights, automatic_c(heights) if c is None else c),
        similarity=similarity,
        max_no_cluster=max_no_cluster,
    )


def automatic_c(heights: np.ndarray) -> float:
    """A c that the tallest bin passes, unless the histogram varies little more than noise does.

    No constant serves: at 2.5 most of a photo is one region, and at 7 no bin of 49 can be dense.
    """
    mean, deviation = heights.mean(), heights.std()
    tallest = (heights.max() - mean) / deviation if deviation else 0.0
    c = min(_SHARE_OF_TALLEST * tallest, _LARGEST_C)
    return c if deviation**2 > 4 * mean else max(c, _C_FOR_NOISE)


def iterated_threshold(heights: np.ndarray, c: float) -> np.ndarray:
    """Eq. 4: take out the bins above mean + c deviations of the rest, until none is left."""
    rest = heights
    while True:
        mean = rest.sum() / len(rest)
        gaps = rest - mean
        lower = rest[gaps <= c * math.sqrt(np.square(gaps).sum() / len(rest)) + 1e-12 * mean]
        if len(lower) == len(rest):
            return heights > rest.max()
        rest = lower
