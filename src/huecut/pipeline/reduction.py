"""Images made smaller by a whole factor, without holding a large one in memory."""

import copy
import math
from dataclasses import dataclass, replace
from typing import Any

import numpy as np

from huecut.io.read.images import read_image
from huecut.io.read.options import STREAM_PIXELS, ReadOptions
from huecut.io.read.reader import Reader
from huecut.io.read.samples import map_strips
from huecut.io.read.source import turned_shape
from huecut.pipeline.images import Streamed
from huecut.pipeline.sources import is_large
from huecut.raster import Raster, Window
from huecut.runtime.jit import frozen, kernel
from huecut.stage import Stage, Tile

_ALL_COUNT = frozen(np.empty((0, 0), np.bool_))


def reduction_for(shape: tuple[int, int], max_pixels: int) -> int:
    """The least factor that leaves at most `max_pixels`."""
    factor = max(1, math.isqrt(shape[0] * shape[1] // max_pixels))
    while math.prod(reduced_shape(shape, factor)) > max_pixels:
        factor += 1
    return factor


def reduced_shape(shape: tuple[int, int], factor: int) -> tuple[int, int]:
    return -(-shape[0] // factor), -(-shape[1] // factor)


def read_reduced(image: Any, reading: ReadOptions, mask: Any = None) -> Raster:
    """Whole, or if it is a raster to stream, shrunk by the factor `provenance.reduction`."""
    if not is_large(image, reading):
        return read_image(image, reading, mask)
    reader = Reader(image, reading, mask)
    factor = reduction_for(reader.shape, min(STREAM_PIXELS, reading.max_pixels or STREAM_PIXELS))
    return shrink(reader, factor) if factor > 1 else read_image(image, reading, mask)


def shrink(reader: Reader, factor: int) -> Raster:
    """Each pixel is the mean of those that count in its square, and counts if any does.

    The factor may be raised a little, to suit a level of the file's own pyramid.
    """
    level, step = _best_level(reader, factor)
    rest = -(-factor // step)
    shape = reduced_shape(level.shape, rest)
    sums = np.zeros((*shape, reader.bands + 1), np.min_scalar_type(256 * rest * rest))

    def add(results: Any) -> None:
        for _, (window, part) in results:
            sums[window.slices] += part.astype(sums.dtype)

    image = Streamed(level)
    image.map_tiles(_Summing(rest), add)
    provenance = image.provenance
    # A pyramid's levels may round their size down, or up.
    rows, columns = reduced_shape(reader.shape, step * rest)
    if shape != (rows, columns):
        missing = (0, max(0, rows - shape[0])), (0, max(0, columns - shape[1])), (0, 0)
        sums = np.pad(sums, missing, "edge")[:rows, :columns]
    counts, pixels = sums[..., -1], np.empty((rows, columns, reader.bands), np.uint8)

    def divide(strip: slice) -> None:
        divisor = np.maximum(counts[strip], 1)
        for band in range(reader.bands):
            pixels[strip, :, band] = (sums[strip, :, band] + divisor // 2) // divisor

    map_strips(divide, sums.shape)
    note = f"read at 1/{step * rest} of its resolution: {columns:,} x {rows:,} pixels"
    provenance = replace(
        provenance, reduction=step * rest, full_shape=reader.shape, notes=(*provenance.notes, note)
    )
    return Raster(frozen(pixels), None if counts.all() else frozen(counts > 0), provenance)


def _best_level(reader: Reader, factor: int) -> tuple[Reader, int]:
    """The coarsest level that is fine enough, and its own factor."""
    best, best_step, full = reader, 1, reader.source.header
    # A level has blended the pixels that a mask or `ignore` leaves out, and hides extreme values.
    is_open = reader.value_range is None and not reader.header.bits
    if reader.mask or reader.options.ignore or is_open:
        return best, best_step
    for source in reader.source.overviews():
        header = source.header
        step = round(full.shape[1] / header.shape[1])
        sides = zip(full.shape, header.shape, strict=True)
        fits = all(abs(whole / step - side) <= 1 for whole, side in sides)
        is_alike = (header.bands, header.model) == (full.bands, full.model)
        if fits and is_alike and best_step < step <= factor and -factor % step <= factor / 4:
            best, best_step = copy.copy(reader), step
            best.source, best.shape = source, turned_shape(header.shape, reader.orientation)
    return best, best_step


@dataclass
class _Summing(Stage):
    factor: int

    def visit(self, tile: Tile) -> tuple[Window, np.ndarray]:
        """The squares that the tile touches, and their sums."""
        raster, window = tile.core, tile.window
        rows = np.arange(window.top, window.top + window.height) // self.factor
        columns = np.arange(window.left, window.left + window.width) // self.factor
        top, left = int(rows[0]), int(columns[0])
        sums = np.zeros((rows[-1] - top + 1, columns[-1] - left + 1, raster.bands + 1), np.int64)
        valid = _ALL_COUNT if raster.valid is None else raster.valid
        _add_up(raster.pixels, valid, rows - top, columns - left, sums)
        return Window(top, left, *sums.shape[:2]), sums


@kernel
def _add_up(
    pixels: np.ndarray, valid: np.ndarray, rows: np.ndarray, columns: np.ndarray, sums: np.ndarray
) -> None:
    """Add each pixel's bands to its square's sums, and one to the last of them."""
    bands = pixels.shape[2]
    for y in range(len(rows)):
        line, totals = pixels[y], sums[rows[y]]
        for x in range(len(columns)):
            if len(valid) == 0 or valid[y, x]:
                column = np.uint64(columns[x])
                for band in range(bands):
                    totals[column, band] += line[x, band]
                totals[column, bands] += 1
