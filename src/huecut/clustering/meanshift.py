"""Mean shift with a flat kernel (Comaniciu and Meer 2002), on cells instead of points.

Seeds, stopping rule, merging and labels are those of scikit-learn's `MeanShift(bin_seeding=True)`.
"""

from dataclasses import dataclass

import numpy as np

from huecut.clustering.assignment import Assignment, Clustering, require
from huecut.clustering.density.cloud import Cloud
from huecut.clustering.density.flat import check_flat, find_spikes
from huecut.clustering.density.grid import CHUNK, Masses, gather, thin
from huecut.clustering.density.neighbors import suppress
from huecut.clustering.lloyd import NearestCentroid
from huecut.errors import HuecutError, check_number
from huecut.runtime.jit import fast_kernel, frozen
from huecut.runtime.threads import parallel_map, spans

IMAGE_DEFAULTS: dict[str, object] = {"quantile": 0.15, "min_share": 0.005, "flat": True}

MAX_SEEDS = 20_000
_CELLS_PER_BANDWIDTH = 4
_MOST_CELLS = 50_000
_MOST_STEPS = 300
_SETTLED = 1e-3  # Of the bandwidth.


@dataclass(frozen=True, eq=False)
class Modes(Assignment):
    """Each point goes to the nearest row of `centers` (k, D), the densest mode first."""

    centers: np.ndarray
    bandwidth: float

    def __post_init__(self) -> None:
        NearestCentroid(self.centers)
        require(0 < self.bandwidth < np.inf, "bandwidth must be a number above 0")

    @property
    def n_clusters(self) -> int:
        return len(self.centers)

    @property
    def n_features(self) -> int:
        return self.centers.shape[1]

    def predict(self, points: np.ndarray) -> np.ndarray:
        largest = float(np.abs(self.centers).max())
        if 1e-100 < largest < 1e100 or largest == 0:
            return NearestCentroid(self.centers).predict(points)
        return NearestCentroid(self.centers / largest).predict(
            points / largest
        )  # Squares overflow.


def fit_meanshift(
    points: np.ndarray,
    weights: np.ndarray,
    *,
    bandwidth: float | None = None,
    quantile: float = 0.3,
    min_share: float = 0.0,
    flat: bool = False,
) -> Clustering[Modes]:
    """Cluster (D, n) points with (n,) weights by the modes of their density.

    Args:
        bandwidth: The kernel's radius in the points' units, or None to take it from `quantile`.
        quantile: The automatic bandwidth is the typical radius round a point that holds this share
            of the weight, as in scikit-learn's `estimate_bandwidth`. Lower gives more clusters.
        min_share: Modes nearest to less than this share of the weight are dropped.
        flat: For an image's distinct colours and their counts. If they are those of a flat graphic
            and `bandwidth` is None, each flat colour is a mode.
    """
    quantile = check_number("quantile", quantile, 0, 1, above=True)
    min_share = check_number("min_share", min_share, 0, 1)
    flat = check_flat(flat)
    if bandwidth is not None:
        bandwidth = check_number("bandwidth", bandwidth, 0, above=True)
    elif flat and (found := find_spikes(points, weights)):
        modes = Modes(found[0].T.copy(), found[1] / 2)
        return Clustering(modes, modes.predict(points))

    cloud = Cloud(points, weights)
    bandwidth = bandwidth or cloud.reach(quantile, neighbors=2)
    cells = cloud.cells(bandwidth / _CELLS_PER_BANDWIDTH, _MOST_CELLS)
    centers = find_modes(cloud, cells, max(bandwidth, cloud.finest))
    if min_share:
        nearest = Modes(centers, bandwidth).predict(cells.points)
        held = np.bincount(nearest, cells.weights, len(centers))
        centers = centers[held >= min(min_share * held.sum(), held.max())]
    modes = Modes(centers, bandwidth)
    return Clustering(modes, modes.predict(points))


def find_modes(cloud: Cloud, cells: Masses, bandwidth: float) -> np.ndarray:
    """(k, D) modes, densest first, no two within a bandwidth."""
    seeds = np.ascontiguousarray(((_seeds(cloud, cells, bandwidth).T - cloud.low) / bandwidth))
    order = np.argsort(cells.points[0], kind="stable")
    points = frozen((cells.points[:, order] - cloud.low[:, None]) / bandwidth)
    weights, densities = frozen(cells.weights[order]), np.zeros(len(seeds))
    # A cell that the kernel's edge crosses counts in part, as its points would.
    edge = 1e-12 if cloud.is_exact else cloud.side(bandwidth / _CELLS_PER_BANDWIDTH) / bandwidth

    def shift(part: slice) -> None:
        scratch = np.empty(len(weights))
        _shift(points, weights, min(edge, 1.0), seeds[part], densities[part], scratch)

    parallel_map(shift, spans(len(seeds), 1 + 2_000_000 // points.size))
    shares = (densities / weights.sum()).round(12)  # Rounding errors must not break ties.
    ranked = seeds[np.lexsort((*seeds.T[::-1], shares))[::-1][: np.count_nonzero(densities)]]
    return ranked[suppress(ranked.T, 1.0)] * bandwidth + cloud.low


def _seeds(cloud: Cloud, cells: Masses, bandwidth: float) -> np.ndarray:
    """The middles of the occupied bins, one bandwidth wide."""
    if len(cloud.low) > 3:  # A bin's middle could be over a bandwidth from all its points.
        return thin(cells, 2000).points
    origin = np.round(cloud.low / bandwidth) * bandwidth
    source = cloud.masses if len(cloud.masses.weights) <= CHUNK else cells
    means = gather(source, origin, bandwidth).points - origin[:, None]
    if means.shape[1] > MAX_SEEDS:
        raise HuecutError(
            f"bandwidth {bandwidth:g} is too small for this data: it gives over {MAX_SEEDS:,} seeds"
        )
    return np.round(means / bandwidth) * bandwidth + origin[:, None]


@fast_kernel
def _shift(
    points: np.ndarray,
    weights: np.ndarray,
    edge: float,
    seeds: np.ndarray,
    densities: np.ndarray,
    scratch: np.ndarray,
) -> None:
    """Move each seed to its mode. The bandwidth is 1, and the points rise along their first axis."""
    slope = 0.5 / edge
    for number in range(len(seeds)):
        seed = seeds[number]
        for _ in range(_MOST_STEPS):
            first = _first_from(points[0], seed[0] - 1 - edge / 2)
            last = _first_from(points[0], seed[0] + 1 + edge / 2)
            inside, slab = scratch[: last - first], weights[first:last]
            for i in range(len(inside)):
                inside[i] = 1.0
            for axis in range(len(points)):
                row, at = points[axis, first:last], seed[axis]
                for i in range(len(inside)):
                    inside[i] -= (row[i] - at) * (row[i] - at)
            total = 0.0
            for i in range(len(inside)):
                part = inside[i] * slope + 0.5
                part = part if part > 0 else 0.0
                inside[i] = slab[i] * (part if part < 1 else 1.0)
                total += inside[i]
            if total <= 0:
                break
            moved = 0.0
            for axis in range(len(points)):
                row, moment = points[axis, first:last], 0.0
                for i in range(len(inside)):
                    moment += inside[i] * row[i]
                moved += (moment / total - seed[axis]) ** 2
                seed[axis] = moment / total
            densities[number] = total
            if moved <= _SETTLED**2:
                break


@fast_kernel
def _first_from(rising: np.ndarray, value: float) -> int:
    low, high = 0, len(rising)
    while low < high:
        middle = (low + high) // 2
        if rising[middle] < value:
            low = middle + 1
        else:
            high = middle
    return low
