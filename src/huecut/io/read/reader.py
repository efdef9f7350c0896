"""An image with its options and mask. The whole of it and any block become a `Raster` alike."""

import math
from dataclasses import replace
from typing import Any

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.masks import Mask
from huecut.io.read.opening import name_of, open_source
from huecut.io.read.options import MAX_PIXELS, ReadOptions
from huecut.io.read.profiles import to_srgb, usable_profile
from huecut.io.read.ranges import (
    Extent,
    Range,
    can_exceed,
    check_within,
    foreseen_range,
    measure,
    sample_type,
    settle_range,
)
from huecut.io.read.samples import map_strips, packed, select, to_bytes
from huecut.io.read.source import Header, Samples, check_size, naming, read_turned, turned_shape
from huecut.io.read.validity import Flags, both, holds_data, is_finite, is_not_ignored
from huecut.raster import Provenance, Raster, Window
from huecut.runtime.jit import frozen


class Reader:
    """Windows are in the image as it is returned: upright, unless the options say otherwise.

    `value_range` is None until the data has been seen, if it depends on the data.
    """

    def __init__(self, image: Any, options: ReadOptions, mask: Any = None) -> None:
        self.name, self.options = name_of(image), options
        with naming(self.name):
            self.source = open_source(image, options)
            header, self._later_bands = _with_bands(self.source.header, options.bands)
            self.header = _with_usable_profile(header)
            self.orientation = header.orientation if options.orientation == "upright" else 1
            self.shape = turned_shape(header.shape, self.orientation)
            self.mask = (
                None if mask is None else Mask(mask, self.shape, options, header.orientation)
            )
            self.value_range: Range | None = foreseen_range(header, options)
            if options.ignore and self.bands != 3:
                raise HuecutError("ignore takes colours, so choose one band or three with bands")

    @property
    def bands(self) -> int:
        """How many the rasters have."""
        count = len(self._later_bands or self.header.colors)
        is_converted = self.header.model == "cmyk" and not self._later_bands
        return 3 if count == 1 or is_converted else count

    def check_fits_in_memory(self) -> None:
        limit, header = self.options.max_pixels or MAX_PIXELS, self.source.header
        with naming(self.name):
            check_size(header.shape, header.bands, limit)
            check_size(self.source.chunk or (1, 1), header.bands, max(limit, MAX_PIXELS))

    def whole(self) -> Raster:
        values, valid, extent = self.scan(*self.read(Window(0, 0, *self.shape)))
        return self.convert(values, valid, self.provenance(extent))

    def read(self, window: Window) -> Samples:
        """The stored samples at `window`, and where the file and the mask let them count."""
        with naming(self.name):
            samples, present = read_turned(self.source, window, self.orientation)
            return samples, both(present, self.mask.read(window) if self.mask else None)

    def scan(self, samples: np.ndarray, valid: Flags) -> tuple[np.ndarray, Flags, Extent]:
        """The colour values of stored samples, which of them count, and the extent of those."""
        header = self.header
        valid = both(valid, holds_data(samples, header))
        samples = np.asarray(samples)
        values = select(samples, header.colors)
        if header.palette is not None:
            indices = values[..., 0].view(np.uint8) if values.dtype == np.bool_ else values[..., 0]
            values = np.ascontiguousarray(header.palette[:, :3]).take(indices, axis=0, mode="clip")
        elif header.premultiplied and header.alpha is not None:
            values = _unmultiplied(values, samples[..., header.alpha], header)
        if self.value_range and not can_exceed(header, self.value_range):
            return values, valid, Extent()
        extent = measure(values, valid)
        if extent.high == math.inf or extent.low == -math.inf:
            valid = both(valid, is_finite(values))
            extent = measure(values, valid)
        return values, valid, extent

    def provenance(self, extent: Extent) -> Provenance:
        """Settle the range, or refuse, given the extent of the whole image."""
        header = self.header
        with naming(self.name):
            value_range, notes = settle_range(header, self.options, extent)
        return Provenance(
            value_range=value_range,
            sample_type=sample_type(header),
            is_range_inferred=bool(notes) and foreseen_range(header, self.options) is None,
            orientation=header.orientation,
            georeference=header.georeference,
            notes=header.notes + notes,
        )

    def block(self, samples: np.ndarray, valid: Flags) -> tuple[Raster, Extent]:
        """Part of the image on the scale of the whole, which must be known by now."""
        assert self.value_range is not None
        values, valid, extent = self.scan(samples, valid)
        with naming(self.name):
            check_within(extent, self.value_range, self.options)
        return self.convert(values, valid, Provenance(value_range=self.value_range)), extent

    def convert(self, values: np.ndarray, valid: Flags, provenance: Provenance) -> Raster:
        levels = to_srgb(to_bytes(values, provenance.value_range), self.header)
        pixels = packed(select(levels, self._later_bands) if self._later_bands else levels)
        valid = both(valid, is_not_ignored(pixels, self.options))
        is_partial = valid is not None and not valid.all()
        return Raster(frozen(pixels), frozen(valid) if is_partial else None, provenance)  # type: ignore[arg-type]


def _with_bands(header: Header, bands: Any) -> tuple[Header, tuple[int, ...] | None]:
    """The header with the chosen stored bands; or else the bands to choose from converted RGB."""
    if bands is None:
        return header, None
    is_converted = header.model in ("palette", "cmyk", "ycbcr")
    count = 3 if is_converted else header.bands
    if bands == "all":
        chosen = tuple(band for band in range(count) if is_converted or band != header.alpha)
    elif max(bands) > count:
        raise HuecutError(f"there is no band {max(bands)}: it has {count}, counted from 1")
    else:
        chosen = tuple(band - 1 for band in bands)
    if is_converted:
        return header, chosen
    return replace(
        header,
        colors=chosen,
        alpha=None if header.alpha in chosen else header.alpha,  # Near infrared is often so marked.
        profile=header.profile if chosen == header.colors else None,
        notes=tuple(note for note in header.notes if "bands=" not in note),
    ), None


def _with_usable_profile(header: Header) -> Header:
    if not header.profile:
        return header
    bands = 3 if header.model == "palette" else len(header.colors)
    is_bands = bands == 4 and header.model != "cmyk"
    profile, notes = usable_profile(bytes(header.profile), 0 if is_bands else bands)
    return replace(header, profile=profile, notes=header.notes + notes)


def _unmultiplied(values: np.ndarray, alpha: np.ndarray, header: Header) -> np.ndarray:
    is_float = values.dtype.kind == "f"
    opaque = 1 if is_float else 2 ** (header.bits or 8 * values.itemsize) - 1
    straight = np.empty(values.shape, values.dtype)

    def divide(rows: slice) -> None:
        share = np.where(alpha[rows] > 0, alpha[rows] / opaque, 1)
        divided = values[rows] / np.minimum(share, 1)[..., None]
        straight[rows] = divided if is_float else np.minimum(np.rint(divided), opaque)

    map_strips(divide, values.shape)
    return straight
