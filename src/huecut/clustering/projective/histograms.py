"""Projective clustering by histograms: the five steps that EPCH and REVBH have in common."""

import math
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import reduce
from itertools import product

import numpy as np

from huecut.clustering.assignment import Clustering, require
from huecut.clustering.bins import bin_weights, flat_bins, look_up
from huecut.clustering.projective.signatures import (
    ENTRY,
    MOST_CANDIDATES,
    SignatureAssignment,
    SignatureList,
    best_matches,
    check_region_count,
    merge_identical,
    merge_similar,
)
from huecut.connectivity.graphs import join
from huecut.errors import check_integer, check_number
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map

MOST_BINS = 256  # on one axis
_MOST_BINS_IN_ALL = 50_000_000
_AMPLE = 1000  # A sample of this size gives bins enough to part a few flat colours.
_CHUNK = 2048  # Values that stay in the first-level cache.

# From the heights and volumes of a histogram's bins, which of them are dense.
DenseTest = Callable[[np.ndarray, np.ndarray], np.ndarray]


@dataclass(frozen=True, eq=False)
class HistogramSignatures(SignatureAssignment):
    """A point's region in each subspace is its bin's. The last cluster holds the outliers.

    `cuts` has the inner bin edges of each axis, so the outer bins reach to any later point.
    `regions` has a table for each subspace: every bin's dense region, or 0.
    """

    cuts: tuple[np.ndarray, ...]
    subspaces: np.ndarray
    regions: tuple[np.ndarray, ...]
    signatures: np.ndarray

    def __post_init__(self) -> None:
        require(
            all(
                table.size and table.dtype.kind == "i" and table.min() >= 0
                for table in self.regions
            ),
            "regions must be tables of whole numbers",
        )
        self.require_signatures([int(table.max()) for table in self.regions])
        require(
            self.subspaces.max() < len(self.cuts)
            and all(cuts.ndim == 1 and len(cuts) < MOST_BINS for cuts in self.cuts)
            and all(
                table.shape == tuple(len(self.cuts[axis]) + 1 for axis in axes)
                for axes, table in zip(self.subspaces, self.regions, strict=True)
            ),
            "regions must have one entry for each bin",
        )

    @property
    def n_clusters(self) -> int:
        return self.signatures.shape[1] + 1

    @property
    def n_features(self) -> int:
        return len(self.cuts)

    def sign(self, points: np.ndarray) -> np.ndarray:
        bins = [_locate(row, cuts) for row, cuts in zip(points, self.cuts, strict=True)]
        signatures = np.empty((len(self.subspaces), points.shape[1]), ENTRY)
        for entries, axes, table in zip(signatures, self.subspaces, self.regions, strict=True):
            homes = flat_bins([bins[axis] for axis in axes], table.shape)
            look_up(table.astype(ENTRY).ravel(), homes, entries)
        return signatures

    def associate(self, signatures: np.ndarray) -> np.ndarray:
        outliers = self.n_clusters - 1
        if not outliers:
            return np.zeros(signatures.shape[1], np.int32)
        matches, similarities = best_matches(signatures, self.signatures)
        matches[similarities == 0] = outliers
        return matches


def fit_histograms(
    points: np.ndarray,
    weights: np.ndarray,
    subspaces: np.ndarray,
    bin_edges: Callable[[np.ndarray, np.ndarray], np.ndarray],
    is_dense: DenseTest,
    *,
    similarity: float,
    max_no_cluster: int,
) -> Clustering[HistogramSignatures]:
    """Section 3.1's steps, given how to bin one axis's weighted values and what counts as dense."""
    similarity = check_number("similarity", similarity, 0, 1)
    max_no_cluster = check_integer("max_no_cluster", max_no_cluster, 1, MOST_CANDIDATES)
    weights = _as_counts(points, weights, max_no_cluster)

    edges = parallel_map(lambda row: bin_edges(row, weights), points)
    regions, signatures = detect_dense_regions(points, weights, edges, subspaces, is_dense)
    listed, which = merge_identical(signatures, weights)
    kept = rank_signatures(listed, similarity)[:, :max_no_cluster]
    assignment = HistogramSignatures(tuple(e[1:-1] for e in edges), subspaces, regions, kept)
    return Clustering(assignment, assignment.associate(listed.signatures).take(which))


