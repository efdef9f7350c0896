"""What a user has marked in an image: strokes, as numbers or as paint, or a whole mask."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from itertools import product
from os import PathLike
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.images import label_values
from huecut.io.read.opening import name_of, open_beside
from huecut.io.read.options import MAX_PIXELS, ReadOptions
from huecut.io.read.samples import select
from huecut.io.read.source import Header, check_size, naming, read_turned, turned_shape
from huecut.io.read.truth import read_truth
from huecut.io.read.validity import opacity
from huecut.raster import Window, shown_as_rgb

MOST_MARKS = 64  # classes
_DEFAULTS = ReadOptions()
_GREY, _WHITE = 0x010101, 0xFFFFFF
_PLACES = np.array([1 << 16, 1 << 8, 1])
_LEAST_PAINT = 64  # Lower grey levels alone are numbers, of which none is a blend of others.
_MOST_THIN = 3  # colours
_SAME_PAINT = 12  # in levels: editors round the colour of what is partly transparent


@dataclass(frozen=True, eq=False)
class Marks:
    values: np.ndarray  # (H, W) whole numbers
    marked: np.ndarray | None = None  # (H, W) bool; None if every pixel is
    are_colors: bool = False  # whether a value is 0xRRGGBB
    palette: np.ndarray | None = None  # each value's 0xRRGGBB, if values are indices

    def colors_of(self, values: np.ndarray) -> np.ndarray:
        if self.palette is not None:
            return self.palette.take(values, mode="clip")
        return values if self.are_colors else values * _GREY

    def code(self, values: np.ndarray) -> Code:
        return Code(values, self.colors_of(values), self.are_colors)


class Code(NamedTuple):
    """The values that one file uses, and the colours in which an editor shows them."""

    values: np.ndarray
    colors: np.ndarray
    are_colors: bool


def comparable(codes: Sequence[Code]) -> tuple[list[np.ndarray], bool]:
    """Several files' values in one code, and whether that is their colours.

    White is 255 in a grey file, and an editor may give each file a palette of its own.
    """
    pairs = {pair for code in codes for pair in zip(code.values, code.colors, strict=True)}
    are_reordered = len({color for _, color in pairs}) < len(pairs)
    by_color = are_reordered or any(code.are_colors for code in codes)
    return [code.colors if by_color else code.values for code in codes], by_color


def read_mask(source: Any, options: ReadOptions = _DEFAULTS) -> Marks:
    """A whole mask, as `evaluate` reads it. Of several annotations, the first."""
    is_path = isinstance(source, str | PathLike)
    if is_path and Path(source).suffix.lower() == ".mat":
        return Marks(read_truth(Path(source))[0])
    with naming(name_of(source)):
        samples, header = _open(source, options)
        values = label_values(select(samples, header.colors))
    return Marks(values, None, values.dtype == np.int32 and len(header.colors) == 3)


def read_strokes(source: Any, options: ReadOptions = _DEFAULTS) -> Marks:
    """Numbers, of which 0 is unmarked, or paint on a transparent or black ground."""
    with naming(name_of(source)):
        samples, header = _open(source, options)
        if header.is_lossy:
            raise HuecutError("lossy compression has blurred the strokes: save them as PNG")
        alpha, levels = opacity(samples, header), select(samples, header.colors)
        opaque = None if alpha is None else alpha > alpha.max() / 2
        if header.palette is None and (levels.shape[2] > 1 or opaque is not None):
            marks = _paint(levels, opaque)
        elif header.palette is None:
            values = label_values(levels)
            marks = Marks(values, values != 0)
        else:
            values, palette = levels[..., 0].astype(np.uint8), header.palette[:, :3] @ _PLACES
            ground = 0 if palette.all() or not palette[0] else int(palette.argmin())
            has_ground = opaque is not None and not opaque.all()
            marks = Marks(values, opaque if has_ground else values != ground, palette=palette)
        is_picture = not header.is_array and levels.dtype == np.uint8
        if not (is_picture or levels.shape[2] > 1 or opaque is not None):
            return marks
        _check_ground(marks)
        return _without_fringes(marks)


def _open(source: Any, options: ReadOptions) -> tuple[np.ndarray, Header]:
    """Of the image's `options`, marks follow the page, the orientation and the limit on size."""
    opened = open_beside(source, options.page, options.max_pixels)
    header = opened.header
    check_size(header.shape, header.bands, options.max_pixels or MAX_PIXELS)
    orientation = header.orientation if options.orientation == "upright" else 1
    window = Window(0, 0, *turned_shape(header.shape, orientation))
    return np.asarray(read_turned(opened, window, orientation)[0]), header


