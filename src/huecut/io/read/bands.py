"""Which of an image's bands are read, and in what order."""

from collections.abc import Sequence
from dataclasses import replace
from typing import Any

from huecut.errors import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.io.read.samples import BLACK
from huecut.io.read.source import Header

_REVERSED = (3, 2, 1)


def with_bands(header: Header, options: ReadOptions) -> tuple[Header, tuple[int, ...] | None]:
    """The header with the chosen stored bands; or else the bands to choose from converted RGB."""
    bands: Any = options.bands
    is_converted = header.model in ("palette", "cmyk", "ycbcr")
    if bands is None:
        return header if is_converted else _as_marked(header, options), None
    count = 3 if is_converted else header.bands
    if bands == "all":
        chosen = tuple(band for band in range(count) if is_converted or band != header.alpha)
    elif max(bands) > count:
        raise HuecutError(f"there is no band {max(bands)}: it has {count}, counted from 1")
    else:
        chosen = tuple(band - 1 for band in bands)
    if options.reversed_arrays and not header.is_array and count <= 4:
        raise HuecutError(
            "these classes were fitted on arrays with bands=[3, 2, 1], which would reverse this "
            "file's colours. For OpenCV's arrays, fit with channel_order=\"bgr\" instead. To apply "
            "these classes, give bands: [1, 2, 3] if the arrays were OpenCV's, or else [3, 2, 1]"
        )
    if is_converted:
        return header, chosen
    header = replace(
        header,
        colors=chosen,
        alpha=None if header.alpha in chosen else header.alpha,  # Near infrared is often so marked.
        profile=header.profile if chosen == header.colors else None,
        notes=tuple(note for note in header.notes if "bands=" not in note),
    )
    return _as_marked(header, options) if bands == "all" else header, None


def is_reversed_array(header: Header, options: ReadOptions) -> bool:
    """Whether `bands` may be making up for OpenCV's order, which files do not share."""
    is_reversed = options.bands == _REVERSED and options.channel_order != "bgr"
    return is_reversed and header.is_array and header.bands <= 4


def in_array_order(header: Header, options: ReadOptions) -> Header:
    """With band numbers that mean what they would in the file that OpenCV read."""
    if not (header.is_array and options.channel_order == "bgr" and header.bands in (3, 4)):
        return header
    return replace(header, colors=tuple(2 - band if band < 3 else band for band in header.colors))


def _as_marked(header: Header, options: ReadOptions) -> Header:
    """Red, green and blue first, where the file gives its bands colours."""
    if header.tints is None or len(header.colors) < 2:
        return header
    order = _shown_order(header.colors, header.tints)
    if order == header.colors:
        return header
    if order is None or options.channel_order == "stored":
        note = (
            "the file gives its bands colours that were not used: the first bands are shown as "
            "red, green and blue, unless you choose others with bands"
        )
        return replace(header, notes=(*header.notes, note))
    sources = ", ".join("none" if band == BLACK else f"band {band + 1}" for band in order[:3])
    note = f"red, green and blue are {sources}, as the file marks them"
    return replace(header, colors=order, notes=(*header.notes, note))


def _shown_order(
    bands: tuple[int, ...], tints: Sequence[tuple[bool, ...] | None]
) -> tuple[int, ...] | None:
    """None if the bands' colours overlap, so that showing them would lose a band."""
    order = []
    for primary in range(3):
        lit = [band for band in bands if (tint := tints[band]) and tint[primary]]
        pure = [band for band in lit if sum(tints[band] or ()) == 1]
        givers = pure if len(bands) > 3 else lit
        if len(givers) > 1 or (len(bands) > 3 and not givers):
            return None
        order.append(givers[0] if givers else BLACK)
    rest = [band for band in bands if band not in order]
    return None if rest and len(bands) <= 3 else (*order, *rest)
