"""Lloyd's k-means, exact, which looks only at the points near a border between clusters.

A round assigns whole cells at once. The points of cells close to a border are then iterated on
alone, until a centre has drifted so far that some other cell could change sides.
"""

from dataclasses import dataclass

import numpy as np

from huecut.clustering.assignment import Assignment, require
from huecut.clustering.cells import Cells
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

_CHUNK = 512  # Points whose distances stay in the first-level cache.
_FAR = 1e150  # Where the centre of an emptied cluster is put, so that it never wins a point again.
_MOST_STEPS = 10_000  # Only rounding could keep Lloyd's iteration going for ever.
_STEPS_PER_ROUND = 3.0  # A round lets centres drift this many times their last move.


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
        labels = np.empty(points.shape[1], np.int32)

        def label(part: slice) -> None:
            scratch, no_margins = np.empty((3, _CHUNK)), np.empty(0)
            _nearest(points, part.start, part.stop, centroids, labels, no_margins, scratch)

        parallel_map(label, spans(len(labels), 1 + 500_000 // centroids.size))
        return labels


def lloyd(points: np.ndarray, weights: np.ndarray, cells: Cells, seeds: np.ndarray) -> np.ndarray:
    """Move `seeds` (k, D) until no label changes. Returns the centroids of non-empty clusters."""
    centroids = seeds.astype(np.float64, order="C")
    count, cell_count = len(weights), len(cells.weights)
    near = np.empty_like(points, order="C")
    _iterate(
        (frozen(points), frozen(weights)),
        (frozen(cells.middles), frozen(cells.means), frozen(cells.weights)),
        (cells.starts, cells.members, cells.radius),
        (np.empty(cell_count, np.int32), np.empty(cell_count)),
        (near, frozen(near), np.empty(count, np.uint32), *np.empty((2, count), np.int32)),
        centroids,
        np.empty_like(centroids),
        np.empty((len(centroids), 2 + len(points))),
        np.empty((3, _CHUNK)),
    )
    return centroids[centroids[:, 0] != _FAR]


@kernel
def _nearest(
    points: np.ndarray,
    start: int,
    stop: int,
    centroids: np.ndarray,
    labels: np.ndarray,
    margins: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Label points `start:stop`; unless `margins` is empty, note how much further the runner-up is.

    The last two axes are fused with the comparison. A single axis stands in for both.
    """
    best, second, partial = scratch[0], scratch[1], scratch[2]
    y_axis = len(points) - 1
    x_axis = y_axis - 1 if y_axis else 0
    for first in range(start, stop, _CHUNK):
        size = stop - first if stop - first < _CHUNK else _CHUNK
        xs, ys, out = points[x_axis, first:], points[y_axis, first:], labels[first:]
        for i in range(size):
            best[i], second[i], partial[i], out[i] = np.inf, np.inf, 0.0, 0
        for cluster in range(len(centroids)):
            for axis in range(x_axis):
                row, at = points[axis, first:], centroids[cluster, axis]
                for i in range(size):
                    gap = row[i] - at
                    partial[i] = (partial[i] if axis else 0.0) + gap * gap
            x, y = centroids[cluster, x_axis], centroids[cluster, y_axis]
            for i in range(size):
                dx, dy, leader, runner_up = xs[i] - x, ys[i] - y, best[i], second[i]
                distance = partial[i] + dx * dx + dy * dy
                loser = distance if distance > leader else leader
                second[i] = loser if loser < runner_up else runner_up
                best[i] = distance if distance < leader else leader
                out[i] = cluster if distance < leader else out[i]
        if len(margins):
            gaps, unit = margins[first:], 1.0 if y_axis else 0.5**0.5
            for i in range(size):
                gaps[i] = unit * (np.sqrt(second[i]) - np.sqrt(best[i]))


@kernel
def _move_to_means(sums: np.ndarray, centroids: np.ndarray, anchors: np.ndarray) -> tuple:
    """Returns the longest move, and the longest drift from `anchors`."""
    longest_move = longest_drift = 0.0
    for cluster in range(len(centroids)):
        alive = sums[cluster, 0] > 0 and sums[cluster, 1] > 0
        move = drift = 0.0
        for axis in range(centroids.shape[1]):
            mean = sums[cluster, 2 + axis] / sums[cluster, 1] if alive else _FAR
            step, way = mean - centroids[cluster, axis], mean - anchors[cluster, axis]
            move += step * step
            drift += way * way
            centroids[cluster, axis] = mean
        longest_move = move if alive and move > longest_move else longest_move
        longest_drift = drift if alive and drift > longest_drift else longest_drift
    return np.sqrt(longest_move), np.sqrt(longest_drift)


@kernel
def _iterate(
    data: tuple,
    cells: tuple,
    membership: tuple,
    cell_state: tuple,
    near_state: tuple,
    centroids: np.ndarray,
    anchors: np.ndarray,
    sums: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """A row of `sums` holds a cluster's number of points, weight and weighted coordinates."""
    points, weights = data
    middles, means, cell_weights = cells
    starts, members, radius = membership
    cell_labels, margins = cell_state
    near, near_view, chosen, before, after = near_state
    dimensions, no_margins, zero = len(points), margins[:0], np.int64(0)
    steps, move = 0, 0.0
    while steps < _MOST_STEPS:
        slack = _STEPS_PER_ROUND * move
        _nearest(middles, zero, len(cell_labels), centroids, cell_labels, margins, scratch)
        for cluster in range(len(centroids)):
            sums[cluster, 0] = sums[cluster, 1] = 0.0
            for axis in range(dimensions):
                anchors[cluster, axis], sums[cluster, 2 + axis] = centroids[cluster, axis], 0.0
        count = np.uint32(0)
        for cell in range(len(cell_labels)):
            label, weight = np.uint32(cell_labels[cell]), cell_weights[cell]
            sums[label, 0] += np.float64(starts[cell + 1]) - starts[cell]
            sums[label, 1] += weight
            for axis in range(dimensions):
                sums[label, 2 + axis] += weight * means[axis, cell]
            if margins[cell] <= 2 * (radius + slack):
                for place in range(starts[cell], starts[cell + 1]):
                    chosen[count], before[count] = members[place], label
                    count += np.uint32(1)
        size = np.int64(count)
        for axis in range(dimensions):
            for i in range(size):
                near[axis, i] = points[axis, chosen[i]]

        drift, first_step = 0.0, steps
        while drift <= slack and steps < _MOST_STEPS:
            _nearest(near_view, zero, size, centroids, after, no_margins, scratch)
            changed = False
            for i in range(size):
                if after[i] != before[i]:
                    old, new, weight = before[i], after[i], weights[chosen[i]]
                    changed, before[i] = True, new
                    sums[old, 0] -= 1
                    sums[new, 0] += 1
                    sums[old, 1] -= weight
                    sums[new, 1] += weight
                    for axis in range(dimensions):
                        sums[old, 2 + axis] -= weight * near[axis, i]
                        sums[new, 2 + axis] += weight * near[axis, i]
            if not changed and steps > first_step:
                return
            move, drift = _move_to_means(sums, centroids, anchors)
            steps += 1
