"""An opened image: what its header says, and its stored samples, a window at a time."""

import logging
from abc import ABC, abstractmethod
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from dataclasses import dataclass
from typing import Any

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.raster import Georeference, PixelSize, Window

Samples = tuple[np.ndarray, np.ndarray | None]  # (h, w, bands), and (h, w) true where present

PNG_BIT_DEPTH = 24  # its place in the file
_MOST_LEADING_BANDS = 16

# EXIF orientation -> whether to swap the axes, then whether to reverse rows, and columns.
_TURNS = {
    1: (False, False, False),
    2: (False, False, True),
    3: (False, True, True),
    4: (False, True, False),
    5: (True, False, False),
    6: (True, False, True),
    7: (True, True, True),
    8: (True, True, False),
}


@dataclass(frozen=True, eq=False, kw_only=True)
class Header:
    shape: tuple[int, int]  # as stored
    bands: int
    dtype: np.dtype
    colors: tuple[int, ...]  # the bands that are read unless others are chosen, from 0
    model: str = "plain"  # or "inverted", "palette", "cmyk", "ycbcr"
    alpha: int | None = None
    alpha_may_be_data: bool = False  # GDAL marks any fourth 8-bit band as alpha
    premultiplied: bool = False
    bits: int | None = None  # where the file says how many of the type's bits are used
    palette: np.ndarray | None = None  # (n, 4) uint8 RGBA
    no_data: float | None = None
    no_data_color: tuple[float, ...] | None = None  # no-data only if every band has its value
    transparent: tuple[int, ...] | None = None  # the one colour that is
    # For each band, whether the colour that the file shows it in has red, green and blue.
    tints: tuple[tuple[bool, ...] | None, ...] | None = None
    profile: bytes | None = None
    orientation: int = 1
    georeference: Georeference | None = None
    pixel_size: PixelSize | None = None
    is_array: bool = False
    is_lossy: bool = False
    is_measurement: bool = False  # from ImageJ or NumPy: "inverted" only says how to show it
    notes: tuple[str, ...] = ()


class Source(ABC):
    header: Header
    chunk: tuple[int, int] | None = None  # what is decoded at once, if parts can be read alone

    @abstractmethod
    def read(self, window: Window) -> Samples:
        """A window of the stored image. Several threads may call this at once."""

    def overviews(self) -> list[Source]:
        """Smaller copies that hold all that this image does."""
        return []


class ArraySource(Source):
    def __init__(self, array: Any, header: Header) -> None:
        self.array, self.header = array, header

    def read(self, window: Window) -> Samples:
        samples = self.array[window.slices]
        samples = np.asanyarray(samples.compute() if hasattr(samples, "dask") else samples)
        return samples if samples.ndim == 3 else samples[..., None], None


def array_header(shape: tuple[int, ...], dtype: np.dtype, has_bands: bool) -> Header:
    """The header of a bare array. `has_bands`: its last axis is bands, and none is alpha."""
    if dtype.kind not in "buif":
        raise HuecutError(f"pixels must be real numbers, not {dtype}")
    if len(shape) not in (2, 3):
        raise HuecutError(f"an image has the shape (H, W) or (H, W, channels), not {shape}")
    if 0 in shape:
        raise HuecutError(f"the image is empty: its shape is {shape}")
    bands = shape[2] if len(shape) == 3 else 1
    moved = "channels-first; channels go last: use np.moveaxis(image, 0, -1)"
    if looks_channels_first(shape):
        raise HuecutError(f"the shape {shape} looks {moved}")
    if bands not in (1, 3, 4) and not has_bands:
        raise HuecutError(
            f'the shape {shape} has {bands} channels, not 1, 3 or 4: pass bands="all" or choose '
            "some" + f". Or it is {moved}" * (shape[0] <= 4)
        )
    alpha = 3 if bands == 4 and not has_bands else None
    colors = tuple(range(alpha or bands))
    return Header(
        shape=(shape[0], shape[1]),
        bands=bands,
        dtype=dtype,
        colors=colors,
        alpha=alpha,
        alpha_may_be_data=True,
    )


