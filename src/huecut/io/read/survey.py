"""What reading sees of an image's values. It adds up over tiles, wherever they are cut."""

import math
from collections import Counter
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from huecut.io.read.samples import contiguous, map_strips
from huecut.raster import Range, Window

SLIGHTLY, FAR = 1 / 16, 1 / 4  # beyond a range, as shares of it

_LEAST_SAMPLE = 8192  # pixels, and less than twice as many
# Pixels are sampled where x + _SKEW * y is a multiple of a power of two. That spreads them evenly
# over rows and columns, and a larger power takes some of the same pixels.
_SKEW = 182667


class PixelSample(NamedTuple):
    places: np.ndarray  # (n,) x + _SKEW * y
    values: np.ndarray  # (n, bands) float64
    beside: np.ndarray  # the same, of a neighbour in the row; NaN where that does not count


@dataclass(frozen=True, eq=False)
class Extent:
    """Of the values that count. `tally` has pixels by why they were left out, and clipping."""

    low: float = math.inf
    high: float = -math.inf
    pixels: int = 0
    tally: Counter[str] = field(default_factory=Counter)
    sample: PixelSample | None = None  # only while the range is being chosen

    def join(self, other: Extent) -> Extent:
        pixels, sample = self.pixels + other.pixels, self.sample or other.sample
        if self.sample and other.sample:
            pooled = [np.concatenate(pair) for pair in zip(self.sample, other.sample, strict=True)]
            kept = pooled[0] % _stride(pixels) == 0
            sample = PixelSample(*(part[kept] for part in pooled))
        low, high = min(self.low, other.low), max(self.high, other.high)
        return Extent(low, high, pixels, self.tally + other.tally, sample)

    def __str__(self) -> str:
        return f"its values run from {self.low:g} to {self.high:g}"


def extremes(values: np.ndarray, valid: np.ndarray | None) -> Range:
    """The least and greatest of (h, w, bands) `values` where `valid`; infinite if any is NaN."""

    def of_strip(rows: slice) -> Range:
        counted = _counted(values, valid, rows)
        if not counted.size:
            return math.inf, -math.inf
        high = float(counted.max())
        return (-math.inf, math.inf) if math.isnan(high) else (float(counted.min()), high)

    lows, highs = zip(*map_strips(of_strip, values.shape), strict=True)
    return min(lows), max(highs)


def count_beyond(
    values: np.ndarray, valid: np.ndarray | None, ranges: tuple[Range, ...]
) -> Counter[str]:
    """Pixels "clipped" by their bands' ranges, and values "slightly" and "far" beyond them."""
    lows, highs = np.array(ranges, float).T
    widths = highs - lows
    floors, ceilings = lows - widths / 512, highs + widths / 512  # Half a level is only rounding.

    def of_strip(rows: slice) -> Counter[str]:
        counted = _counted(values, valid, rows)
        is_clipped = np.zeros(len(counted), np.bool_)
        for band, floor, ceiling in zip(counted.T, floors, ceilings, strict=True):
            is_clipped |= (band < floor) | (band > ceiling)
        clipped = counted[is_clipped]
        excess = np.maximum(lows - clipped, clipped - highs) / widths
        slightly, far = int((excess > SLIGHTLY).sum()), int((excess > FAR).sum())
        return Counter(clipped=len(clipped), slightly=slightly, far=far)

    return sum(map_strips(of_strip, values.shape), Counter())


def is_black_or_white(values: np.ndarray, value_range: Range) -> np.ndarray:
    """For each pixel of (..., bands) `values`."""
    first = values[..., 0]
    flags = (first == value_range[0]) | (first == value_range[1])
    for band in range(1, values.shape[-1]):
        flags &= values[..., band] == first
    return flags


def _counted(values: np.ndarray, valid: np.ndarray | None, rows: slice) -> np.ndarray:
    strip = contiguous(values[rows], values.dtype).reshape(-1, values.shape[2])
    if valid is None or valid[rows].all():
        return strip
    return strip.compress(valid[rows].ravel(), axis=0)


def sample_pixels(
    values: np.ndarray, valid: np.ndarray | None, pixels: int, window: Window
) -> PixelSample:
    """Of the `pixels` that count in the tile at `window`, whose left edge must be even."""
    stride, origin = _stride(pixels), window.left + _SKEW * window.top
    if valid is not None and 16 * pixels < valid.size:
        rows, columns = np.nonzero(valid)
        kept = (origin + columns + _SKEW * rows) % stride == 0
    else:
        if window.height <= window.width:
            rows, columns = _lattice(window.height, window.width, origin, _SKEW, stride)
        else:
            inverse = pow(_SKEW, -1, stride)
            columns, rows = _lattice(window.width, window.height, origin * inverse, inverse, stride)
        kept = np.ones(len(rows), np.bool_) if valid is None else valid[rows, columns]
    rows, columns = rows[kept], columns[kept]
    partners = np.minimum(columns ^ 1, window.width - 1)
    is_alone = partners == columns
    beside = _gathered(values, rows, partners)
    beside[is_alone if valid is None else is_alone | ~valid[rows, partners]] = np.nan
    return PixelSample(origin + columns + _SKEW * rows, _gathered(values, rows, columns), beside)


def _gathered(values: np.ndarray, rows: np.ndarray, columns: np.ndarray) -> np.ndarray:
    if not values.flags.c_contiguous:
        return values[rows, columns].astype(float)
    pixels = values.reshape(-1, values.shape[2])  # `take` is several times faster.
    return pixels.take(rows * values.shape[1] + columns, axis=0).astype(float)


def _stride(pixels: int) -> int:
    return 1 << max(0, (pixels // _LEAST_SAMPLE).bit_length() - 1)


def _lattice(
    lines: int, length: int, origin: int, skew: int, stride: int
) -> tuple[np.ndarray, np.ndarray]:
    """Each line and place along it at which origin + skew * line + place is a multiple."""
    starts = -(origin % stride + skew * np.arange(lines)) % stride
    places = starts[:, None] + np.arange(0, length, stride)
    is_inside = places < length
    return np.arange(lines).repeat(is_inside.sum(axis=1)), places[is_inside]