def rank_signatures(listed: SignatureList, similarity: float) -> np.ndarray:
    """The (L, count) signatures that are left by merging, heaviest first."""
    in_some_region = listed.select(listed.signatures.max(axis=0) > 0)
    return merge_similar(in_some_region, similarity).signatures.astype(np.int64)


def _as_counts(points: np.ndarray, weights: np.ndarray, most_clusters: int) -> np.ndarray:
    """Weights on the scale of a sample's size, which bin rules and tests need."""
    if weights.mean() < 1:  # Every point was seen at least once.
        weights = weights / weights.mean()
    # No bin of a tiny sample is significant, yet so few distinct points are plainly the clusters.
    total = weights.sum()
    if total < _AMPLE and np.unique(points, axis=1).shape[1] <= most_clusters:
        return weights * math.ceil(_AMPLE / total)
    return weights


def sturges_bins(count: float) -> int:
    """Eq. 3."""
    return min(1 + math.ceil(math.log2(max(count, 1))), MOST_BINS)


def equal_edges(low: float, high: float, bins: int) -> np.ndarray:
    """The edges of equal bins. A constant axis gets one bin, of width 1."""
    return np.unique(np.linspace(low, high, bins + 1)) if high > low else np.array([0.0, 1.0])


def detect_dense_regions(
    points: np.ndarray,
    weights: np.ndarray,
    edges: Sequence[np.ndarray],
    subspaces: np.ndarray,
    is_dense: DenseTest,
) -> tuple[tuple[np.ndarray, ...], np.ndarray]:
    """Each subspace's table of regions, and the (L, n) signatures that they give (Eq. 5)."""
    shapes = [tuple(len(edges[axis]) - 1 for axis in axes) for axes in subspaces]
    require(
        sum(map(math.prod, shapes)) <= _MOST_BINS_IN_ALL,
        f"the histograms would have over {_MOST_BINS_IN_ALL:,} bins: lower subspace_dim",
    )
    bins = parallel_map(lambda axis: _locate(points[axis], edges[axis][1:-1]), range(len(points)))
    shares = [np.diff(ends) / (ends[-1] - ends[0]) for ends in edges]
    signatures = np.empty((len(subspaces), len(weights)), ENTRY)

    def detect(index: int) -> np.ndarray:
        axes, shape = subspaces[index], shapes[index]
        homes = flat_bins([bins[axis] for axis in axes], shape)
        volumes = reduce(np.multiply.outer, [shares[axis] for axis in axes]).ravel()
        dense = is_dense(bin_weights(homes, weights, len(volumes)), volumes)
        table = connect_dense_bins(dense.reshape(shape))
        check_region_count(int(table.max()))
        look_up(table.astype(ENTRY).ravel(), homes, signatures[index])
        return table

    return tuple(parallel_map(detect, range(len(subspaces)))), signatures


def connect_dense_bins(dense: np.ndarray) -> np.ndarray:
    """Number the regions of touching dense bins from 1, diagonals included; the rest are 0."""
    inner = (slice(1, -1),) * dense.ndim
    padded = np.zeros([side + 2 for side in dense.shape], np.int64)
    flat = padded.reshape(-1)
    padded[inner][dense] = np.arange(1, np.count_nonzero(dense) + 1)
    strides, bins = np.array(padded.strides) // padded.itemsize, np.flatnonzero(flat)
    around = flat[bins[:, None] + np.array(list(product((-1, 0, 1), repeat=dense.ndim))) @ strides]
    pairs = np.column_stack([np.nonzero(around)[0], around[around > 0] - 1]).astype(np.int32)
    flat[bins] = join(pairs, len(bins))[0] + 1
    return padded[inner].copy()


def _locate(values: np.ndarray, cuts: np.ndarray) -> np.ndarray:
    padded = np.full(-(-len(cuts) // 8) * 8, np.inf)
    padded[: len(cuts)] = cuts
    bins = np.zeros(len(values), np.uint8)
    _count_cuts(frozen(values), padded, bins)
    return bins


@kernel
def _count_cuts(values: np.ndarray, cuts: np.ndarray, bins: np.ndarray) -> None:
    """`np.searchsorted(side="right")`. Comparing with every cut vectorises, and so is quicker."""
    for start in range(0, len(values), _CHUNK):
        chunk, out = values[start : start + _CHUNK], bins[start:]
        for first in range(0, len(cuts), 8):
            c = cuts[first:]
            eight = c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]
            for i in range(len(chunk)):
                below = 0
                for lane in range(8):
                    below += eight[lane] <= chunk[i]
                out[i] += below
