"""Which of a TIFF's directories are pages, and whether all of them are there."""

import struct
from typing import Any, NamedTuple

import numpy as np
import tifffile

from huecut.errors import HuecutError
from huecut.io.read.formats.microscopy import PREVIEW, Facts, facts_of

_SLIDES = {"svs", "ndpi", "bif", "philips"}  # The first series is the slide.


class Picture(NamedTuple):
    planes: list[Any]  # tifffile's pages: one, or one for each channel of a microscope's image
    mask: Any = None  # GDAL's internal mask
    levels: tuple[Any, ...] = ()  # smaller copies of a picture of one plane
    facts: Facts = Facts()


class _Plane(NamedTuple):
    """One of a stack that has a single directory, as ImageJ writes past 4 GB."""

    keyframe: Any
    dataoffsets: tuple[int, ...]
    databytecounts: tuple[int, ...]
    jpegtables: None = None


def pictures(tiff: Any, planes_as_bands: bool) -> list[Picture]:
    """The file's pages, as a user counts them: no previews, pyramid levels, masks or channels.

    With `planes_as_bands`, a grey stack's innermost axis is taken for channels.
    """
    if tiff.is_ome or tiff.is_imagej or tiff.is_qpi or tiff.is_scn or _is_shaped_stack(tiff):
        wanted = [series for series in tiff.series if not PREVIEW.fullmatch(series.name)]
        parts = (_of_series(tiff, series, planes_as_bands) for series in wanted or tiff.series)
        return [picture for part in parts for picture in part]
    if any(getattr(tiff, f"is_{kind}") for kind in _SLIDES):
        return _of_series(tiff, tiff.series[0], planes_as_bands)
    directories = [page.aspage() for page in tiff.pages]
    mains = [page for page in directories if not (page.is_reduced or page.is_mask)]
    mains = mains or directories[:1]
    mains = [mains[0], *(page for page in mains[1:] if not _is_level(page, mains[0]))]
    if planes_as_bands and len(mains) > 1 and _are_alike_and_grey(mains):
        return [Picture(mains)]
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


def _is_shaped_stack(tiff: Any) -> bool:
    """Whether only tifffile's own description tells how its planes make up pictures."""
    if not tiff.is_shaped or (
        len(tiff.pages) == 1 and "truncated" not in tiff.pages[0].description
    ):
        return False
    series = tiff.series[0]
    return "C" in series.axes or series.is_truncated or series.ndim > series.keyframe.ndim + 1


def _are_alike_and_grey(pages: list[Any]) -> bool:
    kinds = {(page.shape, page.dtype, page.photometric) for page in pages}
    return len(kinds) == 1 and pages[0].samplesperpixel == 1 and pages[0].photometric != 3


def _is_level(page: Any, main: Any) -> bool:
    shrunk = main.imagewidth / page.imagewidth
    return (
        (page.is_reduced or (page.is_tiled and main.is_tiled))
        and not page.is_mask
        and shrunk > 1.4
        and abs(main.imagelength / shrunk - page.imagelength) <= 2 + shrunk
        and (page.dtype, page.samplesperpixel) == (main.dtype, main.samplesperpixel)
    )


def _of_series(tiff: Any, series: Any, planes_as_bands: bool) -> list[Picture]:
    planes, key, facts = list(series.pages), series.keyframe, facts_of(tiff, series)
    if series.is_truncated and series.dataoffset is not None:
        starts = range(0, series.nbytes, key.nbytes)
        planes = [
            _Plane(key, tuple(start + offset for offset in key.dataoffsets), key.databytecounts)
            for start in starts
        ]
    stated = tiff.imagej_metadata.get("images", 0) if tiff.is_imagej else 0
    is_short = (
        len(planes) * key.size != series.size or stated > len(tiff.pages) * key.samplesperpixel
    )
    if any(plane is None for plane in planes) or (is_short and not series.is_truncated):
        raise HuecutError("some of its planes are missing: it is truncated, or one file of several")
    if len(planes) == 1:
        return [Picture(planes, None, tuple(level.keyframe for level in series.levels[1:]), facts)]
    outer = series.axes[: series.ndim - key.ndim]
    places = np.arange(len(planes)).reshape(series.shape[: len(outer)])
    if "C" in outer:
        places = np.moveaxis(places, outer.index("C"), -1)
    elif not (planes_as_bands and key.samplesperpixel == 1):
        places = places[..., None]
    rows = places.reshape(-1, places.shape[-1])
    return [Picture([planes[i] for i in row], facts=facts) for row in rows]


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
    if layout.is_ndpi:  # Its offsets are split in two, and it has no such tags.
        return False
    file.seek(directory)
    (count,) = struct.unpack(layout.tagnoformat, file.read(layout.tagnosize))
    entry = f"{tiff.byteorder}HH" + 2 * layout.offsetformat[-1]
    for _, kind, length, offset in struct.iter_unpack(entry, file.read(count * layout.tagsize)):
        size = length * struct.calcsize(tifffile.TIFF.DATA_FORMATS.get(kind, ""))
        if size > layout.offsetsize and offset + size > file.size:
            return True
    return False
