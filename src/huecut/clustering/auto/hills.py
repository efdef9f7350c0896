"""Hill-climbing that keeps a peak for its prominence, not for its size."""

import numpy as np

from huecut.clustering.density.grid import Masses, occupied_cells
from huecut.runtime.jit import kernel

_BIN = 4.0  # Lab units
_MOST_BINS = 64  # along one axis
_PROMINENCE = 3.0  # how many times higher than its saddle a peak must be
_MOST_HILLS = 256
_STEPS = np.indices((3, 3, 3)).reshape(3, -1).T - 1
_BLUR = 0.5 ** np.abs(_STEPS).sum(axis=1)


def find_hills(cells: Masses, least_weight: float) -> np.ndarray:
    """Each cell's hill, from 0; -1 on an island of colour lighter than `least_weight`."""
    points = _in_three_dimensions(cells.points)
    low = points.min(axis=1)
    side = max(_BIN, float((points.max(axis=1) - low).max()) / _MOST_BINS)
    places, homes = occupied_cells(points, low - side, side)  # An empty rim spares edge tests.
    shape = places.max(axis=1) + 2
    strides = np.array([shape[1] * shape[2], shape[2], 1])
    bins, grid = strides @ places, np.full(shape.prod(), -1, np.int32)
    grid[bins] = np.arange(len(bins))
    around = grid[bins[:, None] + _STEPS @ strides]
    weights = np.bincount(homes, cells.weights)
    heights = np.append(weights, 0)[around] @ _BLUR
    peaks = np.full(len(bins), -1)
    _climb(np.argsort(-heights, kind="stable"), around, heights, least_weight, weights, peaks)
    tops = np.unique(peaks)
    tops = tops[np.argsort(-weights[tops], kind="stable")][:_MOST_HILLS]
    tops = tops[: max(1, np.count_nonzero(weights[tops] >= least_weight))]
    numbers = np.full(len(bins), -1, np.int32)
    numbers[tops] = np.arange(len(tops))
    return numbers[peaks[homes]]


def _in_three_dimensions(points: np.ndarray) -> np.ndarray:
    """The projection that spreads the cells most, each counting once so that rare ones have a say."""
    if len(points) <= 3:
        return np.concatenate([points, np.zeros((3 - len(points), points.shape[1]))])
    centred = points - points.mean(axis=1, keepdims=True)
    return np.linalg.eigh(np.einsum("in,jn->ij", centred, centred))[1][:, -3:].T @ centred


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
    least_weight: float,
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
                slight = heights[low] < _PROMINENCE * heights[place] or weights[low] < least_weight
                if slight and low != high:
                    peaks[low] = own = high
                    weights[high] += weights[low]
    for place in downwards:
        peaks[place] = _peak_of(peaks, place)
