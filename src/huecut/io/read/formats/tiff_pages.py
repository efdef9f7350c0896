"""Which of a TIFF's directories are pages, and what their tags say."""

import re
import struct
from typing import Any, NamedTuple

import numpy as np
import tifffile

from huecut.errors import HuecutError
from huecut.io.read.source import Header, known_orientation
from huecut.raster import Georeference

_PREVIEW = re.compile(r"(thumbnail|label|macro|overview|preview)( ?image)?", re.IGNORECASE)
_SLIDES = {"svs", "ndpi", "bif", "philips"}  # The first series is the slide.
_GEO_TAGS = (33550, 33922, 34264, 34735, 34736, 34737, 50844)
_NO_DATA, _PROFILE, _ORIENTATION, _MAX_SAMPLE = 42113, 34675, 274, 281
_JPEG = {6, 7, 33007, 34892}
_JPEG_2000 = {33003, 33004, 33005, 34712}
_MODELS = {0: "inverted", 1: "plain", 2: "plain", 3: "palette", 4: "plain", 5: "cmyk", 6: "ycbcr"}


class Picture(NamedTuple):
    planes: list[Any]  # tifffile's pages: one, or one for each channel of a microscope's image
    mask: Any = None  # GDAL's internal mask
    levels: tuple[Any, ...] = ()  # smaller copies of a picture of one plane


def pictures(tiff: Any) -> list[Picture]:
    """The file's pages, as a user counts them: no previews, pyramid levels, masks or channels."""
    if tiff.is_ome or tiff.is_imagej or tiff.is_qpi or tiff.is_scn or _names_channels(tiff):
        wanted = [series for series in tiff.series if not _PREVIEW.fullmatch(series.name)]
        return [picture for series in wanted or tiff.series for picture in _of_series(series)]
    if any(getattr(tiff, f"is_{kind}") for kind in _SLIDES):
        return _of_series(tiff.series[0])
    directories = [page.aspage() for page in tiff.pages]
    mains = [page for page in directories if not (page.is_reduced or page.is_mask)]
    mains = mains or directories[:1]
    mains = [mains[0], *(page for page in mains[1:] if not _is_level(page, mains[0]))]
    if len(mains) == 1:
        directories += [page.aspage() for page in mains[0].pages or ()]
    masks = {page.index: page for page in directories if page.is_mask and not page.is_reduced}
    found = []
    for main, following in zip(mains, [*mains[1:], None], strict=True):
        places = range(main.index + 1, following.index if following else len(directories))
        own = [masks[place] for place in places if place in masks]
        mask = next((page for page in own if page.shaped[2:4] == main.shaped[2:4]), None)
        levels = [page for page in directories if len(mains) == 1 and _is_level(page, main)]
        found.append(Picture([main], mask, tuple(levels)))
    return found


def _names_channels(tiff: Any) -> bool:
    return tiff.is_shaped and "C" in tiff.series[0].axes


def _is_level(page: Any, main: Any) -> bool:
    shrunk = main.imagewidth / page.imagewidth
    return (
        (page.is_reduced or (page.is_tiled and main.is_tiled))
        and not page.is_mask
        and shrunk > 1.4
        and abs(main.imagelength / shrunk - page.imagelength) <= 2 + shrunk
        and (page.dtype, page.samplesperpixel) == (main.dtype, main.samplesperpixel)
    )


def _of_series(series: Any) -> list[Picture]:
    planes = list(series.pages)
    if any(plane is None for plane in planes) or len(planes) * series.keyframe.size != series.size:
        raise HuecutError("some of its planes are missing: it is truncated, or one file of several")
    if len(planes) == 1:
        return [Picture(planes, None, tuple(level.keyframe for level in series.levels[1:]))]
    outer = series.axes[: series.ndim - series.keyframe.ndim]
    places = np.arange(len(planes)).reshape(series.shape[: len(outer)])
    places = np.moveaxis(places, outer.index("C"), -1) if "C" in outer else places[..., None]
    return [Picture([planes[i] for i in row]) for row in places.reshape(-1, places.shape[-1])]


def check_complete(tiff: Any, picture: Picture) -> None:
    """tifffile reads what there is of a short file, so compare its tables with its length."""
    size, layout = tiff.filehandle.size, tiff.tiff
    tiff.filehandle.seek(tiff.pages.next_page_offset)
    link = tiff.filehandle.read(layout.offsetsize)
    is_short = len(link) < layout.offsetsize or struct.unpack(layout.offsetformat, link)[0] >= size
    keyframes = {plane.keyframe.offset for plane in [tiff.pages.first, *picture.planes]}
    is_short |= any(_has_tag_past_the_end(tiff, offset) for offset in keyframes)
    for page in [*picture.planes, *picture.levels, picture.mask, tiff.pages[-1]]:
        if page is not None:
            offsets, counts = np.array(page.dataoffsets), np.array(page.databytecounts)
            is_short |= not len(offsets) == len(counts) >= np.prod(page.keyframe.chunked)
            is_short = is_short or not counts.any() or (offsets + counts).max() > size
    if is_short:
        raise HuecutError("the TIFF file is truncated")


