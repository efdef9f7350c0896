"""The estimators of the HCPC paper, which work on data normalised to the unit box."""

from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np

from huecut.clustering.assignment import Clustering, require
from huecut.clustering.grid import Masses
from huecut.clustering.projective.epch import fit_epch
from huecut.clustering.projective.hcpc import fit_hcpc
from huecut.clustering.projective.hill_climbing import fit_hc
from huecut.clustering.projective.revbh import fit_revbh
from huecut.estimators.base import Clusterer
from huecut.estimators.search import best_rule, cluster_moments, draw_sample
from huecut.estimators.trials import (
    epch_trials,
    hc_trials,
    hcpc_trials,
    kmeans,
    revbh_trials,
    unit_boxes,
)

# A cluster is defined by the columns on which its spread is under this share of all the data's.
_DEFINING_SPREAD = 0.5
# A column has far outliers if it is so many times as wide as without this share at each end.
_FAR_SPANS, _FAR_SHARE = 8, 0.01


def _fences(table: Masses) -> tuple[Any, Any]:
    """The limits to which far outliers are drawn in. One would put all other rows into one bin."""
    points, weights = draw_sample(table)
    shares = [_FAR_SHARE, 1 - _FAR_SHARE]
    low, high = np.quantile(points, shares, axis=1, weights=weights, method="inverted_cdf")
    with np.errstate(over="ignore"):
        is_far = (high > low) & (np.ptp(table.points, axis=1) > _FAR_SPANS * (high - low))
        margin = np.where(is_far, (high - low) / 4, np.inf)
        return (low - margin)[:, None], (high + margin)[:, None]


class _Normalizing(Clusterer):
    normalize = True

    def _cluster(self, points: np.ndarray, weights: np.ndarray) -> Clustering:
        require(
            isinstance(self.normalize, bool | np.bool_),
            f"normalize must be True or False, not {self.normalize!r}",
        )
        table = Masses(points, weights)
        self._fences = (-np.inf, np.inf) if self._has_settings() else _fences(table)
        # In halves, so that the range of the largest floats is still finite.
        self._half_low = points.min(axis=1, keepdims=True).clip(*self._fences) / 2
        halves = points.max(axis=1, keepdims=True).clip(*self._fences) / 2 - self._half_low
        halves = halves if self.normalize else halves.max()
        self._half_range = np.where(halves > 0, halves, 0.5)
        return super()._cluster(self._normalized(points), weights)

    def _assign(self, points: np.ndarray) -> np.ndarray:
        with np.errstate(over="ignore"):  # Far beyond the fitted range, only the direction matters.
            return super()._assign(np.clip(self._normalized(points), -1e9, 1e9))

    def _normalized(self, points: np.ndarray) -> np.ndarray:
        scaled = points.clip(*self._fences)
        scaled /= 2
        scaled -= self._half_low
        scaled /= self._half_range
        return scaled

    def _in_units(self, centers: np.ndarray) -> np.ndarray:
        return (centers.T * self._half_range + self._half_low).T * 2


class _Projective(_Normalizing):
    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        rows, size = labels + 1, self.n_clusters_ + 1  # Outliers come first, and are then dropped.
        means, variances = cluster_moments(Masses(self._normalized(points), weights), rows, size)
        shares = np.bincount(rows, weights, size) / weights.sum()
        overall = shares @ (variances + (means - shares @ means) ** 2)
        ratios = np.divide(variances, overall, out=np.ones_like(means), where=overall > 0)
        self.cluster_centers_ = self._in_units(means[1:])
        self.spreads_ = np.sqrt(ratios[1:])
        self.dimensions_ = [np.flatnonzero(row < _DEFINING_SPREAD) for row in self.spreads_]


