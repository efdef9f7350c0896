"""Which pixels count. A flag array is (h, w) bool, or None where all do."""

import math
from collections import Counter
from collections.abc import Callable, Iterable, Iterator
from typing import Any

import numpy as np

from huecut.io.read.options import ReadOptions, parse_color
from huecut.io.read.ranges import pixels_text
from huecut.io.read.samples import map_strips, select
from huecut.io.read.source import ArraySource, Header, Source
from huecut.raster import Window

Flags = np.ndarray | None
Reason = tuple[str, Flags]  # why pixels may be left out, and those that it lets count

_CAUSES = {
    "mask": "outside the mask",
    "absent": "masked by the file, or never written",
    "hidden": "masked in the array",
    "transparent": "transparent",
    "no-data": "no-data",
    "not finite": "NaN or infinite",
    "ignored": "of an ignored colour",
}
_BLOCK_SIDE = 1024


def both(first: Flags, second: Flags) -> Flags:
    return second if first is None else first if second is None else first & second


def leave_out(
    valid: Flags, reasons: Iterable[Reason], tally: Counter[str], own: Any = ...
) -> Flags:
    """What still counts after `reasons`. Each is charged with what it alone takes from `own`."""
    before = None
    for cause, flags in reasons:
        if flags is not None:
            if before is None:
                before = flags[own].size if valid is None else int(np.count_nonzero(valid[own]))
            valid = flags if valid is None else valid & flags
            after = int(np.count_nonzero(valid[own]))
            tally[cause] += before - after
            before = after
    return valid


def left_out_notes(tally: Counter[str], header: Header | None = None) -> list[str]:
    causes = dict(_CAUSES)
    if header and header.alpha is not None:
        causes["transparent"] += f", or less than half opaque: band {header.alpha + 1} was taken "
        causes["transparent"] += "for alpha" + (
            "; if it is data, such as near infrared, list it in bands" * header.alpha_may_be_data
        )
    return [
        f"{pixels_text(tally[cause])} left out as {words}"
        for cause, words in causes.items()
        if tally[cause]
    ]


def stored_reasons(samples: np.ndarray, header: Header, opaque: float | None) -> Iterator[Reason]:
    """Transparency, no-data and a NumPy mask. `opaque` is the image's greatest opacity."""
    hidden, samples = getattr(samples, "mask", None), np.asarray(samples)
    if hidden is not None and hidden.ndim:
        yield "hidden", ~any_band(select(hidden, header.colors), lambda band, _: band)
    if (alpha := opacity(samples, header)) is not None:
        assert opaque is not None
        half = opaque / 2 if alpha.dtype.kind == "f" else math.ceil(opaque / 2)
        yield "transparent", alpha >= half if half > 0 else alpha > 0
    for cause, key in ("transparent", header.transparent), ("no-data", header.no_data_color):
        if key is not None:
            yield cause, any_band(samples, lambda band, index, key=key: band != key[index])  # type: ignore[misc]
    no_data = header.no_data
    if no_data is not None and math.isfinite(no_data):
        colors = select(samples, header.colors)
        # Pure red has two bands at 0, and is data. One band at -9999 spoils its pixel.
        if no_data == 0 or samples.dtype == np.uint8:
            yield "no-data", any_band(colors, lambda band, _: band != no_data)
        else:
            yield "no-data", ~any_band(colors, lambda band, _: band == no_data)


def has_opacity(header: Header) -> bool:
    is_clear = header.palette is not None and header.palette[:, 3].min() < 255
    return is_clear or header.alpha is not None


def opacity(samples: np.ndarray, header: Header) -> np.ndarray | None:
    """(h, w), where pixels may be partly transparent."""
    if header.alpha is not None:
        return samples[..., header.alpha]
    if header.palette is None or not has_opacity(header):
        return None
    return header.palette[:, 3].take(samples[..., 0], mode="clip")


def greatest_opacity(source: Source) -> float | None:
    """Reads no further than the first wholly opaque pixel, which is usually in the middle."""
    header, greatest = source.header, 0.0
    if not has_opacity(header):
        return None
    bits = header.bits or 8 * header.dtype.itemsize
    full = 255 if header.alpha is None else 1 if header.dtype.kind in "bf" else 2**bits - 1
    (height, width), chunk = header.shape, source.chunk or (1, 1)
    if isinstance(source, ArraySource):
        chunk = getattr(source.array, "chunksize", (1, 1))[:2]
    tall, wide = (side * max(1, _BLOCK_SIDE // side) for side in chunk)
    for top in sorted(range(0, height, tall), key=lambda top: abs(2 * top + tall - height)):
        for left in range(0, width, wide):
            window = Window(top, left, min(tall, height - top), min(wide, width - left))
            alpha = opacity(np.asarray(source.read(window)[0]), header)
            greatest = max(greatest, float(np.fmax.reduce(alpha, axis=None)))  # type: ignore[arg-type]
            if greatest >= full and (header.dtype.kind != "f" or math.isinf(greatest)):
                return full
    return greatest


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
