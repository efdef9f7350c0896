"""Clumps cut into basins, and the rule by which basins join into pieces.

Two pieces stay apart if the neck between them is narrow and each is nearly an ellipse. A leaf's
lobe fails that: it hardly narrows where it begins, points away from the rest, and leaves that
rest ragged. Where a crowd of ragged objects touch, as nuclei do, necks come and go with the noise,
so their typical size has a say too.

The weights were fitted together, on drawn scenes and on the tuning half of the nuclei.
"""

import math
from typing import NamedTuple, Self

import numpy as np

from huecut.connectivity.runs import Runs, coalesce
from huecut.connectivity.union_find import find_root, number_sets, unite
from huecut.measure.objects.shapes import Shapes
from huecut.measure.objects.splitting.basins import Basins, find_basins
from huecut.measure.objects.splitting.ovals import AREA, absorb, excess, moments_of, stretch
from huecut.runtime.jit import kernel

# For the neck, the pixel grid, raggedness and its cap, stretch, size and the size that is neutral.
WEIGHTS = np.array([1.07, 0.55, 4.8, 0.085, 0.05, 0.45, 0.58])
# Sure joins come first, so that pieces are whole by the time that doubtful ones are judged.
_BARS = np.array([0.45, 0.3, 0.15, 0, 0])


class Clumps(NamedTuple):
    """Objects that may each be several."""

    basins: Basins
    moments: np.ndarray  # of each basin
    origin: tuple[int, int]  # of the basins' window in the whole image

    @classmethod
    def of(cls, runs: Runs, origin: tuple[int, int]) -> Self:
        basins = find_basins(runs)
        return cls(basins, moments_of(basins.runs, basins.of_run, origin), origin)

    def pieces(self, typical_area: float = 1, crowding: float = 0) -> np.ndarray:
        """Each run's piece, from 0. `crowding`, up to 1, is how much `typical_area` counts."""
        _, of_run, radii, pairs, necks = self.basins
        parents = np.arange(len(radii), dtype=np.int32)
        crowd = float(typical_area), float(crowding)
        _join(pairs, necks, WEIGHTS, *crowd, self.moments.copy(), radii.copy(), parents)
        return parents[of_run]

    def parted(self, typical_area: float, crowding: float) -> Shapes:
        owners = self.pieces(typical_area, crowding)
        runs = coalesce(self.basins.runs, owners)
        owners = owners[np.searchsorted(self.basins.runs.starts, runs.starts)]
        return Shapes.gather(runs, owners, self.origin)


@kernel
def _join(
    pairs: np.ndarray,
    necks: np.ndarray,
    weights: np.ndarray,
    typical_area: float,
    crowding: float,
    moments: np.ndarray,
    radii: np.ndarray,
    parents: np.ndarray,
) -> None:
    needed, grid, by_raggedness, most_ragged, by_stretch, by_size, neutral_size = weights
    for bar in _BARS:
        for pair in range(len(pairs)):
            one, other = find_root(parents, pairs[pair, 0]), find_root(parents, pairs[pair, 1])
            if one == other:
                continue
            thin, thick = (one, other) if radii[one] < radii[other] else (other, one)
            ragged = min(excess(moments[one]), most_ragged)
            ragged += min(excess(moments[other]), most_ragged)
            size = (moments[one, AREA] + moments[other, AREA]) / (neutral_size * typical_area)
            oneness = (
                (necks[pair] - grid) / radii[thin]
                + by_raggedness * ragged
                + by_stretch * math.log(stretch(moments[thin], moments[thick]))
                - by_size * crowding * min(max(math.log(size), -2.0), 2.0)
            )
            if oneness > needed + bar:
                unite(parents, one, other)
                absorb(moments[min(one, other)], moments[max(one, other)])
                radii[thin] = radii[thick]
    number_sets(parents)
