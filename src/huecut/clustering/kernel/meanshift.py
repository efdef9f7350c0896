"""Mean shift with a flat kernel (Comaniciu and Meer 2002), on cells instead of points.

Seeds, stopping rule, merging and labels are those of scikit-learn's `MeanShift(bin_seeding=True)`.
"""

from dataclasses import dataclass

import numpy as np

from huecut.clustering.assignment import Assignment, Clustering, require
from huecut.clustering.grid import Masses, gather, thin
from huecut.clustering.kernel.density.cloud import Cloud
from huecut.clustering.kernel.density.flat import check_flat, find_spikes, least_width
from huecut.clustering.kernel.density.modes import find_modes
from huecut.clustering.kmeans.nearest import NearestCentroid
from huecut.errors import HuecutError, check_number

IMAGE_DEFAULTS: dict[str, object] = {"quantile": 0.07, "floor": 0.07, "flat": True}

MAX_SEEDS = 20_000
_FEW_SEEDS, _MANY_SEEDS = 300, 2000  # Drawn by weight, where bins will not do.
_AUTOMATIC_MIN_SHARE = 0.005
_BINS_PER_MODE = 20  # A bin with under this part of `min_share` is not worth a seed.
_AUTOMATIC_FINENESS, _GIVEN_FINENESS = 3, 12  # Cells to a bandwidth.
_AUTOMATIC_CELLS = 4000
_EXACT_VALUES = 300_000
_CAPTURE = 0.5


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
        scaled = NearestCentroid(self.centers / largest)  # Squares would overflow.
        return scaled.predict(points / largest)


def fit_meanshift(
    points: np.ndarray,
    weights: np.ndarray,
    *,
    bandwidth: float | None = None,
    quantile: float = 0.2,
    floor: float = 0.0,
    min_share: float | None = None,
    flat: bool = False,
) -> Clustering[Modes]:
    """Cluster (D, n) points with (n,) weights by the modes of their density.

    Args:
        bandwidth: The kernel's radius in the points' units, or None to take it from `quantile`.
        quantile: The automatic bandwidth is the typical radius round a point that holds this share
            of the weight, as in scikit-learn's `estimate_bandwidth`. Lower gives more clusters.
        floor: The least automatic bandwidth, as a share of the data's widest range.
        min_share: Modes nearest to less than this share of the weight are dropped. None is 0.005
            with the automatic bandwidth, and otherwise 0, which keeps all as scikit-learn does.
        flat: For an image's distinct colours and their counts. If they are those of a flat graphic
            and `bandwidth` is None, each flat colour is a mode. Otherwise the automatic bandwidth
            is at least 3% of the way from black to white.
    """
    quantile = check_number("quantile", quantile, 0, 1, above=True)
    floor = check_number("floor", floor, 0, 1)
    if min_share is None:
        min_share = _AUTOMATIC_MIN_SHARE if bandwidth is None else 0.0
    min_share = check_number("min_share", min_share, 0, 1)
    flat = check_flat(flat)
    if bandwidth is not None:
        bandwidth = check_number("bandwidth", bandwidth, 0, above=True)
    elif flat and (found := find_spikes(points, weights)):
        modes = Modes(found[0].T.copy(), found[1] / 2)
        return Clustering(modes, modes.predict(points))

    capture = _CAPTURE if bandwidth is None else 0.0
    if bandwidth is None:
        cloud, fineness, count = Cloud(points, weights), _AUTOMATIC_FINENESS, _AUTOMATIC_CELLS
        if flat:
            floor = max(floor, least_width(points) / cloud.extent)
        bandwidth = cloud.reach(quantile, floor)
    else:  # A flat kernel stalls on small bumps, so agreeing with others takes the exact points.
        count = max(_AUTOMATIC_CELLS, _EXACT_VALUES // len(points))
        cloud, fineness = Cloud(points, weights, count), _GIVEN_FINENESS
    radius = min(max(bandwidth, cloud.finest), cloud.extent * 1e6)
    cells = cloud.cells(radius / fineness, count)
    seeds = _seeds(cloud, cells, radius, min_share / _BINS_PER_MODE)
    edge = 1e-12 if cloud.is_exact else 1 / fineness
    centers = find_modes(cells, seeds, radius, edge, capture)
    if min_share:
        nearest = Modes(centers, bandwidth).predict(cells.points)
        held = np.bincount(nearest, cells.weights, len(centers))
        centers = centers[held >= min(min_share * held.sum(), held.max())]
    modes = Modes(centers, bandwidth)
    return Clustering(modes, modes.predict(points))


def _seeds(cloud: Cloud, cells: Masses, bandwidth: float, least: float) -> np.ndarray:
    """The middles of the bins, one bandwidth wide, that hold at least the share `least`."""
    if len(cloud.low) > 3:  # A bin's middle could be over a bandwidth from all its points.
        return thin(cells, _FEW_SEEDS if least else _MANY_SEEDS).points
    origin = np.round(cloud.low / bandwidth) * bandwidth
    means, held = gather(cells, origin, bandwidth)
    means = means[:, held >= min(least * held.sum(), held.max())] - origin[:, None]
    if means.shape[1] > MAX_SEEDS:
        raise HuecutError(
            f"bandwidth {bandwidth:g} is too small for this data: it gives over {MAX_SEEDS:,} seeds"
        )
    return np.round(means / bandwidth) * bandwidth + origin[:, None]
