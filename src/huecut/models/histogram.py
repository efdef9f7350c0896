"""All that finding classes needs to know of pixels. It adds over tiles and pools over images."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import cached_property, reduce
from operator import add, attrgetter
from typing import Any
from zlib import crc32

import numpy as np

from huecut.clustering.methods import METHODS
from huecut.color.bands import sample_bands
from huecut.color.counts import ColorCounts, count_colors
from huecut.color.neighbors import NeighborSamples, sample_neighbors
from huecut.color.running import RunningCounts
from huecut.errors import HuecutError
from huecut.models.drift import typical_colors
from huecut.raster import Provenance
from huecut.stage import Stage, Tile, plus

# So many images of a study keep their probes and typical colours. They are chosen by content, and
# so are the same in any order.
_KEPT_IMAGES = 64


@dataclass(frozen=True, eq=False)
class Histogram:
    counts: Any  # ColorCounts or BandSample; two of one kind add up
    neighbors: tuple[NeighborSamples, ...]  # one for each image, if the method looks at them
    provenance: Provenance
    smallest_image: int  # counted pixels, by which `auto` judges what is too small to matter
    images: int = 1
    typical: tuple[np.ndarray, ...] = ()  # in a pool, the `typical_colors` of some of the images

    def __add__(self, other: Histogram) -> Histogram:
        """Join two tiles of one image."""
        probes = tuple(map(add, self.neighbors, other.neighbors, strict=True))
        pixels = self.smallest_image + other.smallest_image
        return Histogram(self.counts + other.counts, probes, self.provenance, pixels)

    @property
    def needed_neighbors(self) -> tuple[NeighborSamples, ...]:
        """The same whether an image came whole or in tiles. A pool holds no others."""
        if self.images > 1:
            return self.neighbors
        colors = len(self.counts.colors)
        return tuple(seen.needed(colors, self.smallest_image) for seen in self.neighbors)

    @property
    def bands(self) -> int:
        return 3 if isinstance(self.counts, ColorCounts) else self.counts.values.shape[1]


def count_tile(tile: Tile) -> Any:
    raster = tile.core
    if raster.bands == 3:
        return count_colors(raster.pixels, raster.valid)
    return sample_bands(raster, tile.window, tile.image_shape[1])


class CountColors(Stage):
    """Totals the tiles' `ColorCounts`, or for other than three bands their `BandSample`."""

    @cached_property
    def running(self) -> RunningCounts:
        return RunningCounts()

    def visit(self, tile: Tile) -> Any:
        if tile.is_streamed and (raster := tile.core).bands == 3:
            self.running.count(raster.pixels, raster.valid)
        else:
            self.statistics = plus(self.statistics, count_tile(tile))

    def total(self) -> Any:
        return plus(self.statistics, self.running.total() if "running" in vars(self) else None)


class TakeHistogram(CountColors):
    _neighbors: NeighborSamples | None = None

    def __init__(self, method: str) -> None:
        self._wants_neighbors = METHODS[method].sees_neighbors

    def visit(self, tile: Tile) -> None:
        super().visit(tile)
        if self._wants_neighbors:
            raster = tile.core
            is_whole = raster.shape == tile.image_shape and raster.valid is None
            colors = len(self.statistics.colors) if is_whole and self.statistics else 0
            seen = sample_neighbors(raster, tile.window, tile.image_shape, colors)
            self._neighbors = plus(self._neighbors, seen)

    def total(self) -> Histogram:
        counts = super().total()
        probes = (self._neighbors,) if self._neighbors else ()
        return Histogram(counts, probes, Provenance(), int(counts.weights.sum()))


def pool(histograms: Iterable[Histogram]) -> Histogram:
    """One histogram of many images, the same in any order, in memory that does not grow."""
    pooled: Histogram | None = None
    typical: list[np.ndarray] = []
    counts: list[Any] = []
    probes: list[NeighborSamples] = []
    for images, histogram in enumerate(histograms, 1):
        pooled = pooled or histogram
        if histogram.bands != pooled.bands:
            raise HuecutError(
                f"images of {pooled.bands} and of {histogram.bands} bands cannot share classes"
            )
        if len(histogram.counts):
            typical.append(typical_colors(histogram.counts.colors, histogram.counts.weights))
            typical = sorted(typical, key=crc32)[:_KEPT_IMAGES]
        sizes = [size for size in (pooled.smallest_image, histogram.smallest_image) if size]
        pooled = replace(pooled, smallest_image=min(sizes, default=0), images=images)
        counts.append(histogram.counts)
        # Join counts of like size, so that a long list is not rewritten for every image.
        while len(counts) > 1 and len(counts[-2]) <= 2 * len(counts[-1]):
            counts[-2:] = [counts[-2] + counts[-1]]
        probes += [image for image in histogram.needed_neighbors if image.seen[0].any()]
        probes = sorted(probes, key=attrgetter("digest"))[:_KEPT_IMAGES]
    if pooled is None:
        raise HuecutError("there are no images to fit classes on")
    neighbors = tuple(probes) or pooled.neighbors
    return replace(pooled, counts=reduce(add, counts), neighbors=neighbors, typical=tuple(typical))
