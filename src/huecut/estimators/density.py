"""The estimators that work on a kernel density, in the data's own units."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from huecut.clustering.assignment import Clustering
from huecut.clustering.grid import Masses
from huecut.clustering.kernel.meanshift import fit_meanshift
from huecut.clustering.kernel.svc import fit_svc
from huecut.estimators.base import Clusterer
from huecut.estimators.search import best_rule, draw_sample
from huecut.estimators.trials import basin_trials, meanshift_trials

_SVC_ROWS = 1000  # Its time grows with their square.


@dataclass(kw_only=True, eq=False, repr=False)
class SupportVectorClustering(Clusterer):
    """Support vector clustering, which follows clusters of any shape, such as rings.

    It finds the smallest ball round the rows in a Gaussian kernel's feature space. Seen in the
    table's own space, the ball is a set of islands, and these are the clusters. Distances are in
    the columns' own units, so standardise columns of different kinds first.

    By default it looks for separate shapes, with `labeling="paths"`. If the rows are all one
    shape, it tries `"basins"` at several widths, and keeps the best separated clusters. Give
    `sigma`, `quantile` or `labeling`, and it does not fall back.

    Parameters
    ----------
    sigma : float, optional
        The width of the kernel exp(-d^2 / 2 sigma^2). By default it follows from `quantile`.
    quantile : float, optional
        The width follows the typical radius round a row that holds this share of the weight, 0.02
        unless given. Lower gives more clusters.
    outliers : float, default=0.2
        The soft margin: at most this share of the weight lies outside the ball. Those rows join
        the nearest cluster.
    labeling : {"paths", "basins"}, optional
        "paths" joins rows that a path inside the ball connects. "basins" joins those that climb
        to the same summit of the trained function, which also parts clusters that touch.
    min_share : float, default=0.02
        Clusters with less than this share of the weight join their neighbours.
    max_cells : int, default=2000
        More distinct rows than this are gathered into at most so many cells.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's cluster.
    n_clusters_ : int
        The number of clusters.
    sigma_ : float
        The kernel's width.

    References
    ----------
    Wang and Liu, "Improved support vector clustering algorithm for color image segmentation".

    Examples
    --------
    >>> from sklearn.datasets import make_moons
    >>> from huecut.estimators import SupportVectorClustering
    >>> X, _ = make_moons(1000, noise=0.05, random_state=0)
    >>> SupportVectorClustering().fit(X).n_clusters_
    2
    """

    _method, _searched = fit_svc, ("sigma", "quantile", "labeling")

    sigma: float | None = None
    quantile: float | None = None
    outliers: float = 0.2
    labeling: str | None = None
    min_share: float = 0.02
    max_cells: int = 2000

    def _search(self, table: Masses, options: dict[str, Any]) -> Clustering:
        sample = draw_sample(table, _SVC_ROWS)
        # Beyond three columns, cells hardly gather rows, and would only be a slower sample.
        rule = fit_svc(*(table if len(table.points) <= 3 else sample), **options).assignment
        if rule.n_clusters == 1:
            whole = Clustering(rule, rule.predict(sample.points))
            rule = best_rule([whole, *basin_trials(sample, **options)], sample)
        return Clustering(rule, rule.predict(table.points))

    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        self.sigma_ = self._assignment.sigma


@dataclass(kw_only=True, eq=False, repr=False)
class MeanShift(Clusterer):
    """Mean shift with a flat kernel: a cluster for each mode of the rows' density.

    Distances are in the columns' own units, so standardise columns of different kinds first.

    By default, several bandwidths are tried, and the best separated clusters are kept. Give any
    option, and the method runs once.

    Parameters
    ----------
    bandwidth : float, optional
        The kernel's radius. With it, the modes are those of scikit-learn's
        `MeanShift(bin_seeding=True)`.
    quantile : float, optional
        In place of `bandwidth`: use the typical radius round a row that holds this share of the
        weight. Lower gives more clusters. It is 0.2 if only `min_share` is given.
    min_share : float, optional
        Modes nearest to less than this share of the weight are dropped. Unless given, it is 0 with
        `bandwidth` and 0.005 with `quantile`.

    Attributes
    ----------
    labels_ : ndarray of shape (n,)
        Each row's cluster.
    n_clusters_ : int
        The number of clusters.
    cluster_centers_ : ndarray of shape (n_clusters_, D)
        The modes.
    bandwidth_ : float
        The kernel's radius.

    Examples
    --------
    >>> from sklearn.datasets import make_blobs
    >>> from huecut.estimators import MeanShift
    >>> X, _ = make_blobs(600, n_features=5, centers=3, random_state=0)
    >>> MeanShift().fit(X).n_clusters_
    3
    """

    _method, _trials = fit_meanshift, meanshift_trials
    _searched = ("bandwidth", "quantile", "min_share")

    bandwidth: float | None = None
    quantile: float | None = None
    min_share: float | None = None

    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        self.cluster_centers_ = self._assignment.centers[self._order]
        self.bandwidth_ = self._assignment.bandwidth
