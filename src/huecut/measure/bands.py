"""Each label's mean in each band, in the file's own units, and its mean optical density.

Sums are whole numbers, in fixed point where need be, so that those of tiles add up exactly.
"""

import math
from dataclasses import dataclass
from functools import lru_cache
from typing import Self

import numpy as np

from huecut.labelling import BandMeans
from huecut.measure.colors import color_totals
from huecut.raster import Provenance, Range, Raster, shown_as_rgb
from huecut.runtime.jit import frozen, kernel
from huecut.runtime.threads import parallel_map, spans
from huecut.stage import plus

_AREA, _DENSITY, _BANDS = 0, 1, 2  # the columns of sums; the bands' fill the rest
_DENSITY_UNIT = 2.0**-22
_FINE = 1 << 20  # A real number is summed as steps of white / _FINE, and _FINE-ths of a step.
_MOST_STEPS = 2.0**40
_DARKEST_FLOAT = 1 / 65535  # of white: black itself would have no finite density
_STRIP_SAMPLES = 1 << 16
_LEVELS = 0, 255


@dataclass(frozen=True, eq=False)
class BandSums:
    """Each has a row for each label, from 0."""

    levels: np.ndarray | None  # of a raster's 8-bit pixels
    values: np.ndarray | None  # of what its file holds, where that is something else

    @classmethod
    def of(cls, raster: Raster, labels: np.ndarray, count: int, with_levels: bool = True) -> Self:
        """For labels 1..count. `with_levels` is false where those follow from colour counts."""
        stored, value_range = raster.stored, raster.provenance.value_range
        return cls(
            _add_up(labels, count, raster.pixels, _LEVELS) if with_levels else None,
            None if stored is None else _add_up(labels, count, stored, value_range),
        )

    def __add__(self, other: BandSums) -> BandSums:
        return BandSums(plus(self.levels, other.levels), plus(self.values, other.values))

    def take(self, rows: np.ndarray) -> BandSums:
        return BandSums(*(None if s is None else s[rows] for s in (self.levels, self.values)))

    @property
    def color_totals(self) -> np.ndarray:
        """As `colors.color_totals` gives them."""
        assert self.levels is not None
        return np.column_stack([shown_as_rgb(self.levels[:, _BANDS:]), self.levels[:, _AREA]])

    def means(self, provenance: Provenance) -> BandMeans | None:
        """Of labels from 1. None where the raster did not hold the file's values."""
        assert self.levels is not None
        levels, count = self.levels[1:], len(provenance.bands)
        if provenance.reduction > 1 or (provenance.sample_type != "uint8" and self.values is None):
            return None
        values = levels[:, : _BANDS + count] if self.values is None else self.values[1:]
        areas = np.where(levels[:, _AREA] > 0, levels[:, _AREA], np.nan)
        sums = values[:, _BANDS:]
        if sums.shape[1] > count:
            sums = (sums[:, :count] + sums[:, count:] / _FINE) * _step(provenance.value_range)
        # Levels are light even where the file holds ink; only deep light is known more finely.
        is_deep = provenance.sample_type == "float" or provenance.value_range[1] > _LEVELS[1]
        is_deep |= provenance.working_range is not None
        shown = levels.shape[1] - _BANDS
        light, bands = (values, count) if is_deep and count in (1, shown) else (levels, shown)
        densities = light[:, _DENSITY] / bands * _DENSITY_UNIT / areas
        means = zip(provenance.bands, sums.T / areas, strict=True)
        return BandMeans(
            {band: mean for band, mean in sorted(dict(means).items()) if band}, densities
        )


def count_levels(
    colors: np.ndarray, weights: np.ndarray, labels: np.ndarray, count: int
) -> np.ndarray:
    """`BandSums.levels` of (m, 3) uint8 colours, with their weights and labels."""
    totals, densities = (
        color_totals(colors, weights, labels, count + 1),
        np.zeros(count + 1, np.int64),
    )
    table = _densities(256, _LEVELS)
    each = sum(table.take(band) for band in colors.T)
    np.add.at(densities, labels, each * weights.astype(np.int64))
    return np.column_stack([totals[:, 3], densities, totals[:, :3]])


