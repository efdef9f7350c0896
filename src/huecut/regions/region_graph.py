"""Regions and their borders as rows of sums, so that merging is addition."""

from typing import NamedTuple

import numpy as np

from huecut.regions import cues as plane
from huecut.regions.cues import TEXTURE_BINS, Cues
from huecut.regions.graphs import add_rows, distinct_pairs
from huecut.regions.runs import Runs, encode
from huecut.regions.words import WORDS, color_words, spread_counts
from huecut.runtime.jit import fast_kernel, kernel

# Columns of `regions`: area, length along the frame, x, y, then the sums that `_sum_runs` lists.
# Histograms follow: words, words spread by colour, words spread by company, and two of texture.
HISTOGRAMS = np.cumsum([16, WORDS, WORDS, WORDS, TEXTURE_BINS, TEXTURE_BINS])
# Columns of `borders`: the first SIGNED are measured from the lower region to the higher (the
# normal, and Lab's fine and wide steps); then come the length, and cues summed along it.
SIGNED = 8


class RegionGraph(NamedTuple):
    """Areas are shares of the image's, and lengths are in units of its root."""

    regions: np.ndarray  # (n, HISTOGRAMS[-1]) float32
    pairs: np.ndarray  # (m, 2) int32 regions that touch, the lower first
    borders: np.ndarray  # (m, k) float32

    @property
    def lengths(self) -> np.ndarray:
        return self.borders[:, SIGNED]

    def with_cues(self, cues: list[np.ndarray]) -> "RegionGraph":
        """This graph with more cues, each given as its mean along every border."""
        sums = np.column_stack(cues) * self.lengths[:, None]
        return self._replace(borders=np.hstack([self.borders, sums], dtype=np.float32))

    def contracted(self, groups: np.ndarray, count: int) -> "RegionGraph":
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
                sums[row, column] += borders[i, column] * (sign if column < SIGNED else 1)


@fast_kernel
def _sum_runs(
    starts: np.ndarray,
    stops: np.ndarray,
    owners: np.ndarray,
    planes: np.ndarray,
    wide_edge: np.ndarray,
    words: np.ndarray,
    textures: np.ndarray,
    bounds: np.ndarray,
    sums: np.ndarray,
) -> None:
    """`planes` are L, a, b, then three to skip, then the six sizes of change."""
    _, height, width = planes.shape
    unit = np.float32(np.sqrt(height * width))
    for run in range(len(starts)):
        y = starts[run] // width
        left, right, row = starts[run] - y * width, stops[run] - y * width, sums[owners[run]]
        area = right - left
        row[0] += area
        row[1] += unit * (area * ((y == 0) + (y == height - 1)) + (left == 0) + (right == width))
        row[2] += area * (left + right - width) / (2 * unit)
        row[3] += area * (y + 0.5 - height / 2) / unit
        for x in range(np.uint64(left), np.uint64(right)):
            light, a, b = planes[0, y, x], planes[1, y, x], planes[2, y, x]
            row[4] += light
            row[5] += a
            row[6] += b
            row[7] += light * light
            row[8] += a * a + b * b
            for k in range(6):
                row[9 + k] += planes[6 + k, y, x]
            row[15] += wide_edge[y >> 1, x >> np.uint64(1)]
            row[np.uint64(bounds[0] + words[y >> 1, x >> np.uint64(1)])] += 1
            row[np.uint64(bounds[3] + textures[0, y, x])] += 1
            row[np.uint64(bounds[4] + textures[1, y, x])] += 1


def _region_sums(runs: Runs, owners: np.ndarray, count: int, cues: Cues) -> np.ndarray:
    words, centers = color_words(cues.half_lab)
    sums = np.zeros((count, HISTOGRAMS[-1]), np.float32)
    sources = cues.fine, cues.coarse[plane.WIDE_EDGE], words, cues.textures
    _sum_runs(runs.starts, runs.stops, owners, *sources, HISTOGRAMS, sums)
    first, second, _, fourth = HISTOGRAMS[:4]
    sums[:, second:fourth] = spread_counts(sums[:, first:second], centers)
    sums /= np.float32(cues.relief.size)
    return sums


@fast_kernel
def _sum_borders(
    places: np.ndarray,
    down: int,
    signs: np.ndarray,
    rows: np.ndarray,
    fine: np.ndarray,
    coarse: np.ndarray,
    sums: np.ndarray,
) -> None:
    """Add the cues between each pixel of `places` and the next to its right, or `down` from it."""
    width = np.uint32(fine.shape[2])
    for i in range(len(places)):
        y, x = divmod(np.uint32(places[i]), width)
        v, u = np.uint32(y + down), np.uint32(x + 1 - down)
        j, k, sign, row = np.uint32(y >> 1), np.uint32(x >> 1), signs[i], sums[rows[i]]
        row[down] += sign
        for channel in range(3):
            row[2 + channel] += sign * (fine[3 + channel, v, u] - fine[3 + channel, y, x])
            row[5 + channel] += sign * coarse[6 + 3 * down + channel, j, k]
        size = max(fine[6, y, x], fine[6, v, u])
        edge, tint = max(fine[10, y, x], fine[10, v, u]), max(fine[11, y, x], fine[11, v, u])
        # Edges nearby that run the same way, as stripes do.
        parallel = (fine[7, y, x] * coarse[4, j, k] + fine[8, y, x] * coarse[5, j, k]) / (
            fine[6, y, x] + np.float32(0.05)
        )
        row[8] += 1
        row[9] += down
        row[10] += size
        row[11] += max(fine[9, y, x], fine[9, v, u])
        row[12] += edge
        row[13] += tint
        row[14] += coarse[0, j, k]
        row[15] += coarse[1, j, k]
        row[16] += coarse[2, j, k]
        row[17] += edge / (coarse[2, j, k] + np.float32(0.5))
        row[18] += tint / (coarse[3, j, k] + np.float32(0.3))
        row[19] += edge / (max(coarse[2, j, k] + parallel, np.float32(0)) + np.float32(0.5))
        row[20] += np.float32(1) / (edge + tint + tint + np.float32(0.3))


def measure_regions(labels: np.ndarray, count: int, cues: Cues, scale: float) -> RegionGraph:
    """The graph of labels 1..count, which become regions 0..count - 1."""
    flat, width = labels.ravel(), labels.shape[1]
    across, down = flat[:-1] != flat[1:], flat[:-width] != flat[width:]
    across[width - 1 :: width] = False
    if not flat.all():
        across &= (flat[:-1] > 0) & (flat[1:] > 0)
        down &= (flat[:-width] > 0) & (flat[width:] > 0)
    places = np.flatnonzero(across), np.flatnonzero(down)
    ends = np.empty((len(places[0]) + len(places[1]), 2), np.int32)
    ends[:, 0] = flat[np.concatenate(places)] - 1
    ends[:, 1] = flat[np.concatenate([places[0] + 1, places[1] + width])] - 1
    pairs, rows = distinct_pairs(ends)
    signs = np.sign(ends[:, 1] - ends[:, 0]).astype(np.float32)
    borders = np.zeros((len(pairs), 21), np.float32)
    for axis, part in enumerate((np.s_[: len(places[0])], np.s_[len(places[0]) :])):
        _sum_borders(places[axis], axis, signs[part], rows[part], cues.fine, cues.coarse, borders)
    borders[:, 2:5] *= scale
    borders /= np.float32(labels.size**0.5)
    runs, values = encode(labels)
    return RegionGraph(_region_sums(runs, values - 1, count, cues), pairs, borders)
