"""Points gathered into the cells of a grid that subdivides a histogram's bins."""

import math
from typing import NamedTuple

import numpy as np

from huecut.clustering.distinct import distinct_columns
from huecut.runtime.jit import frozen, kernel

# Coarser cells would nearly all lie across a border between clusters, and save nothing.
_FEWEST_IN_A_PLANE, _FEWEST_IN_A_SPACE, _MOST_PER_AXIS = 20, 64, 512
_POINTS_PER_CELL = 4  # In a plane. Points in a space are taken to fill a part of three dimensions.
_CELLS_PER_POINT = 2
_MOST_DIMENSIONS = 5


class Cells(NamedTuple):
    """The m occupied cells. Cell c holds points `members[starts[c]:starts[c + 1]]`."""

    middles: np.ndarray  # (D, m)
    radius: float  # No point is further than this from its cell's middle.
    means: np.ndarray  # (D, m)
    weights: np.ndarray  # (m,)
    starts: np.ndarray  # (m + 1,)
    members: np.ndarray  # (n,)


class Histogram(NamedTuple):
    """The occupied bins alone, since twenty dimensions have 10 ** 20."""

    occupied: np.ndarray  # (D, b) positions, in lexical order
    heights: np.ndarray  # (b,)


def gather_cells(
    points: np.ndarray, weights: np.ndarray, low: np.ndarray, extent: np.ndarray, bins: int
) -> tuple[Cells, Histogram]:
    """Cells within `bins` equal bins an axis. Where a grid would not pay, each point is a cell."""
    halvings = _halvings(*points.shape, bins)
    side = bins << (halvings or 0)
    steps = np.empty(points.shape, np.int16)
    _locate(frozen(points), low, side / np.where(extent > 0, extent, np.inf), side, steps)
    if halvings is None:
        everyone = np.arange(len(weights) + 1, dtype=np.uint32)
        cells = Cells(points, 0.0, points, weights, everyone, everyone[:-1])
    else:
        cells, steps = _grid_cells(points, weights, steps, side, low, extent / side)
        steps >>= halvings
    occupied, homes = distinct_columns(steps)
    return cells, Histogram(occupied, np.bincount(homes, cells.weights))


def _halvings(dimensions: int, count: int, bins: int) -> int | None:
    """How often to halve the bins. That is exact, so a point's cell always lies within its bin."""
    if dimensions <= 2:
        wanted, fewest = (count / _POINTS_PER_CELL) ** (1 / dimensions), _FEWEST_IN_A_PLANE
    else:
        wanted, fewest = (count * _CELLS_PER_POINT) ** (1 / 3), _FEWEST_IN_A_SPACE
    halvings = int(min(wanted, _MOST_PER_AXIS) / bins).bit_length() - 1
    pays = halvings >= 0 and bins << halvings >= fewest and dimensions <= _MOST_DIMENSIONS
    return halvings if pays else None


def _grid_cells(
    points: np.ndarray,
    weights: np.ndarray,
    steps: np.ndarray,
    side: int,
    low: np.ndarray,
    width: np.ndarray,
) -> tuple[Cells, np.ndarray]:
    """The occupied cells, and their (D, m) positions."""
    if len(points) == 2:  # A table of every cell is small, and quicker than hashing.
        homes, slots = steps[0] * np.int32(side) + steps[1], side * side
    else:
        codes, homes = distinct_columns(steps)
        slots = codes.shape[1]
    sizes, sums = np.zeros(slots, np.uint32), np.zeros((slots, 1 + len(points)))
    _sum_cells(frozen(points), frozen(weights), homes.view(np.uint32), sizes, sums)
    occupied = np.flatnonzero(sizes > 0)
    starts, members = np.empty(len(occupied) + 1, np.uint32), np.empty(len(homes), np.uint32)
    _list_members(homes.view(np.uint32), occupied, sizes, starts, members)
    if len(points) == 2:
        codes = np.array(np.divmod(occupied, side))
    sums = np.ascontiguousarray(sums.take(occupied, axis=0).T)
    middles = (codes + 0.5) * width[:, None] + low[:, None]
    radius = 0.5001 * math.hypot(*width)
    return Cells(middles, radius, sums[1:] / sums[0], sums[0], starts, members), codes


@kernel
def _locate(
    points: np.ndarray, low: np.ndarray, scale: np.ndarray, side: int, steps: np.ndarray
) -> None:
    for axis in range(len(points)):
        start, factor = low[axis], scale[axis]
        for i in range(points.shape[1]):
            step = np.int32((points[axis, i] - start) * factor)
            steps[axis, i] = step if step < side else side - 1


@kernel
def _sum_cells(
    points: np.ndarray, weights: np.ndarray, homes: np.ndarray, sizes: np.ndarray, sums: np.ndarray
) -> None:
    for i in range(len(homes)):
        home, weight = homes[i], weights[i]
        sizes[home] += 1
        sums[home, 0] += weight
        if len(points) == 2:  # Planes are nearly all the work, and a loop of two is slow.
            sums[home, 1] += weight * points[0, i]
            sums[home, 2] += weight * points[1, i]
        else:
            for axis in range(len(points)):
                sums[home, 1 + axis] += weight * points[axis, i]


@kernel
def _list_members(
    homes: np.ndarray,
    occupied: np.ndarray,
    sizes: np.ndarray,
    starts: np.ndarray,
    members: np.ndarray,
) -> None:
    """A counting sort, which turns `sizes` into each cell's next free place."""
    starts[0] = 0
    for cell in range(len(occupied)):
        starts[cell + 1] = starts[cell] + sizes[occupied[cell]]
        sizes[occupied[cell]] = starts[cell]
    for i in range(len(homes)):
        home = homes[i]
        place = sizes[home]
        members[place] = i
        sizes[home] = place + 1