def _has_tag_past_the_end(tiff: Any, directory: int) -> bool:
    """tifffile drops such a tag, and with it perhaps the palette, profile or channel layout."""
    layout, file = tiff.tiff, tiff.filehandle
    file.seek(directory)
    (count,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
    entry = f"{tiff.byteorder}HH" + 2 * layout.offsetformat[-1]
    for _, kind, length, offset in struct.iter_unpack(entry, file.read(count * layout.tagsize)):
        size = length * struct.calcsize(tifffile.TIFF.DATA_FORMATS.get(kind, ""))
        if size > layout.offsetsize and offset + size > file.size:
            return True
    return False


def describe(tiff: Any, planes: list[Any]) -> Header:
    page = planes[0].keyframe
    if page.dtype is None or page.dtype.kind not in "buif" or page.imagedepth > 1:
        raise HuecutError("TIFF volumes and complex samples are not supported")
    if page.photometric not in _MODELS or not isinstance(page.bitspersample, int):
        kind = getattr(page.photometric, "name", page.photometric)
        raise HuecutError(f"this kind of TIFF colour ({kind}) is not supported: save it as RGB")
    bands = page.samplesperpixel * len(planes)
    model = _MODELS[page.photometric] if len(planes) == 1 else "plain"
    is_rgb = page.photometric in (2, 6) and len(planes) == 1
    if model == "ycbcr" and page.compression in _JPEG | _JPEG_2000 and page.planarconfig == 1:
        model = "plain"  # The codec converts it.
    extras = list(page.extrasamples) if len(planes) == 1 else []
    extras = [2] if is_rgb and bands == 4 and not extras else extras
    kinds = dict(zip(range(bands - len(extras), bands), extras, strict=True))
    alpha = next((band for band, kind in kinds.items() if kind in (1, 2) and band > 0), None)
    others = tuple(band for band in range(bands) if band != alpha)
    wanted = 3 if is_rgb else {"cmyk": 4, "palette": 1}.get(model, len(others))
    if len(others) < wanted:
        raise HuecutError(f"its colour model needs {wanted} samples a pixel, and it has {bands}")
    unused = f'only the first {wanted} of {bands} bands are colour; bands="all" reads the rest too'
    notes = [unused] if is_rgb and len(others) > wanted else []
    if absent := sum(plane.databytecounts.count(0) for plane in planes):
        notes.append(f"{absent} of its tiles or strips were never written, and are left out")
    no_data = page.tags.valueof(_NO_DATA)
    georeference = _georeference(tiff.pages.first)
    return Header(
        shape=(page.imagelength, page.imagewidth),
        bands=bands,
        dtype=page.dtype,
        colors=others[:wanted],
        model=model,
        alpha=alpha,
        premultiplied=kinds.get(alpha or 0) == 1,
        bits=_bits(tiff, page),
        palette=_palette(page.colormap) if model == "palette" else None,
        no_data=None if no_data in (None, "") else _as_stored(no_data, page.dtype),
        profile=page.tags.valueof(_PROFILE),
        # GIS software ignores the orientation, and the georeference describes the stored grid.
        orientation=1 if georeference else known_orientation(page.tags.valueof(_ORIENTATION)),
        georeference=georeference,
        is_lossy=page.compression in _JPEG,
        is_measurement=tiff.is_imagej or tiff.is_shaped,
        notes=tuple(notes),
    )


def _bits(tiff: Any, page: Any) -> int | None:
    if page.dtype.kind != "u":
        return None
    if page.bitspersample < 8 * page.dtype.itemsize:
        return page.bitspersample
    stated = re.search(r'SignificantBits="(\d+)"', tiff.ome_metadata or "")
    whites = {2**bits - 1: bits for bits in range(9, 16)}
    bits = int(stated[1]) if stated else whites.get(np.max(page.tags.valueof(_MAX_SAMPLE, 0)), 0)
    return bits if 8 <= bits < page.bitspersample else None


def _as_stored(no_data: str, dtype: np.dtype) -> float:
    """The tag is text, and float32's lowest value is often written with too few digits."""
    value = float(no_data.replace(",", "."))
    if dtype.kind != "f" or not np.isfinite(value):
        return value
    largest = float(np.finfo(dtype).max)
    return float(np.sign(value) * largest if abs(value) > 0.99999 * largest else dtype.type(value))


def _palette(colormap: np.ndarray) -> np.ndarray:
    levels = colormap.T >> 8 if colormap.max() > 255 else colormap.T  # Old writers stored 0..255.
    return np.column_stack([levels, np.full(len(levels), 255)]).astype(np.uint8)


def _georeference(page: Any) -> Georeference | None:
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
