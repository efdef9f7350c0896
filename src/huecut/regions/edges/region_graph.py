"""Regions and their borders as rows of sums, so that merging is addition."""

from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import add_rows, distinct_pairs
from huecut.features.codebook import WORDS
from huecut.features.pixels import TEXTURE_BINS
from huecut.runtime.jit import kernel

# Columns of `regions`: area, length along the frame, x, y; L, a, b, L^2, a^2 + b^2; the three
# ripples, grain, the chroma edge and the wide edge; one spare. Five histograms start at these:
# words, words spread by colour, words spread by company, ripples, and binary patterns.
HISTOGRAMS = np.cumsum([16, WORDS, WORDS, WORDS, TEXTURE_BINS, TEXTURE_BINS])
# Columns of `borders`. The first SIGNED point from the lower region to the higher: the normal,
# and Lab's fine and wide steps. Then come the length, its level part, and any number of cues.
SIGNED = 8


class RegionGraph(NamedTuple):
    """Areas are shares of the image's, and lengths are in units of its root."""

    regions: np.ndarray  # (n, HISTOGRAMS[-1]) float32
    pairs: np.ndarray  # (m, 2) int32 regions that touch, the lower first
    borders: np.ndarray  # (m, k) float32

    @property
    def lengths(self) -> np.ndarray:
        return self.borders[:, SIGNED]

    def with_cues(self, cues: list[np.ndarray]) -> RegionGraph:
        """This graph with more cues, each given as its mean along every border."""
        sums = np.column_stack(cues) * self.lengths[:, None]
        return self._replace(borders=np.hstack([self.borders, sums], dtype=np.float32))

    def contracted(self, groups: np.ndarray, count: int) -> RegionGraph:
        """The graph of `count` larger regions; `groups` says which each present one joins."""
        ends = groups.take(self.pairs)
        pairs, rows = distinct_pairs(ends)
        borders = np.zeros((len(pairs), self.borders.shape[1]), np.float32)
        _add_borders(self.borders, ends, rows, borders)
        return RegionGraph(add_rows(self.regions, groups, count), pairs, borders)


@kernel
def _add_borders(borders: np.ndarray, ends: np.ndarray, rows: np.ndarray, sums: np.ndarray) -> None:
    for i in range(len(rows)):
        if rows[i] >= 0:
            row, sign = np.uint32(rows[i]), np.float32(1 if ends[i, 0] < ends[i, 1] else -1)
            for column in range(borders.shape[1]):
                value = borders[i, column]
                sums[row, column] += value * sign if column < SIGNED else value
