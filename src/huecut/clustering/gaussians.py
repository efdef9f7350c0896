"""Clusters made of Gaussians: a point goes to the cluster of its likeliest component."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from huecut.clustering.assignment import Assignment, require
from huecut.runtime.jit import frozen, kernel

_RUN = 512


class Moments(NamedTuple):
    """Each group's weight (k,), mean (k, D) and covariance (k, D, D)."""

    weights: np.ndarray
    means: np.ndarray
    covariances: np.ndarray


def moments(points: np.ndarray, weights: np.ndarray, labels: np.ndarray, k: int) -> Moments:
    size = len(points)
    found = Moments(np.zeros(k), np.zeros((k, size)), np.zeros((k, size, size)))
    _moments(frozen(points), frozen(weights), frozen(labels.astype(np.int32, copy=False)), *found)
    return found


@dataclass(frozen=True, eq=False)
class Gaussians(Assignment):
    """A component costs its squared Mahalanobis distance plus its offset; the cheapest wins."""

    means: np.ndarray  # (k, D)
    covariances: np.ndarray  # (k, D, D)
    offsets: np.ndarray  # (k,)
    clusters: np.ndarray  # (k,) int64

    def __post_init__(self) -> None:
        k, size = self.means.shape
        require(k > 0 and self.covariances.shape == (k, size, size), "covariances do not fit means")
        require(self.offsets.shape == self.clusters.shape == (k,), "components differ in number")
        require(self.clusters.min() >= 0, "a component has a negative cluster")

    @classmethod
    def around(cls, means: np.ndarray, covariances: np.ndarray) -> "Gaussians":
        """One cluster for each mean, by Mahalanobis distance alone."""
        return cls(means, covariances, np.zeros(len(means)), np.arange(len(means)))

    @property
    def n_clusters(self) -> int:
        return int(self.clusters.max()) + 1

    @property
    def n_features(self) -> int:
        return self.means.shape[1]

    @cached_property
    def _whiteners(self) -> np.ndarray:
        return np.linalg.inv(np.linalg.cholesky(self.covariances))

    def cheapest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's cluster, and the cost of its component."""
        labels, costs = np.empty(points.shape[1], np.int32), np.empty(points.shape[1])
        parts = (self.means, self._whiteners, self.offsets, self.clusters)
        _cheapest(frozen(points), *map(frozen, parts), labels, costs)
        return labels, costs

    def predict(self, points: np.ndarray) -> np.ndarray:
        return self.cheapest(points)[0]


@kernel
def _moments(
    points: np.ndarray,
    weights: np.ndarray,
    labels: np.ndarray,
    totals: np.ndarray,
    means: np.ndarray,
    covariances: np.ndarray,
) -> None:
    size, n = points.shape
    for i in range(n):
        label = np.uint32(labels[i])
        totals[label] += weights[i]
        for row in range(size):
            weighted = weights[i] * points[row, i]
            means[label, row] += weighted
            for column in range(row + 1):
                covariances[label, row, column] += weighted * points[column, i]
    for group in range(len(totals)):
        total = max(totals[group], 1e-300)
        for row in range(size):
            means[group, row] /= total
            for column in range(row + 1):
                spread = covariances[group, row, column] / total
                spread -= means[group, row] * means[group, column]
                covariances[group, row, column] = covariances[group, column, row] = spread


@kernel
def _cheapest(
    points: np.ndarray,
    means: np.ndarray,
    whiteners: np.ndarray,
    offsets: np.ndarray,
    clusters: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
) -> None:
    size, n = points.shape
    cost, along = np.empty(_RUN), np.empty(_RUN)
    for first in range(0, n, _RUN):
        run = slice(first, first + _RUN)
        best, label = costs[run], labels[run]
        count = len(best)
        for i in range(count):
            best[i], label[i] = np.inf, 0
        for component in range(len(means)):
            mean, whiten, offset = means[component], whiteners[component], offsets[component]
            if size == 3:  # Colour's usual case, unrolled: several times faster.
                xs, ys, zs = points[0, run], points[1, run], points[2, run]
                a, b, c = whiten[0, 0], whiten[1, 0], whiten[1, 1]
                d, e, f = whiten[2, 0], whiten[2, 1], whiten[2, 2]
                x0, y0, z0 = mean[0], mean[1], mean[2]
                for i in range(count):
                    x, y, z = xs[i] - x0, ys[i] - y0, zs[i] - z0
                    u, v, w = a * x, b * x + c * y, d * x + e * y + f * z
                    cost[i] = offset + u * u + v * v + w * w
            else:
                for i in range(count):
                    cost[i] = offset
                for row in range(size):
                    for i in range(count):
                        along[i] = 0
                    for column in range(row + 1):
                        xs, x0, factor = points[column, run], mean[column], whiten[row, column]
                        for i in range(count):
                            along[i] += factor * (xs[i] - x0)
                    for i in range(count):
                        cost[i] += along[i] * along[i]
            cluster = np.int32(clusters[component])
            for i in range(count):
                better = cost[i] < best[i]
                label[i] = cluster if better else label[i]
                best[i] = cost[i] if better else best[i]
