"""The estimators that work on a kernel density, in the data's own units."""

from dataclasses import dataclass

import numpy as np

from huecut.clustering.assignment import Clustering
from huecut.clustering.kernel.meanshift import fit_meanshift
from huecut.clustering.kernel.svc import fit_svc
from huecut.estimators.base import Clusterer


@dataclass(kw_only=True, eq=False, repr=False)
class SupportVectorClustering(Clusterer):
    """Support vector clustering, which follows clusters of any shape, such as rings.

    Args:
        sigma: The width of the kernel exp(-d^2 / 2 sigma^2), or None to take it from `quantile`.
        quantile: The automatic width follows the typical radius round a row that holds this share
            of the weight. Lower gives more clusters.
        outliers: The soft margin: at most this share of the weight lies outside the ball.
            Those rows join the nearest cluster.
        labeling: "paths" joins rows that a path inside the ball connects. "basins" joins those
            that climb to one summit, which splits a single cloud.
        min_share: Clusters with less than this share of the weight join their neighbours.
        max_cells: More distinct rows than this are gathered into at most so many cells.

    Attributes:
        labels_: (n,) each row's cluster.
        n_clusters_: The number of clusters.
        sigma_: The kernel's width.
    """

    sigma: float | None = None
    quantile: float = 0.02
    outliers: float = 0.2
    labeling: str = "paths"
    min_share: float = 0.02
    max_cells: int = 2000

    def _cluster(self, points: np.ndarray, weights: np.ndarray) -> Clustering:
        return fit_svc(points, weights, **self._options())

    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        self.sigma_ = self._assignment.sigma


@dataclass(kw_only=True, eq=False, repr=False)
class MeanShift(Clusterer):
    """Mean shift with a flat kernel: a cluster for each mode of the density.

    Args:
        bandwidth: The kernel's radius, or None to take it from `quantile`.
        quantile: The automatic bandwidth is the typical radius round a row that holds this share
            of the weight. Lower gives more clusters.
        min_share: Modes nearest to less than this share of the weight are dropped. None is 0.005
            with the automatic bandwidth, and otherwise 0.

    Attributes:
        labels_: (n,) each row's cluster.
        n_clusters_: The number of clusters.
        cluster_centers_: (n_clusters_, D) the modes.
        bandwidth_: The kernel's radius.
    """

    bandwidth: float | None = None
    quantile: float = 0.2
    min_share: float | None = None

    def _cluster(self, points: np.ndarray, weights: np.ndarray) -> Clustering:
        return fit_meanshift(points, weights, **self._options())

    def _describe(self, points: np.ndarray, weights: np.ndarray, labels: np.ndarray) -> None:
        self.cluster_centers_ = self._assignment.centers[self._order]
        self.bandwidth_ = self._assignment.bandwidth
