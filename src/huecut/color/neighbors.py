"""Probes: a sample of small crosses of pixels, which show what colours lie beside which.

Counts alone cannot tell a small grey spot from the blend along a black-white edge, nor two
materials from one that is grainy.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from hashlib import sha256

import numpy as np

from huecut.raster import Raster, Window
from huecut.runtime.jit import frozen, kernel

_PROBES = (512, 8192)  # one for every four pixels, within these limits
_PHOTO_COLORS = 12_000  # More colours mean a photo, which needs fewer probes than thin lines do.
_REACH_SHARE = 1 / 150  # of the image's side: about the width of a soft edge
_REACHES = (2, 8)  # pixels
# The R2 sequence (Roberts, 2018) places probes evenly, and never locks on to a pattern.
# The third stride, for their reach, is unrelated to those two.
_STRIDES = (0xC13FA9A9, 0x91E10DA5, 0x6A0B)
_ACROSS, _DOWN = np.array([0, -1, 1, 0, 0, -1, 1, 0, 0]), np.array([0, 0, 0, -1, 1, 0, 0, -1, 1])
_ALL_COUNT = frozen(np.empty(0, np.bool_))


@dataclass(frozen=True, eq=False)
class NeighborSamples:
    """Row 0 is each probe's centre; then come left, right, up and down, near and then far.

    Probes come in eights that mirror one another, so a mirrored or turned image gives the same
    ones. Any number of eights from the start covers the image evenly.
    """

    colors: np.ndarray  # (9, p, bands) uint8, 0 where not seen
    seen: np.ndarray  # (9, p) bool

    def __add__(self, other: NeighborSamples) -> NeighborSamples:
        """Join what two tiles of one image saw."""
        return NeighborSamples(self.colors | other.colors, self.seen | other.seen)

    @cached_property
    def digest(self) -> bytes:
        """Puts images in an order that depends on their content alone."""
        return sha256(self.colors.tobytes() + self.seen.tobytes()).digest()

    def needed(self, colors: int, pixels: int) -> NeighborSamples:
        """As many as a whole image of so many distinct colours and counted pixels needs."""
        count = _probe_count(pixels, colors)
        if colors <= _PHOTO_COLORS or count >= self.seen.shape[1] or not self.seen[0, :count].all():
            return self
        return NeighborSamples(self.colors[:, :count].copy(), self.seen[:, :count].copy())

    def counted(self) -> np.ndarray:
        """The colours of probes whose centre counts, which stands in for arms that do not."""
        if self.seen.all():
            return self.colors
        colors, seen = (part.compress(self.seen[0], axis=1) for part in (self.colors, self.seen))
        return np.where(seen[..., None], colors, colors[0])


def _probe_count(pixels: int, colors: int) -> int:
    count = 8 * math.isqrt(pixels) if colors > _PHOTO_COLORS else pixels // 32 * 8
    return sorted((*_PROBES, count))[1]


def sample_neighbors(
    raster: Raster, window: Window, image_shape: tuple[int, int], colors: int = 0
) -> NeighborSamples:
    """The part of the image's probes that falls in `window`.

    Where the number of its `colors` is known already, only the `needed` probes are taken.
    """
    pixels = math.prod(image_shape)
    count = _probe_count(pixels, colors)
    reach = sorted((*_REACHES, round(_REACH_SHARE * math.sqrt(pixels))))[1]
    met, seen = np.zeros((9, count, raster.bands), np.uint8), np.zeros((9, count), np.bool_)
    valid = _ALL_COUNT if raster.valid is None else frozen(raster.valid).reshape(-1)
    samples, found = frozen(raster.pixels).reshape(-1), met.reshape(-1)
    work = np.empty((3, count), np.int64)
    _probe(samples, valid, raster.bands, tuple(window), image_shape, reach, work, found, seen)
    return NeighborSamples(met, seen)


@kernel
def _probe(
    samples: np.ndarray,
    valid: np.ndarray,
    bands: int,
    window: tuple,
    image_shape: tuple[int, int],
    reach: int,
    work: np.ndarray,
    found: np.ndarray,
    seen: np.ndarray,
) -> None:
    (top, left, rows, columns), (height, width), count = window, image_shape, seen.shape[1]
    ys, xs, places = work[0], work[1], work[2]
    for probe in range(count):
        u = ((probe >> 3) * _STRIDES[0] + (1 << 31) & 0xFFFFFFFF) >> 1
        v = ((probe >> 3) * _STRIDES[1] + (1 << 31) & 0xFFFFFFFF) >> 1
        y, x = (v if probe & 4 else u) * height >> 32, (u if probe & 4 else v) * width >> 32
        ys[probe] = height - 1 - y if probe & 2 else y
        xs[probe] = width - 1 - x if probe & 1 else x
    for arm in range(9):
        down, across, least = _DOWN[arm], _ACROSS[arm], 1 + reach * (arm > 4)
        for probe in range(count):  # Reaches vary, to get just past both sharp and soft edges.
            away = least + (((probe >> 3) * _STRIDES[2] & 0xFFFF) * reach >> 16)
            row, column = ys[probe] + down * away, xs[probe] + across * away
            row = (0 if row < 0 else row if row < height else height - 1) - top
            column = (0 if column < 0 else column if column < width else width - 1) - left
            is_inside = (row >= 0) & (row < rows) & (column >= 0) & (column < columns)
            places[probe] = row * columns + column if is_inside else -1
        for probe in range(count):
            place = places[probe]
            if place >= 0 and (len(valid) == 0 or valid[np.uint64(place)]):
                seen[arm, probe] = True
                source, target = place * bands, (arm * count + probe) * bands
                if bands == 3:  # A loop of known length is unrolled.
                    for band in range(3):
                        found[np.uint64(target + band)] = samples[np.uint64(source + band)]
                else:
                    for band in range(bands):
                        found[target + band] = samples[source + band]