def _paint(levels: np.ndarray, opaque: np.ndarray | None) -> Marks:
    top = 1 if levels.dtype.kind == "f" else 65535 if levels.dtype == np.uint16 else 255
    if levels.shape[2] not in (1, 3) or not 0 <= levels.min() <= levels.max() <= top:
        raise HuecutError(f"strokes are one band of whole numbers, or RGB paint from 0 to {top}")
    is_layer = opaque is not None and not opaque.all()
    places = np.nonzero(opaque if is_layer else levels.max(axis=2))  # type: ignore[arg-type]
    paint = shown_as_rgb(np.rint(levels[places] * (255 / top)).astype(np.uint8))
    are_colors = bool((paint != paint[:, :1]).any())
    values, marked = np.zeros(levels.shape[:2], np.int32), np.zeros(levels.shape[:2], np.bool_)
    values[places], marked[places] = paint @ _PLACES if are_colors else paint[:, 0], True
    if np.count_nonzero(values[places] == 0) > values.size / 2:  # a ground, not black paint
        marked &= values != 0
    if not is_layer and are_colors and paint.max() >= _LEAST_PAINT:
        marked[places] = paint.max(axis=1) > _SAME_PAINT  # Resizing leaves ripples on the ground.
    return Marks(values, marked, are_colors)


def _check_ground(marks: Marks) -> None:
    assert marks.marked is not None
    if np.count_nonzero(marks.marked) > marks.values.size / 2:
        colors = marks.colors_of(marks.values[marks.marked].astype(np.int64))
        if np.count_nonzero(colors == _WHITE) > marks.values.size / 2:
            raise HuecutError(
                "its ground is white, which would be a class: paint strokes on a transparent or "
                "black ground, or give a whole mask as truth"
            )


def _without_fringes(marks: Marks) -> Marks:
    """Paint as if the brush had been hard, for each shade of a soft edge would be a class.

    Such shades lie only against other marks. Those near a commoner paint are that paint. The rest
    are unmarked, unless they are so few as to be thin strokes drawn beside others.
    """
    assert marks.marked is not None
    places = np.nonzero(marks.marked)
    values, shades, counts = np.unique(marks.values[places], False, True, True)
    colors = marks.colors_of(values.astype(np.int64))[:, None] // _PLACES % 256
    if len(values) < 2 or colors.max() < _LEAST_PAINT:
        return marks
    if len(values) > MOST_MARKS and len(shades) > marks.values.size / 2:
        raise HuecutError(f"it has {len(values):,} colours: save the strokes without the image")
    paints, is_loose = np.arange(len(values)), _lie_against_others(marks, places, shades)
    for index in np.argsort(-counts, kind="stable")[:MOST_MARKS]:
        if paints[index] == index:
            is_same = is_loose & (np.abs(colors - colors[index]).max(axis=1) <= _SAME_PAINT)
            paints[is_same], is_loose[is_same] = index, False
    marks = replace(marks, values=marks.values.copy())
    marks.values[places] = values[paints[shades]]
    kinds = np.unique(paints[shades], return_inverse=True)[1]
    is_fringe = _lie_against_others(marks, places, kinds)
    if np.count_nonzero(is_fringe) > _MOST_THIN:
        marks.marked[places] = ~is_fringe[kinds]  # type: ignore[index]
    return marks


def _lie_against_others(marks: Marks, places: tuple[Any, ...], kinds: np.ndarray) -> np.ndarray:
    """For each kind of marked pixel, whether nearly all have a neighbour of another value."""
    assert marks.marked is not None
    (ys, xs), (height, width) = places, marks.values.shape
    own, touches = marks.values[places], np.zeros(len(ys), np.bool_)
    for down, right in product((-1, 0, 1), repeat=2):
        beside = (ys + down).clip(0, height - 1), (xs + right).clip(0, width - 1)
        touches |= marks.marked[beside] & (marks.values[beside] != own)
    return np.bincount(kinds, touches) > 0.9 * np.bincount(kinds)
