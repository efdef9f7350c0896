"""Any number of weighted points, reduced to a few thousand that have the same density."""

import math
from typing import NamedTuple

import numpy as np

from huecut.clustering.distinct import distinct_columns
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map

CHUNK = 1 << 17  # Points handled at once. Fixed, so that no sum depends on the thread count.
_LISTED_CELLS = 1 << 20  # A box of no more cells than this is quicker to list than to hash.
_FURTHEST_CELL = float(1 << 34)


class Masses(NamedTuple):
    points: np.ndarray  # (D, m)
    weights: np.ndarray  # (m,)


def occupied_cells(points: np.ndarray, origin: np.ndarray, side: float) -> tuple:
    """The (D, m) whole-number positions of the cells that hold points, in lexical order, and each
    point's cell. Cell 0 is centred on `origin`."""
    points, origin = frozen(points), frozen(origin)
    ends = np.empty((len(points), 2), np.int64)
    _locate(frozen(np.array([points.min(axis=1), points.max(axis=1)]).T), origin, side, ends)
    corner, shape = ends[:, :1], ends[:, 1] - ends[:, 0] + 1
    if math.prod(shape.tolist()) > _LISTED_CELLS or len(shape) > 8:
        positions = np.empty(points.shape, np.int64)
        _locate(points, origin, side, positions)
        positions -= corner
        cells, homes = distinct_columns(positions)
        return cells + corner, homes
    homes, is_used = np.zeros(points.shape[1], np.int32), np.zeros(shape.prod(), np.bool_)
    _number(points, origin, side, ends, homes, is_used)
    used, ranks = is_used.nonzero()[0], np.empty(len(is_used), np.int32)
    ranks[used] = np.arange(len(used))
    return np.array(np.unravel_index(used, shape)) + corner, ranks.take(homes)


def gather(masses: Masses, origin: np.ndarray, side: float) -> Masses:
    """Each occupied cell's mean point and total weight, in lexical order of the cells."""

    def part(start: int) -> tuple[np.ndarray, np.ndarray]:
        points = frozen(masses.points[:, start : start + CHUNK])
        cells, homes = occupied_cells(points, origin, side)
        sums = np.zeros((cells.shape[1], 1 + len(points)))
        _add_up(points, frozen(masses.weights[start : start + CHUNK]), frozen(origin), homes, sums)
        return cells, sums.T

    parts = parallel_map(part, range(0, len(masses.weights), CHUNK))
    sums = parts[0][1]
    if len(parts) > 1:
        cells, sums = (np.concatenate(arrays, axis=1) for arrays in zip(*parts, strict=True))
        homes = distinct_columns(cells - cells.min(axis=1, keepdims=True))[1]
        sums = np.array([np.bincount(homes, row) for row in sums])
    return Masses(np.ascontiguousarray(sums[1:] / sums[0] + origin[:, None]), sums[0].copy())


def thin(masses: Masses, count: int) -> Masses:
    """At most `count` of the points, with the same density: the heavy ones as they are, and the
    light ones sampled evenly by weight."""
    weights = masses.weights
    if len(weights) <= count:
        return masses
    rising = np.sort(weights)
    light_totals = np.cumsum(rising)[-count:]  # With count - 1, ..., 0 points kept as they are.
    quotas = light_totals / np.arange(1, count + 1)
    quota = quotas.min()
    heavy = weights >= quota
    marks = np.floor(np.cumsum(np.where(heavy, 0, weights / quota)) + 0.499)
    kept = heavy | (np.diff(marks, prepend=0) > 0)
    return Masses(masses.points.compress(kept, axis=1), np.maximum(weights[kept], quota))


@kernel
def _position(value: float, start: float, scale: float) -> float:
    position = np.floor((value - start) * scale + 0.5)
    position = position if position < _FURTHEST_CELL else _FURTHEST_CELL
    return position if position > -_FURTHEST_CELL else -_FURTHEST_CELL


@kernel
def _locate(points: np.ndarray, origin: np.ndarray, side: float, positions: np.ndarray) -> None:
    for axis in range(len(points)):
        row, start, out = points[axis], origin[axis], positions[axis]
        for i in range(len(row)):
            out[i] = _position(row[i], start, 1 / side)


@kernel
def _number(
    points: np.ndarray,
    origin: np.ndarray,
    side: float,
    ends: np.ndarray,
    homes: np.ndarray,
    is_used: np.ndarray,
) -> None:
    for axis in range(len(points)):
        row, start, low = points[axis], origin[axis], ends[axis, 0]
        length = np.int32(ends[axis, 1] - low + 1)
        for i in range(len(row)):
            homes[i] = homes[i] * length + np.int32(_position(row[i], start, 1 / side) - low)
    for i in range(len(homes)):
        is_used[np.uint32(homes[i])] = True


@kernel
def _add_up(
    points: np.ndarray, weights: np.ndarray, origin: np.ndarray, homes: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(homes)):
        sums[np.uint32(homes[i]), 0] += weights[i]
    for axis in range(len(points)):
        row, start = points[axis], origin[axis]
        for i in range(len(homes)):
            sums[np.uint32(homes[i]), 1 + axis] += weights[i] * (row[i] - start)
