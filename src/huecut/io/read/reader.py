"""An image with its options and mask. The whole of it and any block become a `Raster` alike."""

import math
from collections import Counter
from dataclasses import replace
from typing import Any, NamedTuple

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.bands import in_array_order, is_reversed_array, with_bands
from huecut.io.read.content import Content, Scale, find_content
from huecut.io.read.masks import Mask
from huecut.io.read.opening import name_of, open_source
from huecut.io.read.options import MAX_PIXELS, ReadOptions
from huecut.io.read.profiles import to_srgb, usable_profile
from huecut.io.read.ranges import (
    can_exceed,
    check_scale,
    foreseen_scale,
    sample_kind,
    sample_type,
    scale_notes,
    settle_scale,
)
from huecut.io.read.samples import map_strips, packed, select, to_bytes
from huecut.io.read.source import ArraySource, Header, check_size, naming, read_turned, turned_shape
from huecut.io.read.survey import Extent, count_beyond, extremes, is_black_or_white, sample_pixels
from huecut.io.read.validity import (
    Flags,
    both,
    greatest_opacity,
    is_finite,
    is_not_ignored,
    leave_out,
    left_out_notes,
    stored_reasons,
)
from huecut.raster import Provenance, Range, Raster, Window
from huecut.runtime.jit import frozen


class Stored(NamedTuple):
    """A window of an image as its file holds it."""

    samples: np.ndarray  # (h, w, bands)
    present: Flags  # by the file's own mask
    wanted: Flags  # by the user's


class _Scanned(NamedTuple):
    values: np.ndarray  # (h, w, colour bands)
    valid: Flags
    extent: Extent


