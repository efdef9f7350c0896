"""Regions and their borders as rows of sums, so that merging is addition."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import add_rows, distinct_pairs
from huecut.features.codebook import CODES
from huecut.features.pixels import TEXTURE_BINS
from huecut.features.products import add_sparse_product

# Columns of `regions`: area, length along the frame, x and y, the planes of `FineFeatures`, and
# after four spare ones the histograms, which start at `HISTOGRAMS`.
AREA, FRAME, X, Y, PLANES = range(5)
HISTOGRAM_NAMES = ("gradients", "binary patterns", "related colours", "distant colours", "colours")
HISTOGRAMS = np.cumsum([16, TEXTURE_BINS, TEXTURE_BINS, CODES, CODES, CODES])


class RegionGraph(NamedTuple):
    """Areas are shares of the image's, and lengths are in units of its root. Sums are float32."""

    regions: np.ndarray  # (n, HISTOGRAMS[-1])
    pairs: np.ndarray  # (m, 2) int32 regions that touch, the lower first
    # (m, 6) from the lower region to the higher: the border's normal, and the steps across it of
    # `WideFeatures.values`.
    steps: np.ndarray
    borders: np.ndarray  # (m, 1 + k) the border's length, and the features summed along it
    border_names: tuple[str, ...]  # of those k

    @property
    def lengths(self) -> np.ndarray:
        return self.borders[:, 0]

    def mean(self, name: str) -> np.ndarray:
        """(m,) a feature's mean along each border."""
        return self.borders[:, 1 + self.border_names.index(name)] / self.lengths

    def with_features(self, means: Mapping[str, np.ndarray | float]) -> RegionGraph:
        """This graph with more features, each given as its mean along every border."""
        count, known = self.borders.shape
        borders = np.empty((count, known + len(means)), np.float32)
        borders[:, :known] = self.borders
        for column, mean in enumerate(means.values(), known):
            np.multiply(mean, self.lengths, out=borders[:, column])
        return self._replace(borders=borders, border_names=(*self.border_names, *means))

    def contracted(self, groups: np.ndarray, count: int) -> RegionGraph:
        """The graph of `count` larger regions; `groups` says which each present one joins."""
        ends = groups.take(self.pairs)
        pairs, rows = distinct_pairs(ends)
        signs = np.sign(ends[:, 1] - ends[:, 0], dtype=np.float32)
        steps = np.zeros((len(pairs), self.steps.shape[1]), np.float32)
        add_sparse_product(rows, np.arange(len(rows), dtype=np.int32), signs, self.steps, steps)
        regions = add_rows(self.regions, groups, count)
        borders = add_rows(self.borders, rows, len(pairs))
        return RegionGraph(regions, pairs, steps, borders, self.border_names)
