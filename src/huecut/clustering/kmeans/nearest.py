"""The rule that sends a point to its nearest centroid."""

from dataclasses import dataclass

import numpy as np

from huecut.clustering.assignment import Assignment, require
from huecut.clustering.kmeans.tree import build_tree, search_tree
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

MANY_CENTROIDS = 1000  # More than this repay a tree.
_CHUNK = 512  # Points whose distances stay in the first-level cache.
_BEST, _SCRATCH = 4 * _CHUNK, 5 * _CHUNK  # Four rows of partial distances, then the least.


@dataclass(frozen=True, eq=False)
class NearestCentroid(Assignment):
    """Each point goes to the nearest row of `centroids` (k, D); ties go to the first."""

    centroids: np.ndarray

    def __post_init__(self) -> None:
        require(
            self.centroids.ndim == 2 and self.centroids.size and np.isfinite(self.centroids).all(),
            "centroids must be a table of finite numbers",
        )

    @property
    def n_clusters(self) -> int:
        return len(self.centroids)

    @property
    def n_features(self) -> int:
        return self.centroids.shape[1]

    def predict(self, points: np.ndarray) -> np.ndarray:
        points, centroids = frozen(points), self.centroids.astype(np.float64, order="C")
        labels = np.zeros(points.shape[1], np.int32)
        is_large = min(len(centroids), len(labels)) > MANY_CENTROIDS
        tree = tuple(build_tree(centroids)) if is_large else None

        def label(part: slice) -> None:
            if tree:
                search_tree(points, part.start, part.stop, tree, labels)
            else:
                _nearest(points, part.start, part.stop, centroids, labels, np.zeros(_SCRATCH))

        parallel_map(label, spans(len(labels), 1 + 500_000 // centroids.size))
        return labels


@kernel
def _four(centroids: np.ndarray, first: int, axis: int) -> tuple:
    """One coordinate of four centroids. Past the last, they are too far away to win."""
    left = len(centroids) - first
    return (
        centroids[first, axis],
        centroids[first + 1, axis] if left > 1 else np.inf,
        centroids[first + 2, axis] if left > 2 else np.inf,
        centroids[first + 3, axis] if left > 3 else np.inf,
    )


@kernel
def _nearest(
    points: np.ndarray,
    start: int,
    stop: int,
    centroids: np.ndarray,
    labels: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Label points `start:stop`.

    Centroids go four at a time and the last two axes are fused with the comparison, so that the
    loops vectorise and seldom touch memory. A single axis stands in for both.
    """
    y_axis = len(points) - 1
    x_axis = y_axis - 1 if y_axis else 0
    for first in range(start, stop, _CHUNK):
        size = stop - first if stop - first < _CHUNK else _CHUNK
        xs, ys, out = points[x_axis, first:], points[y_axis, first:], labels[first:]
        for i in range(size):
            scratch[_BEST + i] = np.inf
        for group in range(0, len(centroids), 4):
            for axis in range(x_axis):
                row, at = points[axis, first:], _four(centroids, group, axis)
                for i in range(size):
                    value = row[i]
                    for lane in range(4):
                        so_far, gap = scratch[lane * _CHUNK + i], value - at[lane]
                        scratch[lane * _CHUNK + i] = (so_far if axis else 0.0) + gap * gap
            at_x, at_y = _four(centroids, group, x_axis), _four(centroids, group, y_axis)
            for i in range(size):
                x, y, label = xs[i], ys[i], np.int64(out[i])
                best = scratch[_BEST + i]
                for lane in range(4):
                    dx, dy = x - at_x[lane], y - at_y[lane]
                    distance = scratch[lane * _CHUNK + i] + dx * dx + dy * dy
                    label = np.int64(group + lane) if distance < best else label
                    best = distance if distance < best else best
                scratch[_BEST + i], out[i] = best, label