@dataclass(kw_only=True, eq=False, repr=False)
class HillClimbing(_Normalizing):
    """K-means that starts from the peaks of a histogram, and so needs no number of clusters.

    It suits roughly round clusters.

    Parameters
    ----------
    bins : int, optional
        Equal bins on each column, from 1 to 256. More bins give more clusters, and beyond about
        five columns very many. By default, histograms of several sizes are tried along the
        table's two and three principal axes, and the best separated clusters are kept.
    normalize : bool, default=True
        Scale each column to 0..1. False keeps the columns' relative sizes.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's cluster.
    n_clusters_ : int
        The number of clusters.
    cluster_centers_ : ndarray of shape (n_clusters_, D)
        The clusters' means.

    References
    ----------
    Gao, Zhang and Chen, "Color Image Segmentation: From the View of Projective Clustering", 2012.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from huecut.estimators import HillClimbing
    >>> X, _ = make_blobs(600, n_features=5, centers=3, random_state=0)
    >>> HillClimbing().fit(X).n_clusters_
    3
    """

    _method, _searched = fit_hc, ("bins",)

    bins: int | None = None
    normalize: bool = True

    def _search(self, table: Masses, options: dict[str, Any]) -> Clustering:
        sample = draw_sample(table)
        seeds = best_rule(hc_trials(sample), sample).centroids
        return kmeans(table, unit_boxes(table), seeds)

    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        self.cluster_centers_ = self._in_units(self._assignment.centroids[self._order])


@dataclass(kw_only=True, eq=False, repr=False)
class HCPC(_Projective):
    """Hill-climbing based projective clustering, for clusters that are compact in many columns.

    Every pair of columns is clustered as by `HillClimbing`. A row's *signature* lists its cluster
    in each pair, and rows with similar signatures form a cluster of the table.

    By default, several values of `bins`, `similarity` and `relative_weight` are tried, and the
    best separated clusters are kept. Give any of the first four options, and the method runs once,
    as published: with `bins=10`, `similarity=0.6` and `relative_weight=0.1` unless given.

    Parameters
    ----------
    bins : int, optional
        Histogram bins on each column, from 1 to 256.
    similarity : float, optional
        From 0 to 1. Signatures more similar than this merge, so lower gives fewer clusters.
    relative_weight : float, optional
        A cluster must be heavier than this share of the heaviest.
    absolute_weight : float, optional
        If given, a cluster must instead be heavier than this many rows.
    subspace_dim : int, default=2
        The number of columns in each subspace.
    normalize : bool, default=True
        Scale each column to 0..1. False keeps the columns' relative sizes.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's cluster.
    n_clusters_ : int
        The number of clusters.
    cluster_centers_ : ndarray of shape (n_clusters_, D)
        The clusters' means.
    spreads_ : ndarray of shape (n_clusters_, D)
        Each cluster's standard deviation in each column, over that of all the data.
    dimensions_ : list of ndarray
        For each cluster, the columns that define it: those with a spread under 0.5.

    References
    ----------
    Gao, Zhang and Chen, "Color Image Segmentation: From the View of Projective Clustering", 2012,
    section 3.3.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from huecut.estimators import HCPC
    >>> X, _ = make_blobs(600, n_features=5, centers=3, random_state=0)
    >>> HCPC().fit(X).n_clusters_
    3
    """

    _method, _trials = fit_hcpc, hcpc_trials
    _searched = ("bins", "similarity", "relative_weight", "absolute_weight")

    bins: int | None = None
    similarity: float | None = None
    relative_weight: float | None = None
    absolute_weight: float | None = None
    subspace_dim: int = 2
    normalize: bool = True


