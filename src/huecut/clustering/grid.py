"""Any number of weighted points, reduced to a few thousand that have the same density."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from huecut.clustering.bins import look_up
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
    homes, _, positions = _find_cells(points, origin, side)
    return positions(), homes


def gather(masses: Masses, origin: np.ndarray, side: float) -> Masses:
    """Each occupied cell's mean point and total weight, in lexical order of the cells."""

    def part(start: int) -> tuple[Callable[[], np.ndarray], np.ndarray]:
        points = np.ascontiguousarray(masses.points[:, start : start + CHUNK])
        homes, count, positions = _find_cells(points, origin, side)
        weights = masses.weights[start : start + CHUNK]
        return positions, _sums(Masses(points, weights), origin, homes, count)

    parts = parallel_map(part, range(0, len(masses.weights), CHUNK))
    sums = parts[0][1]
    if len(parts) > 1:
        cells = np.hstack([positions() for positions, _ in parts])
        homes = distinct_columns(cells - cells.min(axis=1, keepdims=True))[1]
        sums = np.array([np.bincount(homes, row) for row in np.hstack([sums for _, sums in parts])])
    return Masses(sums[1:] / sums[0] + origin[:, None], sums[0])


def cell_means(masses: Masses, homes: np.ndarray, count: int) -> Masses:
    """The mean point and total weight of each of `count` cells, from each point's int32 cell."""
    sums = _sums(masses, np.zeros(len(masses.points)), homes, count)
    return Masses(sums[1:] / sums[0], sums[0])


def _sums(masses: Masses, origin: np.ndarray, homes: np.ndarray, count: int) -> np.ndarray:
    """(1 + D, count): the cells' weights, then their weighted offsets from `origin`."""
    sums = np.zeros((count, 1 + len(origin)))
    _add_up(frozen(masses.points), frozen(masses.weights), frozen(origin), homes, sums)
    return sums.T.copy()


def _find_cells(
    points: np.ndarray, origin: np.ndarray, side: float
) -> tuple[np.ndarray, int, Callable[[], np.ndarray]]:
    """Each point's cell, the number of cells, and their positions for those who need them."""
    points, origin = frozen(points), frozen(origin)
    ends = np.floor(
        (np.array([points.min(axis=1), points.max(axis=1)]) - origin) * (1 / side) + 0.5
    )
    ends = np.fmax(np.fmin(ends, _FURTHEST_CELL), -_FURTHEST_CELL).astype(np.int64)
    corner, shape = ends[0, :, None], (ends[1] - ends[0] + 1).tolist()
    if (size := math.prod(shape)) > _LISTED_CELLS or len(shape) > 8:
        positions = np.empty(points.shape, np.int64)
        _locate(points, origin, side, positions)
        positions -= corner
        cells, homes = distinct_columns(positions)
        return homes, cells.shape[1], lambda: cells + corner
    homes, is_used = np.zeros(points.shape[1], np.int32), np.zeros(size, np.bool_)
    _number(points, origin, side, ends, homes, is_used)
    used, ranks = is_used.nonzero()[0], np.empty(size, np.int32)
    ranks[used] = np.arange(len(used))
    look_up(ranks, homes, homes)
    return homes, len(used), lambda: np.array(np.unravel_index(used, shape)) + corner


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
        row, start, low = points[axis], origin[axis], ends[0, axis]
        length = np.int32(ends[1, axis] - low + 1)
        for i in range(len(row)):
            homes[i] = homes[i] * length + np.int32(_position(row[i], start, 1 / side) - low)
    for i in range(len(homes)):
        is_used[np.uint32(homes[i])] = True


@kernel
def _add_up(
    points: np.ndarray, weights: np.ndarray, origin: np.ndarray, homes: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(homes)):
        home, weight = np.uint32(homes[i]), weights[i]
        sums[home, 0] += weight
        if len(points) == 3:  # A loop of known length is unrolled.
            for axis in range(3):
                sums[home, 1 + axis] += weight * (points[axis, i] - origin[axis])
        else:
            for axis in range(len(points)):
                sums[home, 1 + axis] += weight * (points[axis, i] - origin[axis])
