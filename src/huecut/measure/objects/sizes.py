"""Which objects are only specks, judged from the sizes of all of an image's objects."""

import math
from dataclasses import dataclass
from typing import Self

import numpy as np

# A speck is this many times smaller than the typical object, which may be a clump unless split.
_SPECK_RATIO, _SPECK_RATIO_IF_SPLIT = 10, 5
_GAP = 3  # sizes this many times apart, with none between, are of different kinds of thing
_GRAIN = 25  # pixels: things no larger may be the grain of the photo
_CROWD_SHARE = 0.1
_FRAYING, _MOST_FRAYED = 7, 0.2
_WIDEST_KIND, _FARTHEST_KIND = 100, 30  # as ratios of sizes


@dataclass(frozen=True, eq=False)
class Sizes:
    """A histogram of objects' areas."""

    areas: np.ndarray  # distinct, rising
    counts: np.ndarray

    @classmethod
    def of(cls, areas: np.ndarray) -> Self:
        return cls(*np.unique(areas, return_counts=True))

    def __add__(self, other: Sizes) -> Sizes:
        areas, rows = np.unique(np.append(self.areas, other.areas), return_inverse=True)
        return Sizes(areas, np.bincount(rows, np.append(self.counts, other.counts)).astype(int))

    @property
    def total(self) -> int:
        return int(self.areas @ self.counts)

    @property
    def median(self) -> int:
        return self._middle(self.counts)

    @property
    def typical(self) -> int:
        """The median by area: half of all the pixels lie in objects no larger."""
        return self._middle(self.areas * self.counts)

    def _middle(self, weights: np.ndarray) -> int:
        return int(self.areas[np.searchsorted(2 * weights.cumsum(), weights.sum())])

    def kinds(self) -> list[Sizes]:
        """The histogram cut at its gaps, smallest first."""
        cuts = np.flatnonzero(self.areas[1:] >= _GAP * self.areas[:-1]) + 1
        return list(
            map(Sizes, np.split(self.areas, cuts), np.split(self.counts, cuts), strict=True)
        )


def least_area(sizes: Sizes, is_split: bool) -> tuple[int, bool]:
    """The area below which an object is a speck, and whether the smallest objects set it."""
    if not sizes.total:
        return 0, False
    kinds = sizes.kinds()
    # A crowd of seeds stays typical beside a card that outweighs them all.
    crowds = (k for k in kinds if k.total >= _CROWD_SHARE * sizes.total and k.median > _GRAIN)
    typical = next(crowds, sizes).typical
    # Noise trails off into single pixels. Sizes that end well above that are of small objects.
    ends = [
        int(kind.areas[0])
        for kind in kinds
        if kind.areas[0] > max(_GRAIN, kind.typical / _WIDEST_KIND)
        and kind.typical >= typical / _FARTHEST_KIND
    ]
    ratio = _SPECK_RATIO_IF_SPLIT if is_split else _SPECK_RATIO
    usual = math.ceil(typical / ratio)
    return min([usual, *ends]), any(end <= usual for end in ends)


def are_frayed(geometry: dict[str, np.ndarray], min_area: int, crowding: float) -> np.ndarray:
    """In a ragged crowd, what is small and far from an ellipse is a scrap of something else."""
    area = geometry["area"]
    ellipse = np.pi / 4 * geometry["axis_major_length"] * geometry["axis_minor_length"]
    return area < min_area * (1 + _FRAYING * crowding * (ellipse / area - 1).clip(0, _MOST_FRAYED))
