"""From whatever a user passes to a `Source`. A file's first bytes, not its name, tell its kind."""

import io
import os
import stat
import sys
from dataclasses import replace
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.options import MAX_PIXELS, ReadOptions
from huecut.io.read.source import (
    PNG_BIT_DEPTH,
    ArraySource,
    PageError,
    Source,
    array_header,
    decoding,
    takes_planes_as_bands,
)

_TIFF_STARTS = (b"II*\0", b"MM\0*", b"II+\0", b"MM\0+")
_ZARR_MARKS = ("zarr.json", ".zarray", ".zgroup")
_SIGNATURE_BYTES = 64


def name_of(image: Any) -> str | None:
    """What messages call an image, on one line."""
    if not isinstance(image, str | os.PathLike):
        image = getattr(image, "name" if hasattr(image, "read") else "filename", None)
    if not isinstance(image, str | os.PathLike):
        return None
    name = os.fsdecode(image)
    return name if name.isprintable() else ascii(name)[1:-1]


def is_zarr(path: str | os.PathLike[str]) -> bool:
    """Whether `path` is a folder that holds one image, not a folder of images."""
    return any(Path(path, mark).is_file() for mark in _ZARR_MARKS)


def can_stream(path: str | os.PathLike[str]) -> bool:
    """Whether the format is one whose parts may be read alone."""
    with decoding():
        if is_zarr(path):
            return True
        with _open(Path(path)) as file:
            return file.read(4) in _TIFF_STARTS


def may_be_deep(path: str | os.PathLike[str]) -> bool:
    """Whether it may have more than 8 bits, told without decoding it."""
    if can_stream(path):
        return True
    from huecut.io.read.formats.photos import opener_of

    with decoding(), _open(Path(path)) as file:
        start = file.read(_SIGNATURE_BYTES)
    opener_of(start)  # What is no image is not an 8-bit one.
    return start.startswith(b"\x89PNG") and start[PNG_BIT_DEPTH:].startswith(b"\x10")


def count_pages(image: Any, options: ReadOptions) -> int:
    """Told from the header, by asking for a page that no file has. An array is one page."""
    try:
        open_source(image, replace(options, page=sys.maxsize))
    except PageError as error:
        return error.count
    return 1


def _open(path: Path) -> BinaryIO:
    mode = path.stat().st_mode
    if not (stat.S_ISREG(mode) or stat.S_ISDIR(mode)):  # Opening a pipe would wait for ever.
        raise HuecutError("not a file, but a pipe, socket or device")
    return path.open("rb")


def open_source(image: Any, options: ReadOptions) -> Source:
    """TIFF and Zarr are only opened. Other formats are decoded, unless they are too large."""
    if isinstance(image, str | os.PathLike) or hasattr(image, "read"):
        with decoding():
            return _open_file(image, options)
    if hasattr(image, "getbands"):
        from huecut.io.read.formats.photos import from_pillow

        with decoding():
            return from_pillow(image, options.page, options.max_pixels or MAX_PIXELS)
    attrs = getattr(image, "attrs", {}) if hasattr(image, "dims") else {}  # xarray's
    fill = attrs.get("nodata", attrs.get("_FillValue"))
    if not isinstance(getattr(image, "dtype", None), np.dtype) or hasattr(image, "dims"):
        image = _as_array(image)
    header = array_header(image.shape, image.dtype, options.bands is not None)
    no_data = None if fill is None else float(fill)
    return ArraySource(image, replace(header, is_array=True, no_data=no_data))


def open_beside(marks: Any, page: int | None, max_pixels: int | None) -> Source:
    """A mask or the like. A stack of them goes page by page with a stack of images."""
    try:
        return open_source(marks, ReadOptions(max_pixels=max_pixels))
    except PageError:
        if page is None:
            raise
        return open_source(marks, ReadOptions(max_pixels=max_pixels, page=page))


def _as_array(image: Any) -> np.ndarray:
    if isinstance(image, list | tuple) or hasattr(image, "__array__"):
        try:
            return np.asarray(image)
        except ValueError as error:
            raise HuecutError("the image's rows differ in length") from error
    raise HuecutError(
        f"an image is a path, an array, a Pillow image or a binary file, not {type(image).__name__}"
    )


def _open_file(image: Any, options: ReadOptions) -> Source:
    if hasattr(image, "read"):
        data = image.read()
        if not isinstance(data, bytes):
            raise HuecutError("the file must be opened in binary mode")
        return _open_stream(io.BytesIO(data), data, options)
    path = Path(image).absolute()  # Workers may have another working directory.
    if is_zarr(path):
        from huecut.io.read.formats.zarr_stores import open_zarr

        return open_zarr(path, options)
    with _open(path) as file:
        return _open_stream(file, path, options)


def _open_stream(file: BinaryIO, origin: Path | bytes, options: ReadOptions) -> Source:
    start = file.read(_SIGNATURE_BYTES)
    if not start:
        raise HuecutError("the file is empty")
    if start.startswith(_TIFF_STARTS):
        from huecut.io.read.formats.tiff import TiffSource

        return TiffSource(origin, options.page, takes_planes_as_bands(options))
    from huecut.io.read.formats.photos import open_photo

    file.seek(0)
    return open_photo(file, start, options.page, options.max_pixels or MAX_PIXELS)
