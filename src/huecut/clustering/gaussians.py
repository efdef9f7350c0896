"""Clusters made of Gaussians: a point goes to the cluster of its likeliest component."""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from huecut.clustering.assignment import Assignment, require
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

_RUN = 512
_POINTS_PER_THREAD = 100_000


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


def whiten(covariances: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Lower-triangular matrices that make each covariance round, and the log determinants."""
    whiteners, logs = np.zeros(covariances.shape), np.zeros(len(covariances))
    _whiten(frozen(covariances), whiteners, logs)
    require(np.isfinite(logs).all(), "a covariance is not positive definite")
    return whiteners, logs


def cheapest(
    points: np.ndarray,
    means: np.ndarray,
    whiteners: np.ndarray,
    offsets: np.ndarray,
    clusters: np.ndarray,
) -> tuple[np.ndarray, np.ndarray]:
    """Each (D, n) point's cluster and cost, for components that `whiten` has made round."""
    # Single precision is twice as fast, and colours need no more.
    floats = [part.astype(np.float32, "C") for part in (means, whiteners, offsets)]
    n, points, parts = points.shape[1], frozen(points), (*floats, clusters.astype(np.int32))
    labels, costs = np.empty(n, np.int32), np.empty(n, np.float32)
    find = _cheapest_of_three if len(points) == 3 else _cheapest

    def label(span: slice) -> None:
        labels[span], costs[span] = 0, np.inf
        scratch = np.empty((len(points) + 2, _RUN), np.float32)
        find(points, span.start, parts, scratch, labels[span], costs[span])

    parallel_map(label, spans(n, _POINTS_PER_THREAD))
    return labels, costs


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
    def around(cls, means: np.ndarray, covariances: np.ndarray) -> Gaussians:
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
        return whiten(self.covariances)[0]

    def cheapest(self, points: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        """Each point's cluster, and the cost of its component."""
        return cheapest(points, self.means, self._whiteners, self.offsets, self.clusters)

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
        label, weight = np.uint32(labels[i]), weights[i]
        totals[label] += weight
        if size == 3:  # Loops of known length are unrolled.
            for row in range(3):
                weighted = weight * points[row, i]
                means[label, row] += weighted
                for column in range(row + 1):
                    covariances[label, row, column] += weighted * points[column, i]
        else:
            for row in range(size):
                weighted = weight * points[row, i]
                means[label, row] += weighted
                for column in range(row + 1):
                    covariances[label, row, column] += weighted * points[column, i]
    for group in range(len(totals)):
        total = totals[group] if totals[group] > 1e-300 else 1e-300
        for row in range(size):
            means[group, row] /= total
            for column in range(row + 1):
                spread = covariances[group, row, column] / total
                spread -= means[group, row] * means[group, column]
                covariances[group, row, column] = covariances[group, column, row] = spread


@kernel
def _whiten(covariances: np.ndarray, whiteners: np.ndarray, logs: np.ndarray) -> None:
    """Gram-Schmidt under each covariance: the inverse Cholesky factor, with no call's overhead."""
    count, size, _ = covariances.shape
    for k in range(count):
        for row in range(size):
            whiteners[k, row, row], variance = 1, covariances[k, row, row]
            for earlier in range(row):
                along = 0.0
                for column in range(earlier + 1):
                    along += whiteners[k, earlier, column] * covariances[k, column, row]
                for column in range(earlier + 1):
                    whiteners[k, row, column] -= along * whiteners[k, earlier, column]
                variance -= along * along
            for column in range(row + 1):
                whiteners[k, row, column] /= np.sqrt(variance)
            logs[k] += np.log(variance)


@kernel
def _better(chosen: int, best: float, k: int, cost: float) -> tuple[np.int32, float]:
    """Components come in rising order. A maximum is quick in vector form; a branch is not."""
    offered = np.int32(k if cost < best else 0)
    return (offered if offered > chosen else np.int32(chosen)), (cost if cost < best else best)


@kernel
def _cheapest_of_three(
    points: np.ndarray,
    start: int,
    parts: tuple,
    block: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
) -> None:
    """`_cheapest` for colour's usual three dimensions, unrolled: several times faster."""
    means, whiteners, offsets, clusters = parts
    for first in range(0, len(labels), _RUN):
        count = _RUN if first + _RUN < len(labels) else len(labels) - first
        for row in range(3):
            for i in range(count):
                block[row, i] = points[row, np.uint64(start + first + i)]
        for k in range(len(means)):
            a, b, c = whiteners[k, 0, 0], whiteners[k, 1, 0], whiteners[k, 1, 1]
            d, e, f = whiteners[k, 2, 0], whiteners[k, 2, 1], whiteners[k, 2, 2]
            x0, y0, z0, offset = means[k, 0], means[k, 1], means[k, 2], offsets[k]
            for i in range(count):
                x, y, z = block[0, i] - x0, block[1, i] - y0, block[2, i] - z0
                u, v, w = a * x, b * x + c * y, d * x + e * y + f * z
                at, cost = np.uint64(first + i), offset + u * u + v * v + w * w
                labels[at], costs[at] = _better(labels[at], costs[at], k, cost)
    for i in range(len(labels)):
        labels[i] = clusters[np.uint32(labels[i])]


@kernel
def _cheapest(
    points: np.ndarray,
    start: int,
    parts: tuple,
    block: np.ndarray,
    labels: np.ndarray,
    costs: np.ndarray,
) -> None:
    means, whiteners, offsets, clusters = parts
    size, cost, along = len(points), block[-2], block[-1]
    for first in range(0, len(labels), _RUN):
        best, label = costs[first : first + _RUN], labels[first : first + _RUN]
        count = len(best)
        for row in range(size):
            values = points[row, start + first :]
            for i in range(count):
                block[row, i] = values[i]
        for k in range(len(means)):
            offset = offsets[k]
            for i in range(count):
                cost[i] = offset
            for row in range(size):
                for i in range(count):
                    along[i] = 0
                for column in range(row + 1):
                    x0, factor = means[k, column], whiteners[k, row, column]
                    for i in range(count):
                        along[i] += factor * (block[column, i] - x0)
                for i in range(count):
                    cost[i] += along[i] * along[i]
            for i in range(count):
                label[i], best[i] = _better(label[i], best[i], k, cost[i])
    for i in range(len(labels)):
        labels[i] = clusters[np.uint32(labels[i])]
