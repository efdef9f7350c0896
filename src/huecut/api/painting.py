"""From the labels of colours to the labels of pixels, with the sums that their table needs."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from huecut.color.counts import ColorCounts, look_up
from huecut.color.typical import color_totals
from huecut.labelling import label_dtype
from huecut.raster import Raster, shown_as_rgb
from huecut.runtime.threads import parallel_map

_PIECE = 1 << 15


@dataclass(frozen=True, eq=False)
class Tally:
    """What labelling a block found. Blocks' tallies add up."""

    counts: Any  # Counts
    totals: np.ndarray  # (n + 1, 4) `color_totals` of labels 0..n
    labels: np.ndarray | None = None  # of `counts`' colours, where they are still known

    def __add__(self, other: Tally) -> Tally:
        return Tally(self.counts + other.counts, self.totals + other.totals)


def in_pieces(function: Callable[[np.ndarray], np.ndarray], colors: np.ndarray) -> np.ndarray:
    """`function` of (m, bands) colours, a cache-sized piece at a time on every thread."""
    pieces = np.array_split(colors, max(1, len(colors) // _PIECE))
    return np.concatenate(parallel_map(function, pieces))


def paint(
    raster: Raster,
    counts: Any,
    labels_of_counts: np.ndarray,
    n: int,
    labels_of: Callable[[np.ndarray], np.ndarray],
) -> tuple[np.ndarray, Tally]:
    """Label sRGB pixels through a table of their colours, and other bands one by one."""
    if isinstance(counts, ColorCounts):
        table = labels_of_counts.astype(label_dtype(n), copy=False)
        totals = color_totals(counts.colors, counts.weights, table, n + 1)
        return look_up(raster.pixels, raster.valid, counts, table), Tally(counts, totals, table)
    labels = labels_of(raster.pixels.reshape(-1, raster.bands)).reshape(raster.shape)
    if raster.valid is not None:
        labels *= raster.valid
    return labels, Tally(counts, pixel_totals(raster, labels, n), labels_of_counts)


def pixel_totals(raster: Raster, labels: np.ndarray, n: int) -> np.ndarray:
    return color_totals(shown_as_rgb(raster.pixels).reshape(-1, 3), None, labels.ravel(), n + 1)
