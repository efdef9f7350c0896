"""What microscopes and slide scanners record: channels' colours, bit depths and pixel sizes."""

import math
import re
from collections.abc import Iterable
from contextlib import suppress
from typing import Any, NamedTuple
from xml.etree import ElementTree

import numpy as np

from huecut.raster import PixelSize

type Tint = tuple[bool, ...] | None

PREVIEW = re.compile(r"(thumbnail|label|macro|overview|preview)( ?image)?", re.IGNORECASE)

_MICRONS = {"Å": 1e-4, "nm": 1e-3, "µm": 1, "mm": 1e3, "cm": 1e4, "inch": 25400, "m": 1e6}
_SPELLINGS = {
    **dict.fromkeys(("um", "μm", r"\u00b5m", "micron", "microns", "micrometer"), "µm"),
    **{"nanometer": "nm", "millimeter": "mm", "centimeter": "cm", "meter": "m"},
    **{"in": "inch", "inches": "inch", "angstrom": "Å", "å": "Å"},
}
_NO_UNITS = ("", "pixel", "pixels", "px", "reference frame")
_NOMINAL_DPI = (72, 96, 180, 240, 300, 350)  # what cameras write, and converters pass on
_CENTIMETRES = 3  # as a TIFF's ResolutionUnit


class Facts(NamedTuple):
    tints: tuple[Tint, ...] = ()  # for each channel
    bits: int | None = None
    pixel_size: PixelSize | None = None


def pixel_size(x: Any, y: Any, unit: Any, y_unit: Any = None) -> PixelSize | None:
    """From a file's own words and numbers; None unless they are a real calibration."""
    names = (str(name or "").strip().lower() for name in (unit, y_unit or unit))
    unit, y_unit = (_SPELLINGS.get(name, name) for name in names)
    try:
        x, y = float(x), float(x if y is None else y)
        y *= 1 if y_unit == unit else _MICRONS[y_unit] / _MICRONS[unit]
    except TypeError, ValueError, KeyError:
        return None
    if unit in _NO_UNITS or not (0 < x < math.inf and 0 < y < math.inf):
        return None
    dpi = _MICRONS["inch"] / _MICRONS.get(unit, math.inf) / x
    is_nominal = any(math.isclose(dpi, usual, rel_tol=1e-4) for usual in _NOMINAL_DPI)
    return None if is_nominal else PixelSize(x, y, unit)


def tints_of(colors: Iterable[Any]) -> tuple[Tint, ...]:
    """From each channel's (r, g, b) or None. White is what files say when they do not know."""
    tints = [None if c is None else tuple(bool(2 * level > max(c)) for level in c) for c in colors]
    return tuple(tints) if any(tint and not all(tint) for tint in tints) else ()


def facts_of(tiff: Any, series: Any) -> Facts:
    """Of one of tifffile's series."""
    page = series.keyframe
    if tiff.is_ome and series.kind == "ome":
        return _ome(tiff, series)
    if tiff.is_imagej:
        stated = tiff.imagej_metadata
        tables = np.reshape(stated.get("LUTs", ()), (-1, 3, 256))
        size = pixel_size(*_steps(page), stated.get("unit"), stated.get("yunit"))
        return Facts(
            tints_of(None if t[:, 0].any() else t[:, -1].tolist() for t in tables), None, size
        )
    if found := re.search(r"\|MPP = ([\d.eE+-]+)", page.description if tiff.is_svs else ""):
        return Facts(pixel_size=pixel_size(found[1], None, "µm"))
    size = None
    if (tiff.is_ndpi or tiff.is_qpi) and page.resolutionunit == _CENTIMETRES:
        size = pixel_size(*_steps(page, _MICRONS["cm"]), "µm")
    colors = []
    for plane in series.pages if tiff.is_qpi else ():
        found = re.search(r"<Color>(\d+),(\d+),(\d+)</Color>", plane.aspage().description)
        colors.append(found and list(map(int, found.groups())))
    return Facts(tints_of(colors), None, size)


def _steps(page: Any, factor: float = 1) -> tuple[float, float]:
    x, y = (factor / count if count else math.nan for count in page.resolution)
    return x, y


def _ome(tiff: Any, series: Any) -> Facts:
    images = ElementTree.fromstring(tiff.ome_metadata).findall("{*}Image")
    if len(images) == len(tiff.series):
        images = [images[next(i for i, other in enumerate(tiff.series) if other is series)]]
    for image in images:
        pixels = image.find("{*}Pixels")
        if pixels is None or (len(images) > 1 and image.get("Name", "") != series.name):
            continue
        with suppress(ValueError):
            codes = [int(channel.get("Color", -1)) for channel in pixels.iterfind("{*}Channel")]
            x, y = (pixels.get(f"PhysicalSize{axis}") for axis in "XY")
            units = (pixels.get(f"PhysicalSize{axis}Unit", "µm") for axis in "XY")
            return Facts(
                tints_of((code % 2**32).to_bytes(4)[:3] for code in codes),
                int(pixels.get("SignificantBits", 0)) or None,
                pixel_size(x, y, *units),
            )
    return Facts()
