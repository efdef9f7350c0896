"""Points gathered into the cells of a grid that subdivides a histogram's bins."""

from typing import NamedTuple

import numpy as np

from huecut.clustering.distinct import distinct_columns
from huecut.runtime.jit import frozen, kernel

# Coarser cells would nearly all lie across a border between clusters, and save nothing.
_FEWEST_PER_AXIS = 20
_MOST_PER_AXIS = 512
# In a grid over all of a plane. Points in more dimensions are taken to fill a part of three.
_POINTS_PER_CELL = 4
_CELLS_PER_POINT = 2


class Cells(NamedTuple):
    """The m occupied cells. Cell c holds points `members[starts[c]:starts[c + 1]]`."""

    middles: np.ndarray  # (D, m)
    radius: float  # No point is further than this from its cell's middle.
    means: np.ndarray  # (D, m)
    weights: np.ndarray  # (m,)
    starts: np.ndarray  # (m + 1,)
    members: np.ndarray  # (n,)
    bins: np.ndarray  # (D, m): the histogram bin that holds each cell.


def gather_cells(
    points: np.ndarray, weights: np.ndarray, low: np.ndarray, extent: np.ndarray, bins: int
) -> Cells:
    """Cells within `bins` equal bins an axis. Where a grid would not pay, each point is a cell."""
    dimensions, count = points.shape
    if dimensions <= 2:
        wanted = (count / _POINTS_PER_CELL) ** (1 / dimensions)
    else:
        wanted = (count * _CELLS_PER_POINT) ** (1 / 3)
    # Halving is exact in floating point, so a point's cell always lies within its bin.
    halvings = max(0, int(min(wanted, _MOST_PER_AXIS) / bins).bit_length() - 1)
    side = bins << halvings
    steps = np.empty(points.shape, np.int16)
    _locate(frozen(points), low, side / np.where(extent > 0, extent, np.inf), side, steps)
    if dimensions <= 2:
        slots, homes = side**dimensions, steps[0].astype(np.int32)
        if dimensions == 2:
            homes *= side
            homes += steps[1]
    else:
        codes, homes = distinct_columns(steps)
        slots = codes.shape[1]
    if side < _FEWEST_PER_AXIS or 2 * slots > count:
        everyone = np.arange(count + 1, dtype=np.uint32)
        return Cells(points, 0.0, points, weights, everyone, everyone[:-1], steps >> halvings)

    sizes, sums = np.zeros(slots, np.uint32), np.zeros((slots, 1 + dimensions))
    _sum_cells(frozen(points), frozen(weights), homes.view(np.uint32), sizes, sums)
    occupied = np.flatnonzero(sizes > 0)
    starts, members = np.empty(len(occupied) + 1, np.uint32), np.empty(count, np.uint32)
    _list_members(homes.view(np.uint32), occupied, sizes, starts, members)
    if dimensions <= 2:
        codes = np.array(np.divmod(occupied, side)[-dimensions:])
    sums = np.ascontiguousarray(sums.take(occupied, axis=0).T)
    width = extent / side
    middles = (codes + 0.5) * width[:, None] + low[:, None]
    radius = 0.5001 * float(np.sqrt(width @ width))
    return Cells(middles, radius, sums[1:] / sums[0], sums[0], starts, members, codes >> halvings)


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
