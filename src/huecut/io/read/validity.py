"""Which pixels count. A flag array is (h, w) bool, or None where all do."""

import math
from collections.abc import Callable
from typing import Any

import numpy as np

from huecut.io.read.options import ReadOptions, parse_color
from huecut.io.read.samples import map_strips, select
from huecut.io.read.source import Header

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
