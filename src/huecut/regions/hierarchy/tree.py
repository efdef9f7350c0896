"""A hierarchy of connected regions over full-resolution leaves, and its cuts."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from huecut.connectivity.graphs import join
from huecut.connectivity.runs import Runs, paint, run_totals
from huecut.labelling import label_dtype
from huecut.measure.colors import mean_colors, totals_and_typical


class Evidence(NamedTuple):
    """What was measured of a photo's leaves and of their `pairs`, kept for selecting."""

    sums: np.ndarray  # a row for each leaf, as in `RegionGraph.regions`; perhaps mirrored
    odds: np.ndarray  # (m,) that the border itself parts two things
    lengths: np.ndarray  # (m,) as in `RegionGraph`


class Leaves(NamedTuple):
    """Connected leaves, and how strongly each pair that touches is parted."""

    runs: Runs
    owners: np.ndarray  # (runs,) int32: each run's leaf, from 0
    total: int
    pairs: np.ndarray  # (m, 2) int32 leaves that touch, in the order in which to join them
    heights: np.ndarray  # (m,) rising; above 0, the pair is parted at the default detail
    evidence: Evidence | None = None  # A graphic needs none.


class Cut(NamedTuple):
    """One level of a hierarchy. Row i of `areas`, `colors` and `palette` is label i + 1."""

    table: np.ndarray  # (leaves + 1,) the label of each value of `Hierarchy.leaf_image()`
    areas: np.ndarray
    colors: np.ndarray
    palette: np.ndarray


@dataclass(frozen=True, eq=False, repr=False)
class Hierarchy:
    """Joining the first k `merges` leaves `most - k` regions, each of them 4-connected."""

    runs: Runs
    owners: np.ndarray
    pairs: np.ndarray  # (m, 2) leaves from 0 that touch
    pair_heights: np.ndarray  # (m,) the height up to which each pair is parted
    evidence: Evidence | None
    merges: np.ndarray  # (most - fewest, 2) a spanning forest of `pairs`
    heights: np.ndarray
    totals: np.ndarray  # (most, 4) each leaf's sums of red, green, blue and area
    typical: np.ndarray  # (most, 3) a colour that occurs in each leaf
    is_transposed: bool = False  # whether `runs` go down the image's columns

    @classmethod
    def over(cls, leaves: Leaves, rgb: np.ndarray) -> Hierarchy:
        runs, owners, count = leaves.runs, leaves.owners, leaves.total
        used = join(leaves.pairs, count)[2]
        middles = rgb.reshape(-1, 3).take((runs.starts + runs.stops) >> 1, axis=0)
        typical = totals_and_typical(middles, runs.lengths, owners, count)[1]
        totals = run_totals(runs, owners, count, rgb)
        pairs, heights = leaves.pairs, leaves.heights
        tree = pairs[used], heights[used]
        return cls(runs, owners, pairs, heights, leaves.evidence, *tree, totals, typical)

    @property
    def shape(self) -> tuple[int, int]:
        height, width = self.runs.shape
        return (width, height) if self.is_transposed else (height, width)

    @property
    def most(self) -> int:
        """The number of leaves."""
        return len(self.totals)

    @property
    def fewest(self) -> int:
        """The number of islands that the pixels which count fall into."""
        return self.most - len(self.merges)

    def count_at(self, detail: float) -> int:
        """How many regions there are at a `detail` from 0 to 1. Heights are log odds."""
        odds = (1 - detail) / detail if detail else math.inf
        height = math.log(odds) if odds else -math.inf
        return self.most - int(np.searchsorted(self.heights, height, "right"))

    def groups(self, count: int) -> np.ndarray:
        """(most,) each leaf's region, from 0 and in no order, when there are `count` regions."""
        return join(self.merges[: self.most - count], self.most)[0]

    def cut(self, count: int) -> Cut:
        """The level with `count` regions, from `fewest` to `most`, numbered by falling area."""
        groups = self.groups(count)
        totals = np.column_stack([np.bincount(groups, sums, count) for sums in self.totals.T])
        palette = totals_and_typical(self.typical, self.totals[:, 3], groups, count)[1]
        order = np.argsort(-totals[:, 3], kind="stable")
        labels = np.empty(count, label_dtype(count))
        labels[order] = np.arange(1, count + 1)
        table = np.zeros(self.most + 1, labels.dtype)
        table[1:] = labels[groups]
        areas = totals[order, 3].astype(np.int64)
        return Cut(table, areas, mean_colors(totals, palette)[order], palette[order])

    def paint(self, table: np.ndarray) -> np.ndarray:
        """(H, W) labels of a cut's `table`."""
        labels = paint(self.runs, self.owners, table[1:])
        return np.ascontiguousarray(labels.T) if self.is_transposed else labels

    def leaves_at(self, x: np.ndarray, y: np.ndarray) -> np.ndarray:
        """The leaf from 0 at each pixel; -1 where it is left out, or beyond the image."""
        starts, stops, (_, width) = self.runs
        along, across = (y, x) if self.is_transposed else (x, y)
        positions = across * width + along
        runs = np.searchsorted(starts, positions, "right") - 1
        counted = (runs == np.searchsorted(stops, positions, "right")) & (along // width == 0)
        leaves = np.full(x.shape, -1)
        leaves[counted] = self.owners[runs[counted]]
        return leaves

    def leaf_image(self) -> np.ndarray:
        """(H, W) leaves from 1, with 0 where pixels are left out."""
        return self.paint(np.arange(self.most + 1, dtype=label_dtype(self.most)))
