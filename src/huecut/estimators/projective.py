"""The estimators of the HCPC paper, which work on data normalised to the unit box."""

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from huecut.clustering.assignment import Clustering, require
from huecut.clustering.projective.epch import fit_epch
from huecut.clustering.projective.hcpc import fit_hcpc
from huecut.clustering.projective.hill_climbing import fit_hc
from huecut.clustering.projective.revbh import fit_revbh
from huecut.estimators.base import Clusterer

# A cluster is defined by the columns on which its spread is under this share of all the data's.
_DEFINING_SPREAD = 0.5


class _Normalizing(Clusterer):
    _method: Callable[..., Clustering]
    normalize = True

    def _cluster(self, points: np.ndarray, weights: np.ndarray) -> Clustering:
        require(
            isinstance(self.normalize, bool | np.bool_),
            f"normalize must be True or False, not {self.normalize!r}",
        )
        # In halves, so that the range of the largest floats is still finite.
        self._half_low = points.min(axis=1, keepdims=True) / 2
        halves = points.max(axis=1, keepdims=True) / 2 - self._half_low
        halves = halves if self.normalize else halves.max()
        self._half_range = np.where(halves > 0, halves, 0.5)
        return type(self)._method(self._normalized(points), weights, **self._options("normalize"))

    def _assign(self, points: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # Far beyond the fitted range, only the direction matters.
            return super()._assign(np.clip(self._normalized(points), -1e9, 1e9))

    def _normalized(self, points: np.ndarray) -> np.ndarray:
        scaled = points / 2
        scaled -= self._half_low
        scaled /= self._half_range
        return scaled

    def _in_units(self, centers: np.ndarray) -> np.ndarray:
        return (centers.T * self._half_range + self._half_low).T * 2


class _Projective(_Normalizing):
    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        rows, size = labels + 1, self.n_clusters_ + 1  # Outliers come first, and are then dropped.
        weights = weights / weights.max()
        totals = np.bincount(rows, weights, size)
        shares = weights / totals[rows]
        means, spreads = np.empty((2, size, len(points)))
        for axis, values in enumerate(self._normalized(points)):
            means[:, axis] = mean = np.bincount(rows, shares * values, size)
            within = np.bincount(rows, shares * (values - mean[rows]) ** 2, size)
            between = (mean - np.average(mean, weights=totals)) ** 2
            overall = np.average(within + between, weights=totals)
            spreads[:, axis] = np.sqrt(within / overall) if overall else 1.0
        self.cluster_centers_ = self._in_units(means[1:])
        self.spreads_ = spreads[1:]
        self.dimensions_ = [np.flatnonzero(row < _DEFINING_SPREAD) for row in self.spreads_]


@dataclass(kw_only=True, eq=False, repr=False)
class HillClimbing(_Normalizing):
    """HC: k-means seeded at the peaks of a histogram over all columns. For up to about five.

    Args:
        bins: Equal bins on each column.
        normalize: Scale each column to 0..1. False keeps the columns' relative sizes.

    Attributes:
        labels_: (n,) each row's cluster.
        n_clusters_: The number of clusters.
        cluster_centers_: (n_clusters_, D) the clusters' means.
    """

    _method = fit_hc

    bins: int = 10
    normalize: bool = True

    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        self.cluster_centers_ = self._in_units(self._assignment.centroids[self._order])


@dataclass(kw_only=True, eq=False, repr=False)
class HCPC(_Projective):
    """Hill-climbing based projective clustering: HC in every pair of columns, joined by votes.

    Args:
        bins: Histogram bins on each column.
        similarity: Signatures more similar than this merge. Lower it for many columns.
        relative_weight: A cluster must be heavier than this share of the heaviest.
        absolute_weight: If given, a cluster must instead be heavier than this many rows.
        subspace_dim: Columns in each subspace.
        normalize: Scale each column to 0..1. False keeps the columns' relative sizes.

    Attributes:
        labels_: (n,) each row's cluster.
        n_clusters_: The number of clusters.
        cluster_centers_: (n_clusters_, D) the clusters' means.
        spreads_: (n_clusters_, D) each cluster's standard deviation over that of all the data.
        dimensions_: For each cluster, the columns that define it: those with a spread under 0.5.
    """

    _method = fit_hcpc

    bins: int = 10
    similarity: float = 0.6
    relative_weight: float = 0.1
    absolute_weight: float | None = None
    subspace_dim: int = 2
    normalize: bool = True


@dataclass(kw_only=True, eq=False, repr=False)
class EPCH(_Projective):
    """Projective clustering by the dense regions of equal-bin histograms. Outliers get -1.

    Args:
        bins: Bins on each column; by default Sturges' rule gives them.
        c: A bin is dense if it stands this many standard deviations above the mean.
            By default each histogram gets its own.
        f: In place of `c`, the largest share of a histogram that a cluster may cover.
        similarity: Signatures more similar than this merge.
        max_no_cluster: The most clusters to keep.
        subspace_dim: Columns in each subspace.

    Attributes:
        labels_, n_clusters_, cluster_centers_, spreads_, dimensions_: As for `HCPC`.
    """

    _method = fit_epch
    _has_outliers = True

    bins: int | None = None
    c: float | None = None
    f: float | None = None
    similarity: float = 0.6
    max_no_cluster: int = 8
    subspace_dim: int = 2


@dataclass(kw_only=True, eq=False, repr=False)
class REVBH(_Projective):
    """Projective clustering by relative entropy on variable-bin histograms. Outliers get -1.

    Args:
        max_bins: No bin is narrower than its column's range divided by this.
        significance: The search for dense bins stops once a G-test at this level no longer
            rejects that the rest are uniform.
        dense_share: It also stops once dense bins hold this share of the weight.
        similarity: Signatures more similar than this merge.
        max_no_cluster: The most clusters to keep.
        subspace_dim: Columns in each subspace.

    Attributes:
        labels_, n_clusters_, cluster_centers_, spreads_, dimensions_: As for `HCPC`.
    """

    _method = fit_revbh
    _has_outliers = True

    max_bins: int = 64
    significance: float = 0.001
    dense_share: float = 0.95
    similarity: float = 0.6
    max_no_cluster: int = 8
    subspace_dim: int = 2
