"""The data as a kernel method sees it: its scale, and cells to suit a given kernel width."""

import math

import numpy as np

from huecut.clustering.density.grid import Masses, gather, thin
from huecut.clustering.density.neighbors import distances_to_share

_FEW = 2000  # Up to so many distinct points are used as they are.
_FINEST = 2.0**-33  # Of the extent. Closer points count as one.
_PROBES = 64
_MOST_NEIGHBORS = 1000


class Cloud:
    """Weighted (D, n) points. Nothing found here depends on their order, or on whether a point
    is repeated or weighted."""

    def __init__(self, points: np.ndarray, weights: np.ndarray) -> None:
        self.masses = Masses(points, weights)
        self.low = points.min(axis=1)
        self.extent = float((points.max(axis=1) - self.low).max()) or 1.0
        self.finest = self.extent * _FINEST
        head = Masses(points[:, : _FEW + 200], weights[: _FEW + 200])
        self.is_exact = len(gather(head, self.low, self.finest).weights) <= _FEW
        if self.is_exact:
            self.masses = gather(self.masses, self.low, self.finest)
            self.is_exact = len(self.masses.weights) <= _FEW

    def cells(self, width: float, count: int) -> Masses:
        """At most `count` masses. In three dimensions, their cells are `width` wide."""
        if self.is_exact and len(self.masses.weights) <= count:
            return self.masses
        return thin(gather(self.masses, self.low, self.side(width)), count)

    def side(self, width: float) -> float:
        """The side of a cell with the diagonal of a cube `width` wide."""
        return max(width * math.sqrt(3 / max(3, len(self.low))), self.finest)

    def reach(self, share: float, neighbors: int) -> float:
        """The typical radius round a point that holds `share` of the weight.

        The share is raised to that of `neighbors` distinct points. Where one spot holds nearly all
        the weight, such as a backdrop, the radius is taken from the rest.
        """
        if self.is_exact:
            share = max(share, min(0.5, neighbors / len(self.masses.weights)))
            return self._reach(self.masses, share) or self.extent / 4
        width = self.extent / 32
        while True:  # Far outliers make the first grid too coarse. Each round at least halves it.
            cells = gather(self.masses, self.low, self.side(width))
            reach = self._reach(cells, share)
            if reach > 1.5 * width or len(cells.weights) > _FEW or width < self.finest:
                return max(reach, width)
            width = max(reach / 4, width / 16)

    def _reach(self, cells: Masses, share: float) -> float:
        points = (cells.points - self.low[:, None]) / self.extent
        by_weight = _typical_distance(Masses(points, cells.weights), share)
        by_room = _typical_distance(Masses(points, np.ones(len(cells.weights))), share / 4)
        return self.extent * max(by_weight, by_room)


def _typical_distance(masses: Masses, share: float) -> float:
    """The mean over evenly drawn probes, with the largest tenth capped so that outliers pass."""
    totals = np.cumsum(masses.weights)
    rows = np.searchsorted(totals, (np.arange(_PROBES) + 0.4999) * (totals[-1] / _PROBES))
    points, weights = thin(masses, _FEW if len(totals) <= _FEW else _MOST_NEIGHBORS)
    distances = np.sort(distances_to_share(masses.points[:, rows], points, weights, share))
    return float(np.minimum(distances, distances[-_PROBES // 10]).mean())
