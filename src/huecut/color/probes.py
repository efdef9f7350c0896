"""A sample of small crosses of pixels: which colours lie beside which.

Counts alone cannot tell a small grey spot from the blend along a black-white edge, nor two
materials from one that is grainy.
"""

import math
from dataclasses import dataclass

import numpy as np

from huecut.raster import Raster, Window
from huecut.runtime.jit import frozen, kernel

_MOST_PROBES = 8192
# The far pixel lies past a material's grain, yet near enough to fall within one cell on a slide.
_FAR_SHARE = 0.02  # of the image's side
_FAR_LIMITS = (3, 24)  # pixels
# A pool keeps this many probes for each coarse colour, so rare colours keep all of theirs.
_POOLED_PER_COLOR = 48
_CELLS = 4096
_STEADY_STEP = 20  # levels
_DOUBT = 2.0  # A colour starts with so many probes against it: one lucky probe proves little.
_ALL_COUNT = frozen(np.empty((0, 0), np.bool_))


@dataclass(frozen=True, eq=False)
class Probes:
    """Row 0 is each probe's centre; then come near left, right, up, down; then one far pixel."""

    colors: np.ndarray  # (6, p, bands) uint8, 0 where not seen
    seen: np.ndarray  # (6, p) bool

    def __add__(self, other: "Probes") -> "Probes":
        """Join what two blocks of one image saw."""
        return Probes(self.colors | other.colors, self.seen | other.seen)

    def steadiness(self, colors: np.ndarray) -> np.ndarray:
        """For each of (m, bands) colours, how often such pixels lie in an area, not on an edge."""
        steady, probed = np.zeros(_CELLS), np.full(_CELLS, _DOUBT)
        centres = _coarse_cells(self.colors[0])
        _count_steady(frozen(self.colors), frozen(self.seen), centres, steady, probed)
        return (steady / probed).take(_coarse_cells(colors))


def take_probes(raster: Raster, window: Window, image_shape: tuple[int, int]) -> Probes:
    """The part of the image's probes that falls in `window`."""
    height, width = image_shape
    count = min(_MOST_PROBES, height * width)
    probes = Probes(np.zeros((6, count, raster.bands), np.uint8), np.zeros((6, count), np.bool_))
    far = sorted((*_FAR_LIMITS, round(_FAR_SHARE * math.sqrt(height * width))))[1]
    valid = _ALL_COUNT if raster.valid is None else frozen(raster.valid)
    pixels = frozen(raster.pixels)
    _probe(pixels, valid, window.top, window.left, height, width, far, probes.colors, probes.seen)
    return probes


def pool_probes(images: list[Probes]) -> Probes:
    """Probes of several images as one sample of bounded size."""
    colors = np.concatenate([probes.colors for probes in images], axis=1)
    seen = np.concatenate([probes.seen for probes in images], axis=1)
    order = np.random.default_rng(0).permutation(np.flatnonzero(seen[0]))
    cells = _coarse_cells(colors[0, order])
    by_cell = np.argsort(cells, kind="stable")
    cells = cells[by_cell]
    place = np.arange(len(cells)) - np.searchsorted(cells, cells)
    kept = order[by_cell[place < _POOLED_PER_COLOR]]
    return Probes(colors[:, kept], seen[:, kept])


def _coarse_cells(colors: np.ndarray) -> np.ndarray:
    cells = np.zeros(len(colors), np.uint16)
    for band in colors.T[:3]:
        cells <<= 4
        cells |= band >> 4
    return cells


@kernel
def _count_steady(
    colors: np.ndarray, seen: np.ndarray, cells: np.ndarray, steady: np.ndarray, probed: np.ndarray
) -> None:
    for probe in range(len(cells)):
        alike = 0
        for arm in range(1, 5):
            step = 0
            for band in range(colors.shape[2]):
                step = max(step, abs(np.int64(colors[arm, probe, band]) - colors[0, probe, band]))
            alike |= ((step <= _STEADY_STEP) | (not seen[arm, probe])) << arm
        probed[cells[probe]] += seen[0, probe]
        steady[cells[probe]] += seen[0, probe] & (alike & 0b00110 > 0) & (alike & 0b11000 > 0)


@kernel
def _probe(
    pixels: np.ndarray,
    valid: np.ndarray,
    top: int,
    left: int,
    height: int,
    width: int,
    far: int,
    colors: np.ndarray,
    seen: np.ndarray,
) -> None:
    count = seen.shape[1]
    for probe in range(count):
        # A golden-ratio lattice covers the image evenly and never locks on to a pattern.
        y = probe * height // count - top
        x = ((probe * 0x9E3779B9 & 0xFFFFFFFF) * width >> 32) - left
        sign = 1 - (probe & 2)
        far_y, far_x = (probe & 1) * sign * far, (1 - (probe & 1)) * sign * far
        near = 1 + (probe >> 2) % max(2, far // 3)  # Just past an edge, which may be sharp or soft.
        rows = (y, y, y, y - near, y + near, y + far_y)
        columns = (x, x - near, x + near, x, x, x + far_x)
        for arm in range(6):
            row, column = rows[arm], columns[arm]
            inside = 0 <= row < pixels.shape[0] and 0 <= column < pixels.shape[1]
            if inside and (len(valid) == 0 or valid[row, column]):
                seen[arm, probe] = True
                for band in range(pixels.shape[2]):
                    colors[arm, probe, band] = pixels[row, column, band]