def looks_channels_first(shape: tuple[int, ...]) -> bool:
    return len(shape) == 3 and shape[0] <= _MOST_LEADING_BANDS < min(shape[1:])


def known_orientation(value: object) -> int:
    return int(value) if isinstance(value, int) and value in _TURNS else 1


def turned(array: np.ndarray, orientation: int) -> np.ndarray:
    """The upright view of a stored array."""
    swap, rows, columns = _TURNS[orientation]
    return (array.swapaxes(0, 1) if swap else array)[:: 1 - 2 * rows, :: 1 - 2 * columns]


def turned_shape(shape: tuple[int, int], orientation: int) -> tuple[int, int]:
    return (shape[1], shape[0]) if _TURNS[orientation][0] else shape


def read_turned(source: Source, window: Window, orientation: int) -> Samples:
    """The samples at `window` of the upright image, as views."""
    if orientation == 1:
        return source.read(window)
    swap, rows, columns = _TURNS[orientation]
    image_height, image_width = turned_shape(source.header.shape, orientation)
    top, left, height, width = window
    top = image_height - top - height if rows else top
    left = image_width - left - width if columns else left
    stored = Window(left, top, width, height) if swap else Window(top, left, height, width)
    samples, present = source.read(stored)
    return turned(samples, orientation), None if present is None else turned(present, orientation)


class TooLarge(HuecutError):
    """The image is past `max_pixels`."""


def check_size(shape: tuple[int, int], bands: int, limit: int) -> None:
    """Refuse from the header alone. Past four bands, each four count as another pixel."""
    if shape[0] * shape[1] * max(4, bands) > 4 * limit:
        deep = f" of {bands} bands" if bands > 4 else ""
        raise TooLarge(
            f"{shape[1]:,} x {shape[0]:,} pixels{deep} is past the limit of {limit:,} pixels: "
            "raise max_pixels (--max-pixels), or give the command a tiled TIFF, which it streams"
        )


class PageError(HuecutError):
    """No page was chosen, or one that the file does not have."""

    count = 0  # how many it has


def choose_page(count: int, page: int | None) -> int:
    """The index of the page to read."""
    if page is None and count > 1:
        error = PageError(
            f"it has {count} pages or frames: choose one with page (--page), from 1, "
            'or in a batch or a fit "all"'
        )
    elif (page or 1) > count:
        error = PageError(f"there is no page {page}: it has {count}")
    else:
        return (page or 1) - 1
    error.count = count
    raise error


def takes_planes_as_bands(options: ReadOptions) -> bool:
    """Whether `bands` can only mean the planes of a grey stack, as where slices hold channels."""
    bands = options.bands
    return options.page is None if bands == "all" else isinstance(bands, tuple) and max(bands) > 1


_is_decoding = ContextVar("huecut_is_decoding", default=False)

for _library in ("tifffile", "imagecodecs"):
    logging.getLogger(_library).addFilter(lambda record: not _is_decoding.get())


@contextmanager
def decoding() -> Iterator[None]:
    """Turn whatever a decoder raises into our error, and keep it from logging the same."""
    token = _is_decoding.set(True)
    try:
        yield
    except HuecutError, MemoryError:
        raise
    except Exception as error:  # Decoders fail on bad bytes with every kind of exception.
        if isinstance(error, OSError) and error.strerror and error.filename:
            raise HuecutError(error.strerror.lower()) from error
        cause = " ".join(str(error).split())[:200] or type(error).__name__
        raise HuecutError(f"cannot be decoded; it may be truncated or damaged ({cause})") from error
    finally:
        _is_decoding.reset(token)


@contextmanager
def naming(name: str | None) -> Iterator[None]:
    """Start the block's errors with the file's name."""
    try:
        yield
    except HuecutError as error:
        if name and not str(error).startswith(name):
            error.args = (f"{name}: {error}",)
        raise
