"""How images are to be read. A model keeps these, so that it reads every image alike."""

import math
from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from numbers import Integral, Real
from typing import Any

from huecut.errors import HuecutError, check_choice, check_integer, check_number
from huecut.raster import Provenance, Range

MAX_PIXELS = 250_000_000  # read whole; phone photos reach 200 million
STREAM_PIXELS = 64_000_000  # past this, files that can be streamed are
MAX_STREAMED_PIXELS = 100_000_000_000
ORIENTATIONS = ("upright", "stored")
CHANNEL_ORDERS = ("rgb", "bgr", "stored")
PINNED = ("sample_type", "working_range", "reversed_arrays")  # set by `pinned_to`, not by users
_SHALLOW_TYPES = ("bool", *(f"uint{bits}" for bits in range(1, 8)))


@dataclass(frozen=True, kw_only=True)
class ReadOptions:
    """Lists are accepted for tuples, so `ReadOptions(**json.loads(...))` restores one.

    value_range: the stored values of black and white. A little data outside it is clipped.
    bands: band numbers, from 1 as in GDAL, or "all". Three are R, G, B and one is grey.
    channel_order: "rgb" takes arrays as red, green, blue, and files as they mark their bands.
        "bgr" differs only for arrays, which are then OpenCV's. "stored" heeds no such marks.
    ignore: colours to leave out, each a name, "#rrggbb" or (r, g, b); kept as "#rrggbb".
    tolerance: how far each channel, in 0..255, may lie from an ignored colour's.
    orientation: "upright" applies the EXIF rotation; "stored" keeps the file's rows and columns.
    page: which page or frame of a file that has several, from 1.
    max_pixels: the largest image to read whole; None is MAX_PIXELS.
    sample_type: the type of data that `value_range` describes.
    working_range: for each band, the part of `value_range` that the 256 levels are spent on.
    reversed_arrays: whether `bands` reversed the arrays that were fitted, and so suits no file.
    """

    value_range: tuple[float, float] | None = None
    bands: tuple[int, ...] | str | None = None
    channel_order: str = "rgb"
    ignore: tuple[str, ...] = ()
    tolerance: float = 0
    orientation: str = "upright"
    page: int | None = None
    max_pixels: int | None = None
    sample_type: str | None = None
    working_range: tuple[Range, ...] | None = None
    reversed_arrays: bool = False

    def __post_init__(self) -> None:
        if isinstance(self.page, str) and self.page == "all":
            raise HuecutError('page="all" is for fit, teach and batches: choose a page')
        working = tuple(_value_range(ends) for ends in self.working_range or ())
        if working and not (self.value_range and all(working)):
            raise HuecutError(
                "working_range must hold a range for each band, and needs value_range"
            )
        checked = {
            "working_range": working or None,
            "channel_order": check_choice("channel_order", self.channel_order, CHANNEL_ORDERS),
            "value_range": _value_range(self.value_range),
            "bands": _bands(self.bands),
            "ignore": _colors(self.ignore),
            "tolerance": check_number("tolerance", self.tolerance, 0, 255),
            "orientation": check_choice("orientation", self.orientation, ORIENTATIONS),
            "page": _count("page", self.page),
            "max_pixels": _count("max_pixels", self.max_pixels),
        }
        if self.sample_type is not None and not (
            isinstance(self.sample_type, str) and self.value_range
        ):
            raise HuecutError("sample_type must be a type's name, and needs value_range")
        for name, value in checked.items():
            object.__setattr__(self, name, value)

    def at_page(self, page: int | None) -> ReadOptions:
        return replace(self, page=page) if page else self

    def pinned_to(self, provenance: Provenance) -> ReadOptions:
        """These options, fixed to the scale on which one image was read. The first pin holds."""
        pinned = replace(self, reversed_arrays=self.reversed_arrays or provenance.is_reversed_array)
        is_aside = self.value_range not in (None, provenance.value_range)  # 8-bit among deep files
        if self.sample_type is not None or is_aside:
            return pinned
        if self.value_range is None and provenance.sample_type in _SHALLOW_TYPES:
            provenance = Provenance()  # All read alike, whichever comes first.
        return replace(
            pinned,
            value_range=provenance.value_range,
            working_range=provenance.working_range,
            sample_type=provenance.sample_type,
        )


def without_all_pages(options: dict[str, Any]) -> tuple[dict[str, Any], bool]:
    """A call's keywords with no `page="all"`, and whether they had it."""
    is_all = isinstance(options.get("page"), str) and options["page"] == "all"
    return options | {"page": None} if is_all else options, is_all


def rescaled(ranges: tuple[Range, ...], old: Range, new: Range) -> tuple[Range, ...]:
    """The same parts of the range `new` as `ranges` are of `old`."""
    gain = (new[1] - new[0]) / (old[1] - old[0])
    shift = new[0] - old[0] * gain
    return tuple((shift + low * gain, shift + high * gain) for low, high in ranges)


def parse_color(color: Any) -> tuple[int, int, int]:
    """A CSS colour name, "#rgb", "#rrggbb" or three whole numbers in 0..255, as (r, g, b)."""
    from PIL import ImageColor

    try:
        levels = ImageColor.getrgb(color) if isinstance(color, str) else color
        red, green, blue = (check_integer("", level, 0, 255) for level in levels)
    except TypeError, ValueError:
        raise HuecutError(
            f'{color!r} is not a colour: give a name, "#rrggbb" or three numbers in 0..255'
        ) from None
    return red, green, blue


def _count(name: str, value: object) -> int | None:
    return None if value is None else check_integer(name, value, 1)


def _listed(value: Any) -> list[Any]:
    return list(value) if isinstance(value, Iterable) and not isinstance(value, str) else [value]


def _value_range(value: object) -> tuple[float, float] | None:
    if value is None:
        return None
    ends = _listed(value)
    if len(ends) == 2 and all(isinstance(end, Real) for end in ends):
        low, high = map(float, ends)
        if low < high and math.isfinite(high - low):
            return low, high
    raise HuecutError(
        f"value_range must be two numbers, black then white, such as 0,4095, not {value!r}"
    )


def _bands(value: object) -> tuple[int, ...] | str | None:
    if value is None or (isinstance(value, str) and value == "all"):
        return value
    bands = _listed(value)
    if not bands or not all(isinstance(band, Integral) and int(band) >= 1 for band in bands):
        raise HuecutError(f'bands must be "all" or band numbers counted from 1, not {value!r}')
    return tuple(map(int, bands))


def _colors(value: object) -> tuple[str, ...]:
    colors = [] if value is None else _listed(value)
    if colors and all(isinstance(color, Real) for color in colors):
        colors = [colors]
    return tuple("#{:02x}{:02x}{:02x}".format(*parse_color(color)) for color in colors)


READ_OPTIONS = tuple(field.name for field in fields(ReadOptions) if field.name not in PINNED)
