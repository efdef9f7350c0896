"""What a TIFF's tags say of one of its pictures."""

from pathlib import Path
from typing import Any

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.formats.gdal import georeference_of, ground_size, with_gdal_facts
from huecut.io.read.formats.microscopy import Facts
from huecut.io.read.formats.tiff_segments import JPEG, JPEG_2000
from huecut.io.read.source import Header, known_orientation

_PROFILE, _ORIENTATION, _MAX_SAMPLE = 34675, 274, 281
_MODELS = {0: "inverted", 1: "plain", 2: "plain", 3: "palette", 4: "plain", 5: "cmyk", 6: "ycbcr"}


def describe(tiff: Any, planes: list[Any], facts: Facts, origin: Path | bytes) -> Header:
    page = planes[0].keyframe
    if page.dtype is None or page.dtype.kind not in "buif" or page.imagedepth > 1:
        raise HuecutError("TIFF volumes and complex samples are not supported")
    if page.photometric not in _MODELS or not isinstance(page.bitspersample, int):
        kind = getattr(page.photometric, "name", page.photometric)
        raise HuecutError(f"this kind of TIFF colour ({kind}) is not supported: save it as RGB")
    bands = page.samplesperpixel * len(planes)
    model = _MODELS[page.photometric] if len(planes) == 1 else "plain"
    is_rgb = page.photometric in (2, 6) and len(planes) == 1
    if model == "ycbcr" and page.compression in JPEG | JPEG_2000 and page.planarconfig == 1:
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
    georeference = georeference_of(tiff.pages.first)
    header = Header(
        shape=(page.imagelength, page.imagewidth),
        bands=bands,
        dtype=page.dtype,
        colors=others[:wanted],
        model=model,
        alpha=alpha,
        alpha_may_be_data=True,
        premultiplied=kinds.get(alpha or 0) == 1,
        bits=_bits(page, facts.bits),
        palette=_palette(page.colormap) if model == "palette" else None,
        tints=facts.tints if len(facts.tints) == bands and not is_rgb else None,
        profile=page.tags.valueof(_PROFILE),
        # GIS software ignores the orientation, and the georeference describes the stored grid.
        orientation=1 if georeference else known_orientation(page.tags.valueof(_ORIENTATION)),
        georeference=georeference,
        pixel_size=ground_size(georeference) if georeference else facts.pixel_size,
        is_lossy=page.compression in JPEG,
        is_measurement=tiff.is_imagej or tiff.is_shaped,
        notes=tuple(notes),
    )
    return with_gdal_facts(header, page, origin)


def _bits(page: Any, stated: int | None) -> int | None:
    if page.dtype.kind != "u":
        return None
    if page.bitspersample < 8 * page.dtype.itemsize:
        return page.bitspersample
    whites = {2**bits - 1: bits for bits in range(9, 16)}
    bits = stated or whites.get(np.max(page.tags.valueof(_MAX_SAMPLE, 0)), 0)
    return bits if 8 <= bits < page.bitspersample else None


def _palette(colormap: np.ndarray) -> np.ndarray:
    levels = colormap.T >> 8 if colormap.max() > 255 else colormap.T  # Old writers stored 0..255.
    return np.column_stack([levels, np.full(len(levels), 255)]).astype(np.uint8)
