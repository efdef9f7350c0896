"""The data as a kernel method sees it: its scale, and cells to suit a given kernel width."""

import math

import numpy as np

from huecut.clustering.grid import Masses, gather, thin
from huecut.clustering.kernel.density.neighbors import distances_to_share

_FEW = 2000
_FINEST = 2.0**-33  # Of the extent. Closer points count as one.
_PROBES = 64
_NEIGHBORS = 5


class Cloud:
    """Weighted (D, n) points. Nothing found here depends on their order, or on whether a point
    is repeated or weighted. Up to `few` distinct points are used as they are."""

    def __init__(self, points: np.ndarray, weights: np.ndarray, few: int = _FEW) -> None:
        self.masses = Masses(points, weights)
        self.low = points.min(axis=1)
        self.extent = float((points.max(axis=1) - self.low).max()) or 1.0
        self.finest = self.extent * _FINEST
        head = Masses(points[:, : few + few // 8], weights[: few + few // 8])
        distinct = gather(head, self.low, self.finest)
        if len(distinct.weights) <= few and len(head.weights) < len(weights):
            distinct = gather(self.masses, self.low, self.finest)
        self.is_exact = len(distinct.weights) <= few
        if self.is_exact:
            self.masses = distinct

    def cells(self, width: float, count: int) -> Masses:
        """At most `count` masses. In three dimensions, their cells are `width` wide."""
        if self.is_exact and len(self.masses.weights) <= count:
            return self.masses
        return thin(gather(self.masses, self.low, self.side(width)), count)

    def side(self, width: float) -> float:
        """The side of a cell with the diagonal of a cube `width` wide."""
        return max(width * math.sqrt(3 / max(3, len(self.low))), self.finest)

    def reach(self, share: float, least: float) -> float:
        """The typical radius round a point that holds `share` of the weight, and at least `least`
        of the extent.

        Where one spot holds nearly all the weight, such as a backdrop, or where points are few, it
        is the radius that holds some of the distinct points instead.
        """
        least *= self.extent
        if self.is_exact:
            return max(self._reach(self.masses, share), least) or self.extent / 4
        width = self.extent / 32
        while True:  # Far outliers make the first grid too coarse. Each round at least halves it.
            cells = gather(self.masses, self.low, self.side(width))
            reach = self._reach(cells, share)
            if reach > 1.5 * width or len(cells.weights) > _FEW or width < max(least, self.finest):
                return max(reach, least, self.finest)
            width = max(reach / 4, width / 16)

    def _reach(self, cells: Masses, share: float) -> float:
        points, count = (cells.points - self.low[:, None]) / self.extent, len(cells.weights)
        by_weight = _typical_distance(Masses(points, cells.weights), share)
        # In one dimension a single chance gap would cut a cluster, so the reach is longer.
        neighbors = _NEIGHBORS if len(points) > 1 else 2 * _NEIGHBORS
        share = max(share / 4, min(0.49, neighbors / count) if self.is_exact else 0)
        by_room = _typical_distance(Masses(points, np.ones(count)), share)
        return self.extent * max(by_weight, by_room)


def _typical_distance(masses: Masses, share: float) -> float:
    """The mean over evenly drawn probes, with the largest tenth capped so that outliers pass."""
    totals = np.cumsum(masses.weights)
    rows = np.searchsorted(totals, (np.arange(_PROBES) + 0.4999) * (totals[-1] / _PROBES))
    points, weights = thin(masses, _FEW)
    distances = np.sort(distances_to_share(masses.points[:, rows], points, weights, share))
    return float(np.minimum(distances, distances[-_PROBES // 10]).mean())
