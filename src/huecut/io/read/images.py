"""Any image, as a `Raster`."""

import os
from collections import Counter
from dataclasses import replace
from typing import Any

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.masks import Mask
from huecut.io.read.opening import name_of, open_source
from huecut.io.read.options import MAX_PIXELS, ReadOptions
from huecut.io.read.reader import Reader
from huecut.io.read.samples import select
from huecut.io.read.source import check_size, naming, read_turned, turned_shape
from huecut.io.read.validity import leave_out, left_out_notes
from huecut.raster import Raster, Window
from huecut.runtime.jit import frozen

# In lower case. A Zarr store is a folder, whatever its name: see `is_zarr`.
IMAGE_SUFFIXES = frozenset(
    {".jpg", ".jpeg", ".jpe", ".jfif", ".mpo", ".png", ".bmp", ".gif", ".webp"}
    | {".heic", ".heif", ".hif", ".avif", ".tif", ".tiff", ".btf", ".tf8"}
    | {".svs", ".qptiff", ".ndpi"}
)
_DEFAULTS = ReadOptions()


def read_image(
    source: Any,
    options: ReadOptions = _DEFAULTS,
    mask: Any = None,
    *,
    may_narrow: bool = True,
    keep_values: bool = False,
) -> Raster:
    """Read a path, an array, a Pillow image or a binary file, whole.

    A contiguous (H, W, 3) uint8 array is not copied. `mask` is an (H, W) array or an image, true or
    not black where pixels count. A `Raster` has been read already, so only `mask` applies to it.
    `may_narrow` lets deep data choose a working range. `keep_values` keeps `Raster.values`.
    """
    if _is_ready(source, options):
        source = Raster(frozen(source))
    if not isinstance(source, Raster):
        reader = Reader(source, options, mask, may_narrow)
        if not isinstance(source, np.ndarray):
            reader.check_fits_in_memory()
        return reader.whole(keep_values)
    if mask is None:
        return source
    provenance, tally = source.provenance, Counter[str]()
    flags = Mask(mask, source.shape, options, provenance.orientation)
    valid = leave_out(source.valid, [("mask", flags.read(Window(0, 0, *source.shape)))], tally)
    return replace(
        source,
        valid=None if valid is None or valid.all() else frozen(valid),
        provenance=replace(provenance, notes=(*provenance.notes, *left_out_notes(tally))),
    )


def read_label_image(path: str | os.PathLike[str], max_pixels: int | None = None) -> np.ndarray:
    """A label image as (H, W) whole numbers: its grey levels or palette indices, 0 like any other.

    Where its classes are colours, each is the number 0xRRGGBB.
    """
    with naming(name_of(path)):
        source = open_source(path, ReadOptions(max_pixels=max_pixels))
        header = source.header
        check_size(header.shape, header.bands, max_pixels or MAX_PIXELS)
        window = Window(0, 0, *turned_shape(header.shape, header.orientation))
        samples = read_turned(source, window, header.orientation)[0]
        return label_values(select(samples, header.colors))


def label_values(values: np.ndarray) -> np.ndarray:
    """The (H, W) whole numbers that a label image's (H, W, bands) values stand for."""
    labels = values[..., 0]
    if values.shape[2] > 1 and (values != labels[..., None]).any():
        if values.shape[2] != 3 or values.dtype != np.uint8:
            raise HuecutError("a label image has one band, or is 8-bit RGB")
        return values @ np.array([1 << 16, 1 << 8, 1], np.int32)
    if labels.dtype.kind == "f":
        if not (np.isfinite(labels).all() and (labels == np.rint(labels)).all()):
            raise HuecutError("a label image holds whole numbers, and this does not")
        return labels.astype(np.int64)
    return labels.astype(np.uint8 if labels.dtype == np.bool_ else labels.dtype, order="C")


def _is_ready(source: Any, options: ReadOptions) -> bool:
    """The usual case, which has to cost nothing."""
    return (
        type(source) is np.ndarray
        and source.dtype == np.uint8
        and source.shape[2:] == (3,)
        and source.size > 0
        and source.flags.c_contiguous
        and options.value_range in (None, (0, 255))
        and not (options.bands or options.ignore or options.working_range)
        and options.channel_order != "bgr"
    )
