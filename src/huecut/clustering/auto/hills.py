"""Hill-climbing that keeps a peak for its prominence, not for its size."""

import numpy as np

from huecut.clustering.grid import Masses, occupied_cells
from huecut.connectivity.union_find import find_root
from huecut.runtime.jit import frozen, kernel

_BIN = 4.0  # Lab units
_MOST_BINS = 64  # along one axis
_PROMINENCE = 3.0  # how many times higher than its saddle a peak must be
_MOST_HILLS = 256
_EDGE_WORTH = 0.1  # of a pixel on an edge, beside one inside an area
_STEADY_STEP = 10.0  # Lab units from a pixel to its neighbour, inside an area
_DOUBT = 2.0  # A bin starts with so many probes against it: one lucky probe proves little.
_STEPS = np.indices((3, 3, 3)).reshape(3, -1).T - 1
_BLUR = 0.5 ** np.abs(_STEPS).sum(axis=1)


def find_hills(
    cells: Masses, probes: np.ndarray, seen: np.ndarray, least: float, cell_side: float
) -> np.ndarray:
    """Each cell's hill, from 0; -1 on an island of colour lighter than `least`.

    Pixels on edges count for little, or the blends along them would bury a small spot's peak.
    """
    probes, seen = frozen(probes), frozen(seen)
    points, centres = _in_three_dimensions(cells.points, probes)
    low = points.min(axis=1)
    side = max(_BIN, cell_side, float((points.max(axis=1) - low).max()) / _MOST_BINS)
    origin = low - side  # An empty rim spares tests at the grid's edge.
    places, homes = occupied_cells(points, origin, side)
    shape = places.max(axis=1) + 2
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    bins, grid = strides @ places, np.full(shape.prod(), -1, np.int32)
    grid[bins] = np.arange(len(bins))
    weights, probed = np.bincount(homes, cells.weights), np.zeros((len(bins), 2))
    _count_steady(probes, seen, frozen(centres), origin, side, grid.reshape(shape), probed)
    around, heights = np.empty((len(bins), len(_STEPS)), np.int64), np.empty(len(bins))
    _measure(grid, bins, _STEPS @ strides, weights, probed, around, heights)

    peaks = np.full(len(bins), -1)
    _climb(np.argsort(-heights, kind="stable"), around, heights, least, weights, peaks)
    tops = np.bincount(peaks).nonzero()[0]
    tops = tops[np.argsort(-weights[tops], kind="stable")][:_MOST_HILLS]
    tops = tops[: max(1, np.count_nonzero(weights[tops] >= least))]
    numbers = np.full(len(bins), -1, np.int32)
    numbers[tops] = np.arange(len(tops))
    return numbers[peaks[homes]]


def _in_three_dimensions(cells: np.ndarray, others: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The projection that spreads the cells most; each counts once, so rare ones have a say."""
    if len(cells) == 3:
        return cells, others
    axes = np.eye(3, len(cells))
    if len(cells) > 3:
        centred = cells - cells.mean(axis=1, keepdims=True)
        axes = np.linalg.eigh(np.einsum("in,jn->ij", centred, centred))[1][:, -3:].T
    return np.einsum("ij,jn->in", axes, cells), np.einsum("ij,jn->in", axes, others)


@kernel
def _count_steady(
    probes: np.ndarray,
    seen: np.ndarray,
    projected: np.ndarray,
    origin: np.ndarray,
    side: float,
    grid: np.ndarray,
    probed: np.ndarray,
) -> None:
    """Count each bin's probes, and those whose colour continues both across and down."""
    count = seen.shape[1]
    steps = np.zeros((5, count))
    for arm in range(1, 5):
        for row in range(len(probes)):
            centres, arms = probes[row], probes[row, arm * count :]
            for i in range(count):
                steps[arm, i] += (arms[i] - centres[i]) ** 2 * seen[arm, i]
    for i in range(count):
        x = np.int64((projected[0, i] - origin[0]) / side + 0.5)
        y = np.int64((projected[1, i] - origin[1]) / side + 0.5)
        z = np.int64((projected[2, i] - origin[2]) / side + 0.5)
        inside = 0 <= x < grid.shape[0] and 0 <= y < grid.shape[1] and 0 <= z < grid.shape[2]
        if seen[0, i] and inside and grid[x, y, z] >= 0:
            step = max(min(steps[1, i], steps[2, i]), min(steps[3, i], steps[4, i]))
            probed[grid[x, y, z], 0] += 1
            probed[grid[x, y, z], 1] += step <= _STEADY_STEP**2


@kernel
def _measure(
    grid: np.ndarray,
    bins: np.ndarray,
    steps: np.ndarray,
    weights: np.ndarray,
    probed: np.ndarray,
    around: np.ndarray,
    heights: np.ndarray,
) -> None:
    """List each bin's neighbours, and blur their weights into its height."""
    for place in range(len(bins)):
        weight = tried = steady = 0.0
        for step in range(len(steps)):
            other = around[place, step] = grid[np.uint64(bins[place] + steps[step])]
            blur, there = _BLUR[step] * (other >= 0), np.uint32(max(other, 0))
            weight += blur * weights[there]
            tried += blur * probed[there, 0]
            steady += blur * probed[there, 1]
        heights[place] = weight * (_EDGE_WORTH + (1 - _EDGE_WORTH) * steady / (tried + _DOUBT))


@kernel
def _climb(
    downwards: np.ndarray,
    around: np.ndarray,
    heights: np.ndarray,
    least: float,
    weights: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Give each bin its highest neighbour's peak. Where hills meet, a slight one is absorbed."""
    higher = np.empty(around.shape[1] + 1, np.int64)
    for place in downwards:
        count = np.uint64(0)
        for step in range(around.shape[1]):  # Listed without branches, which could not be foreseen.
            other = higher[count] = around[place, step]
            count += np.uint64((other >= 0) & (peaks[np.uint64(max(other, 0))] >= 0))
        if count == 0:
            peaks[place] = place
            continue
        uphill, top, is_border = higher[0], heights[higher[0]], False
        for step in range(count):
            other = higher[step]
            uphill += (other - uphill) * (heights[np.uint64(other)] > top)
            top = max(top, heights[np.uint64(other)])
            is_border |= peaks[np.uint64(other)] != peaks[higher[0]]
        own = peaks[place] = find_root(peaks, uphill)
        weights[own] += weights[place]
        for step in range(count if is_border else np.uint64(0)):
            other = higher[step]
            if peaks[other] != own:
                high, low = own, find_root(peaks, other)
                if heights[low] > heights[high]:
                    high, low = low, high
                slight = heights[low] < _PROMINENCE * heights[place] or weights[low] < least
                if slight and low != high:
                    peaks[low] = own = high
                    weights[high] += weights[low]
    for place in downwards:
        peaks[place] = find_root(peaks, place)
