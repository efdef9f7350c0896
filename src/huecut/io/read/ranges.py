"""Which stored values are black and white: one decision for a whole image, never for a block."""

import math
from typing import NamedTuple

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.io.read.samples import contiguous, map_strips
from huecut.io.read.source import Header

Range = tuple[float, float]

_BYTE: Range = (0, 255)
_CAMERA_WHITES = (255, 1023, 4095, 16383)
_DIMMEST = 16  # Data that stays below this may be a dark picture, or on a scale of its own.
_ADVICE = "give the values of black and white as value_range (--value-range)"


class Extent(NamedTuple):
    """Of the values that count."""

    low: float = math.inf
    high: float = -math.inf
    is_widened: bool = True  # All are 8-bit levels times 257, as 16-bit copies of photos hold.

    def join(self, other: Extent) -> Extent:
        widened = self.is_widened and other.is_widened
        return Extent(min(self.low, other.low), max(self.high, other.high), widened)

    def __str__(self) -> str:
        return f"its values run from {self.low:g} to {self.high:g}"


def measure(samples: np.ndarray, valid: np.ndarray | None) -> Extent:
    """The extent of (h, w, bands) `samples` where `valid`; NaN or infinite if any of those is."""

    def of_strip(rows: slice) -> Extent:
        values = contiguous(samples[rows], samples.dtype)
        if valid is not None and not valid[rows].all():
            values = values.reshape(-1, samples.shape[2]).compress(valid[rows].ravel(), axis=0)
        if not values.size:
            return Extent()
        may_be = values.dtype.str[1:] == "u2" and not (values[0, :8] % 257).any()
        high = float(values.max())
        # Brighter data is on the 16-bit scale anyway.
        widened = may_be and high <= _CAMERA_WHITES[-1] and not (values % 257).any()
        return Extent(float(values.min()), math.inf if math.isnan(high) else high, widened)

    total = Extent()
    for extent in map_strips(of_strip, samples.shape):
        total = total.join(extent)
    return total


def sample_type(header: Header) -> str:
    """The kind of numbers, as finely as it bears on their scale."""
    if header.model == "palette":
        return "uint8"
    if header.dtype.kind == "f":
        return "float"
    return f"uint{header.bits}" if header.bits else header.dtype.name


def foreseen_range(header: Header, options: ReadOptions) -> Range | None:
    """The range that `settle_range` will give unless it refuses; None if the data decides."""
    given, stated = options.value_range, _stated_range(header)
    if given is None:
        return stated
    if sample_type(header) == "uint8" and given[0] == 0 and given[1] > 255:
        return _BYTE  # The range is for the deeper files beside this one.
    if options.sample_type in (None, sample_type(header)):
        return given
    if _is_whole_scale(given):
        return stated
    if stated:
        raise HuecutError(
            f"it holds {sample_type(header)} data, and the value_range {range_text(given)} "
            f"of these classes is for {options.sample_type}"
        )
    return given


def can_exceed(header: Header, value_range: Range) -> bool:
    """Whether the data has to be looked at, to know that it lies in the range."""
    return sample_type(header) not in ("uint8", "bool") or value_range != _stated_range(header)


def settle_range(
    header: Header, options: ReadOptions, extent: Extent
) -> tuple[Range, tuple[str, ...]]:
    """The range of an image whose counted values have `extent`, and what to tell the user."""
    chosen, given = foreseen_range(header, options), options.value_range
    if extent.low > extent.high:
        return chosen or given or _infer(header, Extent(0, 0))[0], ()
    if chosen is None:
        chosen, is_guess = _infer(header, extent)
        if given and is_guess and chosen != given:
            raise HuecutError(
                f"it holds {sample_type(header)} data and {extent}, so its scale cannot be matched "
                f"to the value_range {range_text(given)} of {options.sample_type} "
                "that these classes use"
            )
        # The same words for every image of a batch, so that they are printed once.
        guessed = (
            f"read on a scale of {range_text(chosen)}, inferred from its values; "
            "value_range sets another"
        )
        return chosen, (guessed,) if is_guess else ()
    check_within(extent, chosen, options)
    low, high = chosen
    if options.sample_type and header.dtype.kind == "f" and 0 < extent.high <= 1 <= high / 255:
        raise HuecutError(f"{extent}, but these classes use the value_range {range_text(chosen)}")
    if given and chosen != given and options.sample_type is None:
        return chosen, (f"value_range {range_text(given)} does not fit 8-bit data, read as 0..255",)
    if high >= 255 and extent.high > low and extent.high - low <= (high - low) / _DIMMEST:
        return chosen, (f"{extent}, which is very dark on its value_range of {range_text(chosen)}",)
    return chosen, ()


def check_within(extent: Extent, value_range: Range, options: ReadOptions) -> None:
    low, high = value_range
    slack = (high - low) / 512  # half a level, for rounding in floats
    if extent.low < low - slack or extent.high > high + slack:
        if options.sample_type:
            whose = "that these classes use: fit them with a value_range that holds every image"
        else:
            whose = "that was given" if options.value_range else f"of its header: {_ADVICE}"
        raise HuecutError(f"{extent}, outside the value_range {range_text(value_range)} {whose}")


def _stated_range(header: Header) -> Range | None:
    if sample_type(header) == "uint8":
        return _BYTE
    if header.dtype.kind == "b":
        return 0, 1
    if header.bits:
        return 0, 2**header.bits - 1
    if header.model in ("cmyk", "ycbcr") and header.dtype.kind == "u":
        return 0, np.iinfo(header.dtype).max
    return None


def _infer(header: Header, extent: Extent) -> tuple[Range, bool]:
    """The range, and whether it is a guess rather than the type's own."""
    dtype, (low, high, is_widened) = header.dtype, extent
    if dtype.kind == "f":
        if low >= -1 / 512 and high <= 1 + 1 / 512 and not 0 < high < 1 / 256:
            return (0, 1), False
        if low >= -255 / 512 and _DIMMEST <= high <= 255 + 255 / 512:
            return _BYTE, True
    elif low >= 0:
        if dtype.str[1:] == "u2" and (is_widened or high > _CAMERA_WHITES[-1]):
            return (0, 65535), False
        whites = [white for white in (*_CAMERA_WHITES, 65535) if high <= white]
        if whites and not 0 < high < _DIMMEST:
            return (0, min(whites[0], max(255, np.iinfo(dtype).max))), True
    raise HuecutError(f"it holds {dtype.name} data and {extent}, on no known scale: {_ADVICE}")


def _is_whole_scale(value_range: Range) -> bool:
    """Whether it is some type's own black and white, rather than a window that a user chose."""
    return value_range[0] == 0 and value_range[1] >= 1 and math.log2(value_range[1] + 1) % 1 == 0


def range_text(value_range: Range) -> str:
    return f"{value_range[0]:g}..{value_range[1]:g}"
