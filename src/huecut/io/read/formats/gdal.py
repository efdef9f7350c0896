"""What GDAL records in a TIFF and beside it: band roles, no-data, masks and the map grid.

rasterio would tell the same, but it is optional, and results must not depend on having it.
"""

import math
from dataclasses import replace
from pathlib import Path
from typing import Any
from xml.etree import ElementTree

import numpy as np

from huecut.io.read.source import Header
from huecut.raster import Georeference, PixelSize

_GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 50844)
_PIXEL_SCALE, _TRANSFORMATION, _KEYS, _METADATA, _NO_DATA = 33550, 34264, 34735, 42112, 42113
_MODEL_TYPE, _GEOGRAPHIC, _LINEAR_UNITS = 1024, 2, 3076
_UNITS = {9001: "m", 9002: "ft", 9003: "US survey ft", 9036: "km"}
_PRIMARIES = ("red", "green", "blue")


def sidecar(path: Path | bytes, ending: str) -> Path | None:
    names = () if isinstance(path, bytes) else (f"{path}{ending}", f"{path}{ending.upper()}")
    return next(filter(Path.is_file, map(Path, names)), None)


def with_gdal_facts(header: Header, page: Any, origin: Path | bytes) -> Header:
    """An .aux.xml file beside the TIFF wins over its tags, as in GDAL."""
    roles: dict[int, str] = {}
    no_data, no_data_color = page.tags.valueof(_NO_DATA), None
    try:
        items = list(ElementTree.fromstring(page.tags.valueof(_METADATA) or "<none/>").iter("Item"))
    except ElementTree.ParseError:  # GDAL reads on without it too.
        note = "its GDAL metadata is damaged and was ignored"
        items, header = [], replace(header, notes=(*header.notes, note))
    for item in items:
        if item.get("role") == "colorinterp":
            roles[int(item.get("sample", 0))] = (item.text or "").lower()
        elif item.get("name") == "NODATA_VALUES" and not item.get("sample"):
            no_data_color = item.text
    if beside := sidecar(origin, ".aux.xml"):
        root = ElementTree.parse(beside).getroot()
        no_data_color = root.findtext("Metadata/MDI[@key='NODATA_VALUES']", no_data_color)
        for band in root.iter("PAMRasterBand"):
            no_data = band.findtext("NoDataValue", no_data)
            if role := band.findtext("ColorInterp"):
                roles[int(band.get("band", 1)) - 1] = role.lower()
    color = tuple(_as_stored(value, header.dtype) for value in (no_data_color or "").split())
    header = replace(
        header,
        no_data=None if no_data in (None, "") else _as_stored(no_data, header.dtype),
        no_data_color=color if len(color) == header.bands else None,
    )
    return _with_roles(header, page, roles) if roles and header.model == "plain" else header


def _with_roles(header: Header, page: Any, given: dict[int, str]) -> Header:
    is_rgb = page.photometric in (2, 6)
    usual = dict(enumerate(_PRIMARIES * is_rgb))
    usual |= {} if header.alpha is None else {header.alpha: "alpha"}
    roles = [(usual | given).get(band) for band in range(header.bands)]
    alpha = roles.index("alpha") if "alpha" in roles and header.bands > 1 else None
    colors = tuple(band for band in range(header.bands) if band != alpha)
    if is_rgb and set(_PRIMARIES) <= set(roles):
        colors = tuple(sorted(map(roles.index, _PRIMARIES)))
    tints = tuple(
        tuple(role == primary for primary in _PRIMARIES) if role in _PRIMARIES else None
        for role in roles
    )
    return replace(
        header,
        colors=colors,
        alpha=alpha,
        tints=tints if any(tints) else header.tints,
        notes=tuple(n for n in header.notes if "bands=" not in n or alpha == header.alpha),
    )


def _as_stored(no_data: str, dtype: np.dtype) -> float:
    """The tag is text, and float32's lowest value is often written with too few digits."""
    value = float(no_data.replace(",", "."))
    if dtype.kind != "f" or not np.isfinite(value):
        return value
    largest = float(np.finfo(dtype).max)
    return float(np.sign(value) * largest if abs(value) > 0.99999 * largest else dtype.type(value))


def georeference_of(page: Any) -> Georeference | None:
    tags = []
    for tag in (page.tags[code] for code in _GEO_TAGS if code in page.tags):
        if isinstance(tag.value, str):  # As stored: the keys point into it by position.
            page.parent.filehandle.seek(tag.valueoffset)
            value = page.parent.filehandle.read(tag.count)
        else:
            value = tuple(np.ravel(tag.value).tolist())
        tags.append((tag.code, int(tag.dtype), len(value), value, True))
    is_placed = any(tag[0] in (33922, 34264, 50844) for tag in tags)
    return Georeference(tuple(tags)) if is_placed else None


def ground_size(georeference: Georeference) -> PixelSize | None:
    """In the map's own unit. Control points give none."""
    tags = {tag[0]: tag[3] for tag in georeference.tags}
    if _PIXEL_SCALE in tags:
        x, y = map(abs, tags[_PIXEL_SCALE][:2])
    elif _TRANSFORMATION in tags:
        a, b, _, _, d, e = tags[_TRANSFORMATION][:6]
        x = math.hypot(a, d)
        y = x and abs(a * e - b * d) / x  # so that x * y is the area, even if sheared
    else:
        return None
    entries = tags.get(_KEYS, ())
    keys = dict(zip(entries[4::4], entries[7::4], strict=False))
    is_geographic = keys.get(_MODEL_TYPE) == _GEOGRAPHIC
    unit = "degree" if is_geographic else _UNITS.get(keys.get(_LINEAR_UNITS, 0), "map unit")
    return PixelSize(x, y, unit) if 0 < x * y < math.inf else None
