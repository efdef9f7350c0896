"""Hill-climbing that keeps a peak for its prominence, not for its size."""

import numpy as np

from huecut.clustering.density.grid import Masses, occupied_cells
from huecut.runtime.jit import kernel

_BIN = 4.0  # Lab units
_MOST_BINS = 64  # along one axis
_PROMINENCE = 3.0  # how many times higher than its saddle a peak must be
_MOST_HILLS = 256
_EDGE_WORTH = 0.1  # of a pixel on an edge, beside one inside an area
_STEADY_STEP = 10.0  # Lab units from a pixel to its neighbour, inside an area
_DOUBT = 2.0  # A bin starts with so many probes against it: one lucky probe proves little.
_STEPS = np.indices((3, 3, 3)).reshape(3, -1).T - 1
_BLUR = 0.5 ** np.abs(_STEPS).sum(axis=1)


def find_hills(cells: Masses, probes: np.ndarray, seen: np.ndarray, least: float) -> np.ndarray:
    """Each cell's hill, from 0; -1 on an island of colour lighter than `least`.

    Pixels on edges count for little, or the blends along them would bury a small spot's peak.
    """
    centres = probes[:, : seen.shape[1]]
    points, centres = _in_three_dimensions(cells.points, centres)
    low = points.min(axis=1)
    side = max(_BIN, float((points.max(axis=1) - low).max()) / _MOST_BINS)
    origin = low - side  # An empty rim spares tests at the grid's edge.
    places, homes = occupied_cells(points, origin, side)
    shape = places.max(axis=1) + 2
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    bins, grid = strides @ places, np.full(shape.prod(), -1, np.int32)
    grid[bins] = np.arange(len(bins))
    around = grid[bins[:, None] + _STEPS @ strides]

    sums = np.zeros((3, len(bins) + 1))  # The last column is read for empty bins.
    weights = sums[0, :-1] = np.bincount(homes, cells.weights)
    probed = ((centres - origin[:, None]) / side + 0.5).astype(np.int64).clip(0, shape[:, None] - 1)
    _count_steady(probes, seen, grid[strides @ probed], sums[1], sums[2])
    heights, steady, tried = sums.take(around, axis=1) @ _BLUR
    heights *= _EDGE_WORTH + (1 - _EDGE_WORTH) * steady / (tried + _DOUBT)

    peaks = np.full(len(bins), -1)
    _climb(np.argsort(-heights, kind="stable"), around, heights, least, weights, peaks)
    tops = np.unique(peaks)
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
    probes: np.ndarray, seen: np.ndarray, bins: np.ndarray, steady: np.ndarray, tried: np.ndarray
) -> None:
    """Count each bin's probes, and those whose colour continues both across and down."""
    count = len(bins)
    for probe in range(count):
        if seen[0, probe] and bins[probe] >= 0:
            alike = 0
            for arm in range(1, 5):
                squared = 0.0
                for row in range(len(probes)):
                    squared += (probes[row, arm * count + probe] - probes[row, probe]) ** 2
                alike |= ((squared <= _STEADY_STEP**2) | (not seen[arm, probe])) << arm
            tried[bins[probe]] += 1
            steady[bins[probe]] += (alike & 0b00110 > 0) & (alike & 0b11000 > 0)


@kernel
def _peak_of(peaks: np.ndarray, place: int) -> int:
    while peaks[place] != place:
        peaks[place] = peaks[peaks[place]]
        place = peaks[place]
    return place


@kernel
def _climb(
    downwards: np.ndarray,
    around: np.ndarray,
    heights: np.ndarray,
    least: float,
    weights: np.ndarray,
    peaks: np.ndarray,
) -> None:
    """Give each bin its highest neighbour's peak. Where two hills meet, a slight one is absorbed."""
    for place in downwards:
        uphill = place
        for step in range(around.shape[1]):
            other = np.int64(around[place, step])
            seen = other >= 0 and peaks[other] >= 0
            if seen and (uphill == place or heights[other] > heights[uphill]):
                uphill = other
        if uphill == place:
            peaks[place] = place
            continue
        own = peaks[place] = _peak_of(peaks, uphill)
        weights[own] += weights[place]
        for step in range(around.shape[1]):
            other = np.int64(around[place, step])
            if other >= 0 and peaks[other] >= 0 and peaks[other] != own:
                high, low = own, _peak_of(peaks, other)
                if heights[low] > heights[high]:
                    high, low = low, high
                slight = heights[low] < _PROMINENCE * heights[place] or weights[low] < least
                if slight and low != high:
                    peaks[low] = own = high
                    weights[high] += weights[low]
    for place in downwards:
        peaks[place] = _peak_of(peaks, place)
