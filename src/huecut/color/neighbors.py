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
_ACROSS, _DOWN = (0, -1, 1, 0, 0, 0), (0, 0, 0, -1, 1, 0)
_ALL_COUNT = frozen(np.empty((0, 0), np.bool_))


@dataclass(frozen=True, eq=False)
class NeighborSamples:
    """Row 0 is each probe's centre; then come near left, right, up, down; then one far pixel."""

    colors: np.ndarray  # (6, p, bands) uint8, 0 where not seen
    seen: np.ndarray  # (6, p) bool

    def __add__(self, other: NeighborSamples) -> NeighborSamples:
        """Join what two blocks of one image saw."""
        return NeighborSamples(self.colors | other.colors, self.seen | other.seen)


def sample_neighbors(
    raster: Raster, window: Window, image_shape: tuple[int, int]
) -> NeighborSamples:
    """The part of the image's probes that falls in `window`."""
    height, width = image_shape
    count = min(_MOST_PROBES, height * width)
    probes = NeighborSamples(
        np.zeros((6, count, raster.bands), np.uint8), np.zeros((6, count), np.bool_)
    )
    far = sorted((*_FAR_LIMITS, round(_FAR_SHARE * math.sqrt(height * width))))[1]
    valid = _ALL_COUNT if raster.valid is None else frozen(raster.valid)
    pixels = frozen(raster.pixels)
    _probe(pixels, valid, window.top, window.left, height, width, far, probes.colors, probes.seen)
    return probes


def pool_neighbors(images: list[NeighborSamples]) -> NeighborSamples:
    """NeighborSamples of several images as one sample of bounded size."""
    colors = np.concatenate([probes.colors for probes in images], axis=1)
    seen = np.concatenate([probes.seen for probes in images], axis=1)
    order = np.random.default_rng(0).permutation(np.flatnonzero(seen[0]))
    coarse = colors[0, order, :3].astype(np.uint16) >> 4
    cells = coarse @ np.array([256, 16, 1], np.uint16)[: coarse.shape[1]]
    by_cell = np.argsort(cells, kind="stable")
    cells = cells[by_cell]
    place = np.arange(len(cells)) - np.searchsorted(cells, cells)
    kept = order[by_cell[place < _POOLED_PER_COLOR]]
    return NeighborSamples(colors[:, kept], seen[:, kept])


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
    count, (rows, columns, bands) = seen.shape[1], pixels.shape
    reaches, row_step = max(2, far // 3), height / count
    samples, found = pixels.reshape(-1), colors.reshape(-1)
    near = 0
    for probe in range(count):
        # A golden-ratio lattice covers the image evenly and never locks on to a pattern.
        y = np.int64(probe * row_step) - top
        x = ((probe * 0x9E3779B9 & 0xFFFFFFFF) * width >> 32) - left
        if probe & 3 == 0:  # Just past an edge, which may be sharp or soft.
            near = near + 1 if near < reaches else 1
        away = far if probe & 2 == 0 else -far
        for arm in range(6):
            row = y + _DOWN[arm] * near + (arm == 5) * (probe & 1) * away
            column = x + _ACROSS[arm] * near + (arm == 5) * (~probe & 1) * away
            inside = np.uint64(row) < np.uint64(rows) and np.uint64(column) < np.uint64(columns)
            if inside and (len(valid) == 0 or valid[row, column]):
                seen[arm, probe] = True
                source, target = (row * columns + column) * bands, (arm * count + probe) * bands
                if bands == 3:  # A loop of known length is unrolled.
                    for band in range(3):
                        found[np.uint64(target + band)] = samples[np.uint64(source + band)]
                else:
                    for band in range(bands):
                        found[target + band] = samples[source + band]
