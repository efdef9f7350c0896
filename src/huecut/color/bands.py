"""Counts for rasters that are not three bands, whose values are too many to list."""

from dataclasses import dataclass
from functools import cached_property

import numpy as np

from huecut.raster import Raster, Window

_SAMPLE_SIZE = 1 << 17
_STRIP_PIXELS = 1 << 20
_GOLDEN = np.uint64(0x9E3779B97F4A7C15)  # Its multiples spread evenly, and no two are equal.


@dataclass(frozen=True, eq=False)
class BandSample:
    """The pixels whose positions rank first: the same ones, however the image is cut up."""

    ranks: np.ndarray  # (k,) uint64
    values: np.ndarray  # (k, bands) uint8
    total: int  # the pixels that the sample stands for

    def __len__(self) -> int:
        return len(self.ranks)

    def __add__(self, other: BandSample) -> BandSample:
        ranks = np.concatenate([self.ranks, other.ranks])
        values = np.concatenate([self.values, other.values])
        order = np.argsort(ranks, kind="stable")
        if len(order) > _SAMPLE_SIZE:  # Images share ranks. Their values decide, not their order.
            tied = np.flatnonzero(ranks[order] == ranks[order[_SAMPLE_SIZE]])
            order[tied] = order[tied][np.lexsort(values[order[tied]].T)]
        kept = order[:_SAMPLE_SIZE]
        return BandSample(ranks[kept], values[kept], self.total + other.total)

    @cached_property
    def _distinct(self) -> tuple[np.ndarray, np.ndarray]:
        ordered = self.values[np.lexsort(self.values.T)]
        is_new = np.ones(len(ordered), np.bool_)
        is_new[1:] = (ordered[1:] != ordered[:-1]).any(axis=1)
        firsts = np.flatnonzero(is_new)
        ends = np.append(firsts, len(ordered)) * (self.total / max(1, len(ordered)))
        return ordered[firsts], np.diff(np.rint(ends).astype(np.int64))

    @property
    def colors(self) -> np.ndarray:
        """(m, bands) uint8, distinct."""
        return self._distinct[0]

    @property
    def weights(self) -> np.ndarray:
        """(m,) int64, adding up to `total`."""
        return self._distinct[1]


def sample_bands(raster: Raster, window: Window, image_width: int) -> BandSample:
    sample = BandSample(np.empty(0, np.uint64), np.empty((0, raster.bands), np.uint8), 0)
    columns = np.arange(window.left, window.left + window.width, dtype=np.uint64)
    step = max(1, _STRIP_PIXELS // window.width)
    for top in range(0, window.height, step):
        strip = raster.pixels[top : top + step]
        rows = np.arange(window.top + top, window.top + top + len(strip), dtype=np.uint64)
        ranks = (rows[:, None] * np.uint64(image_width) + columns) * _GOLDEN
        wanted = np.ones(ranks.shape, bool) if raster.valid is None else raster.valid[top:][:step]
        total = int(np.count_nonzero(wanted))
        if len(sample) == _SAMPLE_SIZE:
            wanted = wanted & (ranks < sample.ranks[-1])
        sample += BandSample(ranks[wanted], strip[wanted], total)
    return sample