class Reader:
    """Windows are in the image as it is returned: upright, unless the options say otherwise.

    Before any `block`, call `find_opacity`. Then, if `value_range` is None, the data decides it:
    `settle` it from the `survey` of every tile. Only with `may_narrow` may that choose a working
    range, as classes that exist already have their own.
    """

    def __init__(
        self, image: Any, options: ReadOptions, mask: Any = None, may_narrow: bool = True
    ) -> None:
        self.name, self.options, self._may_narrow = name_of(image), options, may_narrow
        self.content: Content | None = None
        self._opaque: float | None = None
        with naming(self.name):
            self.source = open_source(image, options)
            header, self._later_bands = with_bands(self.source.header, options)
            self._numbers = tuple(band + 1 for band in header.colors)
            self.header = _with_usable_profile(in_array_order(header, options))
            self.orientation = header.orientation if options.orientation == "upright" else 1
            self.shape = turned_shape(header.shape, self.orientation)
            self.mask = (
                None if mask is None else Mask(mask, self.shape, options, header.orientation)
            )
            self._take(foreseen_scale(header, options))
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

    def whole(self, keep_values: bool = False) -> Raster:
        raster, extent = self._convert(self._scan_whole(), keep_values)
        return replace(raster, provenance=self.provenance(extent))

    def survey_whole(self) -> None:
        """Settle the range, and convert nothing."""
        self._scan_whole()

    def read(self, window: Window) -> Stored:
        with naming(self.name):
            samples, present = read_turned(self.source, window, self.orientation)
            return Stored(samples, present, self.mask.read(window) if self.mask else None)

    def find_opacity(self) -> None:
        if self.header.alpha is not None or self.header.palette is not None:
            with naming(self.name):
                self._opaque = greatest_opacity(self.source)

    def survey(self, stored: Stored, window: Window) -> Extent:
        return _sampled(self._scan(stored, ...), window)

    def settle(self, extent: Extent) -> None:
        self.content = find_content(extent, sample_kind(self.header))
        with naming(self.name):
            self._take(settle_scale(self.header, self.options, self.content, self._may_narrow))

    def block(
        self, samples: np.ndarray, present: Flags, wanted: Flags, own: Any = ...
    ) -> tuple[Raster, Extent]:
        """Part of the image on the scale of the whole. The extent is of its slices `own` alone."""
        return self._convert(self._scan(Stored(samples, present, wanted), own), True, own)

    def provenance(self, extent: Extent) -> Provenance:
        """Given the extent of the whole image. Refuses one that lies outside its range."""
        header, options, scale = self.header, self.options, self._scale
        if self.content is None or options.value_range:
            with naming(self.name):
                check_scale(header, options, scale, extent)
        notes = [*header.notes, *scale_notes(options, scale, extent)]
        notes += left_out_notes(extent.tally, header)
        return replace(self._provenance(), notes=tuple(notes))

    @property
    def _scale(self) -> Scale:
        assert self.value_range is not None
        return Scale(self.value_range, self._working_range, self._is_guess)

    def _take(self, scale: Scale | None) -> None:
        self.value_range: Range | None = scale.value_range if scale else None
        self._is_guess = bool(scale and scale.is_guess)
        working = scale.working_range if scale else None
        if working and len(working) != self.bands:
            raise HuecutError(f"the model takes {len(working)} bands, and this has {self.bands}")
        if working and (self._later_bands or not sample_kind(self.header).can_narrow):
            kind = self.header.model
            raise HuecutError(f"the working range of these classes does not hold for {kind} data")
        self._working_range = working
        if working and self.header.profile:
            note = "its ICC profile was not applied, as it does not hold for a working range"
            self.header = replace(self.header, profile=None, notes=(*self.header.notes, note))

    def _provenance(self) -> Provenance:
        header, size = self.header, self.header.pixel_size
        if size and self.orientation > 4:
            size = size._replace(x=size.y, y=size.x)
        return Provenance(
            value_range=self._scale.value_range,
            working_range=self._working_range,
            sample_type=sample_type(header),
            is_range_inferred=self._is_guess,
            bands=(1, 2, 3) if header.model == "palette" else self._numbers,
            is_reversed_array=is_reversed_array(header, self.options),
            orientation=header.orientation,
            georeference=header.georeference,
            pixel_size=size,
        )

    def _scan_whole(self) -> _Scanned:
        window = Window(0, 0, *self.shape)
        stored = self.read(window)
        if self.header.alpha is not None or self.header.palette is not None:
            in_hand = ArraySource(stored.samples, replace(self.header, shape=self.shape))
            self._opaque = greatest_opacity(in_hand)
        scanned = self._scan(stored, ...)
        if self.value_range is None:
            self.settle(_sampled(scanned, window))
        return scanned

    def _scan(self, stored: Stored, own: Any) -> _Scanned:
        """The colour values of stored samples, which of them count, and the extent of those."""
        header, tally = self.header, Counter[str]()
        reasons = [("mask", stored.wanted), ("absent", stored.present)]
        reasons += stored_reasons(stored.samples, header, self._opaque)
        valid, samples = leave_out(None, reasons, tally, own), np.asarray(stored.samples)
        values = select(samples, header.colors)
        if header.palette is not None:
            indices = values[..., 0].view(np.uint8) if values.dtype == np.bool_ else values[..., 0]
            values = np.ascontiguousarray(header.palette[:, :3]).take(indices, axis=0, mode="clip")
        elif header.premultiplied and header.alpha is not None:
            values = _unmultiplied(values, samples[..., header.alpha], header)
        low, high = math.inf, -math.inf
        if self.value_range is None or can_exceed(header, self._scale):
            low, high = extremes(values, valid)
            if high == math.inf or low == -math.inf:
                valid = leave_out(valid, [("not finite", is_finite(values))], tally, own)
                low, high = extremes(values, valid)
        pixels = math.prod(values[own].shape[:2]) - tally.total()
        return _Scanned(values, valid, Extent(low, high, pixels, tally))

    def _convert(
        self, scanned: _Scanned, keep_values: bool, own: Any = ...
    ) -> tuple[Raster, Extent]:
        (values, valid, extent), (black, white) = scanned, self._scale.value_range
        ranges = self._working_range or ((black, white),) * values.shape[2]
        if self._working_range and self.header.model == "inverted":
            ranges = tuple((black + white - high, black + white - low) for low, high in ranges)
        tally = extent.tally.copy()
        if any(extent.low < low or extent.high > high for low, high in ranges):
            widened = np.broadcast_to(values, (*values.shape[:2], len(ranges)))
            counted = None if valid is None else valid[own]
            if self._provenance().has_end_levels:
                counted = both(counted, ~is_black_or_white(values[own], (black, white)))
            tally += count_beyond(widened[own], counted, ranges)
        pixels = self._pixels(values, ranges)
        if self.options.ignore:
            true = self._pixels(values, ((black, white),)) if self._working_range else pixels
            valid = leave_out(valid, [("ignored", is_not_ignored(true, self.options))], tally, own)
        is_partial = valid is not None and not valid.all()
        is_as_stored = (
            values.dtype == np.uint8
            and set(ranges) == {(0, 255)}
            and self.header.model in ("plain", "palette")
            and not (self.header.profile or self._later_bands)
        )
        raster = Raster(
            frozen(pixels),
            frozen(valid) if is_partial else None,  # type: ignore[arg-type]
            self._provenance(),
            values if keep_values and not is_as_stored else None,
        )
        return raster, replace(extent, tally=tally)

    def _pixels(self, values: np.ndarray, ranges: tuple[Range, ...]) -> np.ndarray:
        if len(set(ranges)) == 1:
            levels = to_bytes(values, ranges[0])
        else:
            bands = np.broadcast_to(values, (*values.shape[:2], len(ranges)))
            levels = np.dstack([to_bytes(bands[..., i, None], r) for i, r in enumerate(ranges)])
        levels = to_srgb(levels, self.header)
        return packed(select(levels, self._later_bands) if self._later_bands else levels)


def _sampled(scanned: _Scanned, window: Window) -> Extent:
    values, valid, extent = scanned
    return replace(extent, sample=sample_pixels(values, valid, extent.pixels, window))


def _with_usable_profile(header: Header) -> Header:
    if not header.profile:
        note = "its CMYK has no profile, and was converted by the plain formula"
        return replace(header, notes=(*header.notes, note)) if header.model == "cmyk" else header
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