def _step(value_range: Range) -> float:
    """A power of two, so that dividing by it loses nothing."""
    return 2.0 ** math.ceil(math.log2(max(map(abs, value_range)))) / _FINE


def _density(values: np.ndarray, value_range: Range, is_whole: bool) -> np.ndarray:
    black, white = value_range
    darkest = 1 / (white - black) if is_whole else _DARKEST_FLOAT
    return np.log10(np.maximum((values - black) / (white - black), darkest)) / -_DENSITY_UNIT


@lru_cache(8)
def _densities(size: int, value_range: Range) -> np.ndarray:
    """Of each whole number below `size`."""
    return np.rint(_density(np.arange(float(size)), value_range, True)).astype(np.int64)


def _add_up(labels: np.ndarray, count: int, samples: np.ndarray, value_range: Range) -> np.ndarray:
    height, width, bands = samples.shape
    is_tabled = samples.dtype in (np.uint8, np.uint16)
    rows = max(1, _STRIP_SAMPLES * (16 if is_tabled else 1) // (width * bands))

    def add_part(part: slice) -> np.ndarray:
        sums = np.zeros((count + 1, _BANDS + bands * (1 if is_tabled else 2)), np.int64)
        for top in range(part.start, part.stop, rows):
            strip = slice(top, min(top + rows, part.stop))
            owners, values = frozen(labels[strip]).ravel(), samples[strip]
            if is_tabled:
                table = _densities(256**samples.itemsize, value_range)
                _add_whole(owners, frozen(values).ravel(), table, sums)
                continue
            with np.errstate(all="ignore"):  # What is left out may be anything.
                single = values.astype(np.float32, copy=False)
                densities = _density(single, value_range, samples.dtype.kind != "f")
                steps = np.divide(values, _step(value_range), dtype=np.float64)
            _add_real(owners, steps.ravel(), densities.astype(np.float32, copy=False).ravel(), sums)
        return sums

    first, *others = parallel_map(add_part, spans(height, rows))
    return sum(others, first)


@kernel
def _add_whole(
    labels: np.ndarray, samples: np.ndarray, table: np.ndarray, sums: np.ndarray
) -> None:
    bands = sums.shape[1] - _BANDS
    for pixel in range(len(labels)):
        label = labels[pixel]
        if label and bands == 3:  # unrolled, as it is nearly every image
            red, green, blue = samples[3 * pixel], samples[3 * pixel + 1], samples[3 * pixel + 2]
            sums[label, _AREA] += 1
            sums[label, _DENSITY] += table[red] + table[green] + table[blue]
            sums[label, _BANDS] += red
            sums[label, _BANDS + 1] += green
            sums[label, _BANDS + 2] += blue
        elif label:
            sums[label, _AREA] += 1
            for band in range(bands):
                value = samples[np.uint64(pixel * bands + band)]
                sums[label, _DENSITY] += table[value]
                sums[label, _BANDS + band] += value


@kernel
def _add_real(
    labels: np.ndarray, steps: np.ndarray, densities: np.ndarray, sums: np.ndarray
) -> None:
    bands = (sums.shape[1] - _BANDS) // 2
    for pixel in range(len(labels)):
        label = labels[pixel]
        if label:
            density = np.int64(0)
            for band in range(bands):
                at = np.uint64(pixel * bands + band)
                fine = np.int64(np.rint(min(max(steps[at], -_MOST_STEPS), _MOST_STEPS) * _FINE))
                sums[label, _BANDS + band] += fine // _FINE
                sums[label, _BANDS + bands + band] += fine % _FINE
                density += np.int64(densities[at])
            sums[label, _AREA] += 1
            sums[label, _DENSITY] += density
