"""Which pixels count. A flag array is (h, w) bool, or None where all do."""

import math
import os
from collections.abc import Callable
from typing import Any

import numpy as np

from huecut.errors import HuecutError
from huecut.io.opening import name_of, open_source
from huecut.io.options import MAX_PIXELS, ReadOptions, parse_color
from huecut.io.samples import map_strips, select
from huecut.io.source import Header, check_size, naming, read_turned, turned_shape
from huecut.raster import Window

Flags = np.ndarray | None


def both(first: Flags, second: Flags) -> Flags:
    return second if first is None else first if second is None else first & second


def holds_data(samples: np.ndarray, header: Header) -> Flags:
    """False where stored pixels are transparent, no-data or masked in a NumPy masked array."""
    flags, hidden = None, getattr(samples, "mask", None)
    samples = np.asarray(samples)
    if hidden is not None and hidden.ndim:
        flags = ~any_band(select(hidden, header.colors), lambda band, _: band)
    if header.alpha is not None:
        flags = both(flags, samples[..., header.alpha] > 0)
    if header.palette is not None and not header.palette[:, 3].all():
        flags = both(flags, (header.palette[:, 3] > 0)[samples[..., 0]])
    key, no_data = header.transparent, header.no_data
    if key is not None:
        flags = both(flags, any_band(samples, lambda band, index: band != key[index]))
    if no_data is not None and math.isfinite(no_data):
        colors = select(samples, header.colors)
        # Pure red has two bands at 0, and is data. One band at -9999 spoils its pixel.
        if no_data == 0 or samples.dtype == np.uint8:
            return both(flags, any_band(colors, lambda band, _: band != no_data))
        return both(flags, ~any_band(colors, lambda band, _: band == no_data))
    return flags


def is_finite(samples: np.ndarray) -> np.ndarray:
    return ~any_band(samples, lambda band, _: ~np.isfinite(band))


def is_not_ignored(pixels: np.ndarray, options: ReadOptions) -> Flags:
    flags, reach = None, int(options.tolerance)
    for color in map(parse_color, options.ignore):
        lows = [max(0, level - reach) for level in color]
        widths = [min(255, level + reach) - low for level, low in zip(color, lows, strict=True)]

        def differs(band: np.ndarray, i: int, lows: Any = lows, widths: Any = widths) -> np.ndarray:
            return band - lows[i] > widths[i]  # Bytes below the low end wrap round.

        flags = both(flags, any_band(pixels, differs))
    return flags


def any_band(samples: np.ndarray, test: Callable[[np.ndarray, int], np.ndarray]) -> np.ndarray:
    """(h, w): whether `test(band, index)` holds in any band. NumPy's `any` is slow on this axis."""
    flags = np.zeros(samples.shape[:2], np.bool_)

    def check(rows: slice) -> None:
        for index in range(samples.shape[2]):
            flags[rows] |= test(samples[rows, :, index], index)

    map_strips(check, samples.shape)
    return flags


class Mask:
    """A user's mask, array or image: pixels count where it is neither black nor transparent."""

    def __init__(self, mask: Any, shape: tuple[int, int], options: ReadOptions) -> None:
        self._name = f"the mask {name_of(mask) or ''}".strip()
        with naming(self._name):
            limits = ReadOptions(max_pixels=options.max_pixels)
            self.source = open_source(mask, limits)
            header = self.source.header
            self._orientation = header.orientation if options.orientation == "upright" else 1
            own = turned_shape(header.shape, self._orientation)
            if own != shape:
                raise HuecutError(f"its shape is {own}, and the image's is {shape}")
            if isinstance(mask, str | os.PathLike) and self.source.chunk:
                check_size(self.source.chunk, 1, options.max_pixels or MAX_PIXELS)

    def read(self, window: Window) -> np.ndarray:
        with naming(self._name):
            samples, present = read_turned(self.source, window, self._orientation)
        flags = both(shows(samples, self.source.header), present)
        assert flags is not None
        return flags


def shows(samples: np.ndarray, header: Header) -> np.ndarray:
    """(h, w): where a mask's samples are neither black nor transparent."""
    values = select(np.asarray(samples), header.colors)
    if header.palette is not None:
        flags = (header.palette[:, :3].max(axis=1) > 0)[values[..., 0].astype(np.uint16)]
    elif header.model == "inverted":
        white = 1 if values.dtype == np.bool_ else 2 ** (header.bits or 8 * values.itemsize) - 1
        flags = values[..., 0] != white
    elif values.dtype == np.bool_ and values.shape[2] == 1:
        flags = values[..., 0]
    elif header.is_lossy:  # Compression leaves specks round every edge.
        flags = any_band(values, lambda band, _: band > 127)
    else:
        flags = any_band(values, lambda band, _: (band > 0) | (band < 0))  # not NaN
    present = holds_data(samples, header)
    return flags if present is None else flags & present