@dataclass(kw_only=True, eq=False, repr=False)
class EPCH(_Projective):
    """Projective clustering by histograms, for clusters that are compact in a few columns.

    In every pair of columns, touching dense bins form a region. A row's *signature* lists its
    region in each pair, and rows with similar signatures form a cluster. Clusters that touch in
    every pair are not told apart.

    By default, several values of `bins` and `similarity` and each number of clusters up to
    `max_no_cluster` are tried, and the best separated clusters are kept. Give `bins` or
    `similarity`, and the method runs once, as published.

    Parameters
    ----------
    bins : int, optional
        Equal bins on each column, from 1 to 256. If only `similarity` is given, it follows
        Sturges' rule.
    c : float, optional
        A bin is dense if it stands this many standard deviations above the mean. By default each
        histogram gets its own.
    f : float, optional
        In place of `c`, the largest share of a histogram that a cluster may cover.
    similarity : float, optional
        From 0 to 1. Signatures more similar than this merge, so lower gives fewer clusters.
        It is 0.6 if only `bins` is given.
    max_no_cluster : int, default=8
        The most clusters to keep.
    subspace_dim : int, default=2
        The number of columns in each subspace.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's cluster, or -1 for an outlier.
    n_clusters_ : int
        The number of clusters.
    cluster_centers_ : ndarray of shape (n_clusters_, D)
        The clusters' means.
    spreads_ : ndarray of shape (n_clusters_, D)
        Each cluster's standard deviation in each column, over that of all the data.
    dimensions_ : list of ndarray
        For each cluster, the columns that define it: those with a spread under 0.5.

    References
    ----------
    Gao, Zhang and Chen, "Color Image Segmentation: From the View of Projective Clustering", 2012,
    section 3.1.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from huecut.estimators import EPCH
    >>> X, _ = make_blobs(600, n_features=5, centers=3, random_state=0)
    >>> EPCH().fit(X).n_clusters_
    3
    """

    _method, _trials, _searched = fit_epch, epch_trials, ("bins", "similarity")
    _has_outliers = True

    bins: int | None = None
    c: float | None = None
    f: float | None = None
    similarity: float | None = None
    max_no_cluster: int = 8
    subspace_dim: int = 2


@dataclass(kw_only=True, eq=False, repr=False)
class REVBH(_Projective):
    """Projective clustering by relative entropy, on histograms with bins of varying width.

    It works as `EPCH` does and suits the same tables, but it tests whether bins are really dense,
    so uniform noise is left as outliers.

    By default, several values of `dense_share` and `similarity` and each number of clusters up to
    `max_no_cluster` are tried, and the best separated clusters are kept. Give `dense_share` or
    `similarity`, and the method runs once.

    Parameters
    ----------
    max_bins : int, default=64
        No bin is narrower than its column's range divided by this.
    significance : float, default=0.001
        The search for dense bins stops once a G-test at this level no longer rejects that the
        other bins are uniform.
    dense_share : float, optional
        It also stops once dense bins hold this share of the weight. It is 0.95 if only
        `similarity` is given.
    similarity : float, optional
        From 0 to 1. Signatures more similar than this merge, so lower gives fewer clusters.
        It is 0.6 if only `dense_share` is given.
    max_no_cluster : int, default=8
        The most clusters to keep.
    subspace_dim : int, default=2
        The number of columns in each subspace.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's cluster, or -1 for an outlier.
    n_clusters_ : int
        The number of clusters.
    cluster_centers_ : ndarray of shape (n_clusters_, D)
        The clusters' means.
    spreads_ : ndarray of shape (n_clusters_, D)
        Each cluster's standard deviation in each column, over that of all the data.
    dimensions_ : list of ndarray
        For each cluster, the columns that define it: those with a spread under 0.5.

    References
    ----------
    Gao, Zhang and Chen, "Color Image Segmentation: From the View of Projective Clustering", 2012,
    section 3.2.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from huecut.estimators import REVBH
    >>> X, _ = make_blobs(600, n_features=5, centers=3, random_state=0)
    >>> REVBH().fit(X).n_clusters_
    3
    """

    # The share for images would leave the rim of every cluster as outliers.
    _method = staticmethod(partial(fit_revbh, dense_share=0.95))
    _trials, _searched = revbh_trials, ("dense_share", "similarity")
    _has_outliers = True

    max_bins: int = 64
    significance: float = 0.001
    dense_share: float | None = None
    similarity: float | None = None
    max_no_cluster: int = 8
    subspace_dim: int = 2
