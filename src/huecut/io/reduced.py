"""Images made smaller by a whole factor, without holding a large one in memory."""

import copy
import math
from dataclasses import dataclass, replace
from functools import partial

import numpy as np

from huecut.io.blocks import Sweep, Work
from huecut.io.samples import map_strips
from huecut.io.scene import Scene
from huecut.io.source import turned_shape
from huecut.raster import Raster, Window
from huecut.runtime.jit import frozen, kernel

_ALL_COUNT = frozen(np.empty((0, 0), np.bool_))


def reduction_for(shape: tuple[int, int], max_pixels: int) -> int:
    """The least factor that leaves at most `max_pixels`."""
    factor = max(1, math.isqrt(shape[0] * shape[1] // max_pixels))
    while math.prod(reduced_shape(shape, factor)) > max_pixels:
        factor += 1
    return factor


def reduced_shape(shape: tuple[int, int], factor: int) -> tuple[int, int]:
    return -(-shape[0] // factor), -(-shape[1] // factor)


def shrink(scene: Scene, factor: int) -> Raster:
    """Each pixel is the mean of those that count in its square, and counts if any does.

    The factor may be raised a little, to suit a level of the file's own pyramid.
    """
    level, step = _best_level(scene, factor)
    rest = -(-factor // step)
    shape = reduced_shape(level.shape, rest)
    sums = np.zeros((*shape, scene.bands + 1), np.min_scalar_type(256 * rest * rest))
    with Sweep(level, partial(_Summing, rest)) as sweep:
        for top, left, part in sweep:
            sums[top : top + part.shape[0], left : left + part.shape[1]] += part.astype(sums.dtype)
        provenance = sweep.provenance()
    # A pyramid's levels may round their size down, or up.
    rows, columns = reduced_shape(scene.shape, step * rest)
    if shape != (rows, columns):
        missing = (0, max(0, rows - shape[0])), (0, max(0, columns - shape[1])), (0, 0)
        sums = np.pad(sums, missing, "edge")[:rows, :columns]
    counts, pixels = sums[..., -1], np.empty((rows, columns, scene.bands), np.uint8)

    def divide(strip: slice) -> None:
        divisor = np.maximum(counts[strip], 1)
        for band in range(scene.bands):
            pixels[strip, :, band] = (sums[strip, :, band] + divisor // 2) // divisor

    map_strips(divide, sums.shape)
    note = f"read at 1/{step * rest} of its resolution: {columns:,} x {rows:,} pixels"
    provenance = replace(
        provenance, reduction=step * rest, full_shape=scene.shape, notes=(*provenance.notes, note)
    )
    return Raster(frozen(pixels), None if counts.all() else frozen(counts > 0), provenance)


def _best_level(scene: Scene, factor: int) -> tuple[Scene, int]:
    """The coarsest level that is fine enough, and its own factor."""
    best, best_step, full = scene, 1, scene.source.header
    # A level has blended the pixels that a mask or `ignore` leaves out, and hides extreme values.
    if scene.mask or scene.options.ignore or scene.value_range is None:
        return best, best_step
    for source in scene.source.overviews():
        header = source.header
        step = round(full.shape[1] / header.shape[1])
        sides = zip(full.shape, header.shape, strict=True)
        fits = all(abs(whole / step - side) <= 1 for whole, side in sides)
        is_alike = (header.bands, header.model) == (full.bands, full.model)
        if fits and is_alike and best_step < step <= factor and -factor % step <= factor / 4:
            best, best_step = copy.copy(scene), step
            best.source, best.shape = source, turned_shape(header.shape, scene.orientation)
    return best, best_step


@dataclass
class _Summing(Work):
    factor: int

    def take(self, raster: Raster, window: Window) -> tuple[int, int, np.ndarray]:
        """The sums of the squares that the block touches, and where the first of those lies."""
        rows = np.arange(window.top, window.top + window.height) // self.factor
        columns = np.arange(window.left, window.left + window.width) // self.factor
        top, left = int(rows[0]), int(columns[0])
        sums = np.zeros((rows[-1] - top + 1, columns[-1] - left + 1, raster.bands + 1), np.int64)
        valid = _ALL_COUNT if raster.valid is None else raster.valid
        _add_up(raster.pixels, valid, rows - top, columns - left, sums)
        return top, left, sums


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
