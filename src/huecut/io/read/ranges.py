"""Which stored values are black and white: one decision for a whole image, never for a block."""

import math

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.content import (
    ADVICE,
    OUTLIER_SHARE,
    OVERSHOOT_SHARE,
    Content,
    SampleKind,
    Scale,
    choose_scale,
)
from huecut.io.read.options import ReadOptions, rescaled
from huecut.io.read.source import Header
from huecut.io.read.survey import Extent
from huecut.raster import Range

_BYTE: Range = (0, 255)
_VERY_DARK = 1 / 16
# Both ends, and room for the error of the sample that chose a study's range.
_MOST_FAR, _MOST_SLIGHT = 3 * OUTLIER_SHARE, 2.4 * OVERSHOOT_SHARE


def sample_type(header: Header) -> str:
    """The kind of numbers, as finely as it bears on their scale."""
    if header.model == "palette":
        return "uint8"
    if header.dtype.kind == "f":
        return "float"
    return f"uint{header.bits}" if header.bits else header.dtype.name


def is_deep(header: Header) -> bool:
    """Whether it may hold more than 256 levels, or negative ones."""
    stated = _stated_range(header)
    return stated is None or stated[1] > 255


def sample_kind(header: Header) -> SampleKind:
    stated = _stated_range(header)
    return SampleKind(
        type=sample_type(header),
        dtype=header.dtype,
        white=stated[1] if stated else None,
        can_narrow=header.model in ("plain", "inverted"),
        has_profile=header.profile is not None,
        is_inverted=header.model == "inverted",
    )


def foreseen_scale(header: Header, options: ReadOptions) -> Scale | None:
    """The scale that the header and the options give; None if the data decides."""
    given, stated = options.value_range, _stated_range(header)
    if given is None:
        return None if stated is None or is_deep(header) else Scale(stated)
    if sample_type(header) == "uint8" and given[0] == 0 and given[1] > 255:
        return _on(_BYTE, options)  # The range is for the deeper files beside this one.
    if options.sample_type in (None, sample_type(header)):
        return _on(given, options)
    if _is_whole_scale(given):
        return _on(stated, options) if stated else None
    if stated:
        raise HuecutError(
            f"it holds {sample_type(header)} data, and the value_range {range_text(given)} "
            f"of these classes is for {options.sample_type}"
        )
    return _on(given, options)


def settle_scale(
    header: Header, options: ReadOptions, content: Content | None, may_narrow: bool
) -> Scale:
    """The scale of an image for which none could be foreseen."""
    given = options.value_range
    if content is None:
        usual = (
            (0, 1) if header.dtype.kind == "f" else (0, 65535) if header.dtype == "u2" else _BYTE
        )
        return Scale(given or _stated_range(header) or usual)
    own = choose_scale(content, may_narrow and not given)
    if not given:
        return own
    if own.is_guess and own.value_range != given:
        raise HuecutError(
            f"it holds {sample_type(header)} data up to {content.kept.max():g}, so its scale "
            f"cannot be matched to the value_range {range_text(given)} of {options.sample_type} "
            "that these classes use"
        )
    return _on(own.value_range, options)


def _on(value_range: Range, options: ReadOptions) -> Scale:
    """With a model's working range, which another type of data has in the same proportion."""
    working, pinned = options.working_range, options.value_range
    return Scale(
        value_range, rescaled(working, pinned, value_range) if working and pinned else None
    )


def can_exceed(header: Header, scale: Scale) -> bool:
    """Whether the data has to be looked at, to know that it lies in the range."""
    is_narrowed = scale.working_range is not None or scale.value_range != _stated_range(header)
    return is_narrowed or (header.dtype.itemsize > 1 and header.model != "palette")


def check_scale(header: Header, options: ReadOptions, scale: Scale, extent: Extent) -> None:
    """Refuse data that is not on a range which its own values did not choose."""
    values = extent.pixels * len(scale.working_range or header.colors)
    if (
        extent.tally["far"] > _MOST_FAR * values
        or extent.tally["slightly"] > _MOST_SLIGHT * values
        or extent.tally["clipped"] == extent.pixels > 0
    ):
        if options.sample_type:
            whose = "that these classes use: fit them with a value_range that holds every image"
        else:
            whose = "that was given" if options.value_range else f"of its header: {ADVICE}"
        name = "working range" if scale.working_range else "value_range"
        raise HuecutError(f"{extent}, outside the {name} {scale_text(scale)} {whose}")
    is_float = options.sample_type and header.dtype.kind == "f"
    if is_float and 0 < extent.high <= 1 <= scale.value_range[1] / 255:
        used = range_text(scale.value_range)
        raise HuecutError(f"{extent}, but these classes use the value_range {used}")


def scale_notes(options: ReadOptions, scale: Scale, extent: Extent) -> list[str]:
    """What to tell the user of an image's range."""
    notes, (low, high), given = [], scale.value_range, options.value_range
    whole = range_text(scale.value_range)
    if scale.is_guess:
        notes.append(
            f"read on a scale of {whole}, inferred from its values; value_range sets another"
        )
    if scale.working_range:
        notes.append(
            f"the 256 levels are spent on {scale_text(scale)}, where the data lies; "
            f"colours are reported on {whole}"
        )
    elif given and given != scale.value_range and options.sample_type is None:
        notes.append(f"value_range {range_text(given)} does not fit 8-bit data, read as 0..255")
    elif given and high >= 255 and 0 < extent.high - low <= (high - low) * _VERY_DARK:
        notes.append(f"{extent}, which is very dark on its value_range of {whole}")
    if clipped := extent.tally["clipped"]:
        notes.append(f"{pixels_text(clipped)} clipped to {scale_text(scale)}: {extent}")
    return notes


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


def _is_whole_scale(value_range: Range) -> bool:
    """Whether it is some type's own black and white, rather than a window that a user chose."""
    low, high = value_range
    return low == 0 and (high == 1 or high >= 255) and math.log2(high + 1) % 1 == 0


def range_text(value_range: Range) -> str:
    return f"{value_range[0]:g}..{value_range[1]:g}"


def scale_text(scale: Scale) -> str:
    """The values that become levels 0 to 255: one range, or one for each band."""
    ranges = scale.working_range or (scale.value_range,)
    return ", ".join(map(range_text, ranges[:1] if len(set(ranges)) == 1 else ranges))


def pixels_text(count: int) -> str:
    return f"{count:,} pixel{'' if count == 1 else 's'}"
