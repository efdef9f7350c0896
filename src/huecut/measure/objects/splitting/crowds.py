"""What a first round of splitting says of all of an image's objects, to guide the second."""

from dataclasses import dataclass
from typing import Self

import numpy as np

from huecut.connectivity.runs import pieces
from huecut.measure.objects.sizes import Sizes
from huecut.measure.objects.splitting.clumps import Clumps
from huecut.measure.objects.splitting.ovals import AREA, misfits, moments_of

_CLEAN, _RAGGED = 0.1, 0.4  # misfits
_FEWEST_OBJECTS, _FEWEST_CUTS, _CUTS_AN_OBJECT = 20, 5, 0.1  # for a full crowd


@dataclass(frozen=True, eq=False)
class Crowd:
    """It is all whole numbers, so it adds up exactly."""

    sizes: Sizes  # of the pieces
    cuts: int  # how many more pieces there are than clumps
    ragged_area: int

    @classmethod
    def of(cls, clumps: Clumps) -> Self:
        runs = clumps.basins.runs
        moments = moments_of(runs, clumps.pieces(), clumps.origin)
        areas = moments[:, AREA].astype(np.int64)
        ragged = np.rint(areas * np.interp(misfits(moments), (_CLEAN, _RAGGED), (0, 1)))
        return cls(Sizes.of(areas), len(areas) - pieces(runs, corners=True)[1], int(ragged.sum()))

    def __add__(self, other: Crowd) -> Crowd:
        ragged_area = self.ragged_area + other.ragged_area
        return Crowd(self.sizes + other.sizes, self.cuts + other.cuts, ragged_area)

    @property
    def crowding(self) -> float:
        """Up to 1, where there are many objects, many of them touch, and they are ragged."""
        objects = self.sizes.total / self.sizes.typical
        touching = self.cuts / (_FEWEST_CUTS + _CUTS_AN_OBJECT * objects)
        return min(1, objects / _FEWEST_OBJECTS, touching) * self.ragged_area / self.sizes.total
