"""Lloyd's k-means, exact, which looks only at the points near a border between clusters.

Each step assigns whole cells, and then corrects the points of those that a border may cross.
A cell is not looked at again until the centroids have moved far enough to matter (Hamerly, 2010).
"""

from dataclasses import dataclass

import numpy as np

from huecut.clustering.assignment import Assignment, require
from huecut.clustering.cells import Cells
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans

_CHUNK = 512  # Points whose distances stay in the first-level cache.
# Scratch holds four rows of partial distances, then the least distance and the next.
_BEST, _SECOND, _SCRATCH = 4 * _CHUNK, 5 * _CHUNK, 6 * _CHUNK
_MOST_STEPS = 10_000  # Only rounding could keep Lloyd's iteration going for ever.
_ROUNDING = 1e-15  # A move this small, relative to the centroids, changed no label.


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

        def label(part: slice) -> None:
            scratch, no_margins = np.zeros(_SCRATCH), np.empty(0)
            _nearest(points, part.start, part.stop, centroids, labels, no_margins, scratch)

        parallel_map(label, spans(len(labels), 1 + 500_000 // centroids.size))
        return labels


def lloyd(points: np.ndarray, weights: np.ndarray, cells: Cells, seeds: np.ndarray) -> np.ndarray:
    """Move `seeds` (k, D) until no label changes. Returns the centroids of non-empty clusters."""
    centroids = seeds.astype(np.float64, order="C")
    dimensions, count = points.shape
    cell_count, rows = len(cells.weights), len(seeds) + 1
    batch = np.empty((dimensions, _CHUNK))
    _iterate(
        (frozen(points), frozen(weights), cells.starts, cells.members),
        (frozen(cells.middles), frozen(cells.means), frozen(cells.weights), cells.radius),
        (np.full(cell_count, len(seeds), np.uint32), np.zeros(cell_count)),
        (np.empty(cell_count, np.uint32), np.empty(count, np.uint32), np.empty(count, np.int32)),
        (batch, frozen(batch), np.zeros(_CHUNK, np.int32), np.empty(_CHUNK), np.zeros(_SCRATCH)),
        centroids,
        (*np.zeros((2, rows, 2 + dimensions)), np.zeros(rows), np.zeros(len(seeds))),
        _ROUNDING * float(np.abs(seeds).max()),
    )
    return centroids[np.isfinite(centroids[:, 0])]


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
    margins: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Label points `start:stop`; unless `margins` is empty, note how much further the runner-up is.

    Centroids go four at a time and the last two axes are fused with the comparison, so that the
    loops vectorise and seldom touch memory. A single axis stands in for both.
    """
    y_axis = len(points) - 1
    x_axis = y_axis - 1 if y_axis else 0
    for first in range(start, stop, _CHUNK):
        size = stop - first if stop - first < _CHUNK else _CHUNK
        xs, ys, out = points[x_axis, first:], points[y_axis, first:], labels[first:]
        for i in range(size):
            scratch[_BEST + i] = scratch[_SECOND + i] = np.inf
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
                best, second = scratch[_BEST + i], scratch[_SECOND + i]
                for lane in range(4):
                    dx, dy = x - at_x[lane], y - at_y[lane]
                    distance = scratch[lane * _CHUNK + i] + dx * dx + dy * dy
                    loser = distance if distance > best else best
                    second = loser if loser < second else second
                    label = group + lane if distance < best else label
                    best = distance if distance < best else best
                scratch[_BEST + i], scratch[_SECOND + i], out[i] = best, second, label
        if len(margins):
            gaps, unit = margins[first:], 1.0 if y_axis else 0.5**0.5
            for i in range(size):
                gaps[i] = unit * (np.sqrt(scratch[_SECOND + i]) - np.sqrt(scratch[_BEST + i]))


@kernel
def _label_batch(
    points: np.ndarray, chosen: np.ndarray, centroids: np.ndarray, room: tuple, margins: np.ndarray
) -> None:
    batch, batch_view, labels, _, scratch = room
    for axis in range(len(points)):
        for i in range(len(chosen)):
            batch[axis, i] = points[axis, chosen[i]]
    _nearest(batch_view, np.int64(0), len(chosen), centroids, labels, margins, scratch)


@kernel
def _move_to_means(sums: np.ndarray, centroids: np.ndarray, moves: np.ndarray) -> None:
    """An emptied cluster goes to infinity for good, which brings it no nearer to any point."""
    for cluster in range(len(centroids)):
        alive = sums[cluster, 0] > 0 and sums[cluster, 1] > 0
        squared = 0.0
        for axis in range(centroids.shape[1]):
            mean = sums[cluster, 2 + axis] / sums[cluster, 1] if alive else np.inf
            step = mean - centroids[cluster, axis]
            squared += step * step
            centroids[cluster, axis] = mean
        moves[cluster] = np.sqrt(squared) if alive else 0.0


@kernel
def _advance(clocks: np.ndarray, moves: np.ndarray) -> float:
    """Add to each cluster's clock its own move and the longest other. Returns the longest."""
    longest = second = 0.0
    for move in moves:
        if move > longest:
            longest, second = move, longest
        elif move > second:
            second = move
    for cluster in range(len(moves)):
        clocks[cluster] += moves[cluster] + (second if moves[cluster] == longest else longest)
    return longest


@kernel
def _iterate(
    data: tuple,
    cells: tuple,
    cell_state: tuple,
    lists: tuple,
    room: tuple,
    centroids: np.ndarray,
    cluster_state: tuple,
    tolerance: float,
) -> None:
    """A row of sums holds a cluster's number of points, weight and weighted coordinates.

    `whole` counts each cell in its middle's cluster; cells start in a spare last row.
    A cell is safe from any border until its cluster's clock reaches its expiry.
    """
    points, weights, starts, members = data
    middles, means, cell_weights, radius = cells
    cell_labels, expiries = cell_state
    due, doubtful, assumed = lists
    batch, _, labels, margins, _ = room
    whole, sums, clocks, moves = cluster_state
    for _ in range(_MOST_STEPS):
        due_count = count = np.uint64(0)
        for cell in range(len(expiries)):
            due[due_count] = cell
            due_count += np.uint64(expiries[cell] <= clocks[cell_labels[cell]])
        for first in range(0, np.int64(due_count), _CHUNK):
            chosen = due[:due_count][first : first + _CHUNK]
            _label_batch(middles, chosen, centroids, room, margins)
            for i in range(len(chosen)):
                cell = chosen[i]
                old, new, start, stop = cell_labels[cell], labels[i], starts[cell], starts[cell + 1]
                expiries[cell] = clocks[new] + margins[i] - 2 * radius
                if old != new:
                    cell_labels[cell], size, weight = (
                        new,
                        np.float64(stop - start),
                        cell_weights[cell],
                    )
                    whole[old, 0] -= size
                    whole[new, 0] += size
                    whole[old, 1] -= weight
                    whole[new, 1] += weight
                    for axis in range(len(points)):
                        whole[old, 2 + axis] -= weight * means[axis, cell]
                        whole[new, 2 + axis] += weight * means[axis, cell]
                if margins[i] < 2 * radius:
                    for place in range(start, stop):
                        doubtful[count], assumed[count] = members[place], new
                        count += np.uint64(1)

        for cluster in range(len(centroids)):
            for column in range(sums.shape[1]):
                sums[cluster, column] = whole[cluster, column]
        for first in range(0, np.int64(count), _CHUNK):
            chosen, before = doubtful[:count][first : first + _CHUNK], assumed[first:]
            _label_batch(points, chosen, centroids, room, margins[:0])
            for i in range(len(chosen)):
                old, new = before[i], labels[i]
                if old != new:
                    weight = weights[chosen[i]]
                    sums[old, 0] -= 1
                    sums[new, 0] += 1
                    sums[old, 1] -= weight
                    sums[new, 1] += weight
                    for axis in range(len(points)):
                        sums[old, 2 + axis] -= weight * batch[axis, i]
                        sums[new, 2 + axis] += weight * batch[axis, i]

        _move_to_means(sums, centroids, moves)
        if _advance(clocks, moves) <= tolerance:
            break
