"""All that finding classes needs to know of pixels. It adds over blocks and pools over images."""

from collections.abc import Iterable
from dataclasses import dataclass, replace
from functools import reduce
from operator import add
from typing import Any

from huecut.api.settings import Settings
from huecut.color.bands import BandSample, sample_bands
from huecut.color.counts import ColorCounts, count_colors
from huecut.color.probes import Probes, pool_probes, take_probes
from huecut.errors import HuecutError
from huecut.raster import Provenance, Raster, Window

Counts = ColorCounts | BandSample
_PROBE_BACKLOG = 16  # images whose probes wait before they are thinned together


@dataclass(frozen=True, eq=False)
class Census:
    counts: Any  # Counts; two of one kind add up
    probes: Probes | None  # only `auto` looks at neighbours
    provenance: Provenance
    smallest_image: int  # counted pixels, by which `auto` judges what is too small to matter
    images: int = 1

    def __add__(self, other: Census) -> Census:
        """Join two blocks of one image."""
        probes = self.probes and other.probes and self.probes + other.probes
        pixels = self.smallest_image + other.smallest_image
        return Census(self.counts + other.counts, probes, self.provenance, pixels)

    @property
    def bands(self) -> int:
        return 3 if isinstance(self.counts, ColorCounts) else self.counts.values.shape[1]


def count_block(
    raster: Raster, window: Window | None = None, image_shape: tuple[int, int] | None = None
) -> Counts:
    if raster.bands == 3:
        return count_colors(raster.pixels, raster.valid)
    width = (image_shape or raster.shape)[1]
    return sample_bands(raster, window or Window(0, 0, *raster.shape), width)


def take_census(
    raster: Raster,
    settings: Settings,
    window: Window | None = None,
    image_shape: tuple[int, int] | None = None,
) -> Census:
    """The census of a whole image, or of the block at `window` in an image of `image_shape`."""
    settings.space_for(raster.bands)
    counts, probes = count_block(raster, window, image_shape), None
    if settings.method == "auto":
        window = window or Window(0, 0, *raster.shape)
        probes = take_probes(raster, window, image_shape or raster.shape)
    return Census(counts, probes, raster.provenance, int(counts.weights.sum()))


def pool(censuses: Iterable[Census]) -> Census:
    """One census of many images, in memory that does not grow with their number."""
    pooled: Census | None = None
    counts: list[Any] = []
    probes: list[Probes] = []
    for images, census in enumerate(censuses, 1):
        pooled = pooled or census
        if census.bands != pooled.bands:
            raise HuecutError(
                f"images of {pooled.bands} and of {census.bands} bands cannot share classes"
            )
        sizes = [size for size in (pooled.smallest_image, census.smallest_image) if size]
        pooled = replace(pooled, smallest_image=min(sizes, default=0), images=images)
        counts.append(census.counts)
        # Join counts of like size, so that a long list is not rewritten for every image.
        while len(counts) > 1 and len(counts[-2]) <= 2 * len(counts[-1]):
            counts[-2:] = [counts[-2] + counts[-1]]
        probes += [census.probes] if census.probes else []
        if len(probes) > _PROBE_BACKLOG:
            probes = [pool_probes(probes)]
    if pooled is None:
        raise HuecutError("there are no images to fit classes on")
    sample = pool_probes(probes) if len(probes) > 1 else next(iter(probes), None)
    return replace(pooled, counts=reduce(add, counts), probes=sample)
