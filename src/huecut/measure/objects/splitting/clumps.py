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

_NEEDED = 1.045  # the oneness at which two pieces join; a neck as wide as they are brings 1
_GRID = 0.6  # pixels by which the grid widens a neck
_BY_RAGGEDNESS, _MOST_RAGGED = 5.05, 0.067
_BY_STRETCH = 0.046
_BY_SIZE, _NEUTRAL_SIZE = 0.32, 0.49  # The second is a share of the typical area.
# True discs are told by their arcs, even where they overlap too far to look like ellipses.
_DISC_ARC, _LEAST_DISC, _DISC_NECK = 0.48, 8, 0.5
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
        _, of_run, radii, peaks, arcs, pairs, necks = self.basins
        discs = np.where((arcs > _DISC_ARC) & (peaks > _LEAST_DISC), peaks, 0)
        parents = np.arange(len(radii), dtype=np.int32)
        crowd = float(typical_area), float(crowding)
        _join(pairs, necks, *crowd, self.moments.copy(), radii.copy(), discs, parents)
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
    typical_area: float,
    crowding: float,
    moments: np.ndarray,
    radii: np.ndarray,
    discs: np.ndarray,
    parents: np.ndarray,
) -> None:
    """`discs` is the radius of the disc that a piece holds, or 0. Leaves pieces in `parents`."""
    for bar in _BARS:
        for pair in range(len(pairs)):
            one, other = find_root(parents, pairs[pair, 0]), find_root(parents, pairs[pair, 1])
            if one == other or necks[pair] < min(discs[one], discs[other]) - _DISC_NECK:
                continue
            thin, thick = (one, other) if radii[one] < radii[other] else (other, one)
            ragged = min(excess(moments[one]), _MOST_RAGGED)
            ragged += min(excess(moments[other]), _MOST_RAGGED)
            size = (moments[one, AREA] + moments[other, AREA]) / (_NEUTRAL_SIZE * typical_area)
            oneness = (
                (necks[pair] - _GRID) / radii[thin]
                + _BY_RAGGEDNESS * ragged
                + _BY_STRETCH * math.log(stretch(moments[thin], moments[thick]))
                - _BY_SIZE * crowding * min(max(math.log(size), -2.0), 2.0)
            )
            if oneness > _NEEDED + bar:
                unite(parents, one, other)
                absorb(moments[min(one, other)], moments[max(one, other)])
                radii[thin], discs[min(one, other)] = radii[thick], max(discs[one], discs[other])
    number_sets(parents)
