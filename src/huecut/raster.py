"""An image as the algorithms see it, whatever file or array it came from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

type Range = tuple[float, float]


class PixelSize(NamedTuple):
    """The sides of one of the file's own pixels, along the labels' columns and rows."""

    x: float
    y: float
    unit: str  # such as "µm", "m" or "degree"


class Georeference(NamedTuple):
    """Where pixels lie on the ground: a GeoTIFF's own tags, as tifffile's `extratags`."""

    tags: tuple[tuple[Any, ...], ...]


class Window(NamedTuple):
    """Where a tile lies in its image."""

    top: int
    left: int
    height: int
    width: int

    @property
    def slices(self) -> tuple[slice, slice]:
        return slice(self.top, self.top + self.height), slice(self.left, self.left + self.width)

    def padded(self, margin: int, image_shape: tuple[int, int]) -> Window:
        top, left = max(0, self.top - margin), max(0, self.left - margin)
        bottom = min(self.top + self.height + margin, image_shape[0])
        right = min(self.left + self.width + margin, image_shape[1])
        return Window(top, left, bottom - top, right - left)

    def within(self, outer: Window) -> Window:
        return self._replace(top=self.top - outer.top, left=self.left - outer.left)


@dataclass(frozen=True)
class Provenance:
    """What reading did to an image, and what its outputs need to know.

    Attributes
    ----------
    value_range : (float, float)
        The stored values of black and white.
    working_range : tuple of (float, float), or None
        For each band, the stored values that became levels 0 and 255, where deep data fills only a
        small part of `value_range`.
    sample_type : str
        The stored type, such as "uint16".
    bands : tuple of int
        The file's number for each band that was read, counted from 1.
    pixel_size : (x, y, unit) or None
        The sides of one pixel, where the file records them.
    orientation : int
        The file's EXIF orientation; 1 is upright.
    georeference : object or None
        A GeoTIFF's place on the ground, which exports keep.
    reduction : int
        How many stored pixels make one pixel of the labels, along each axis.
    notes : tuple of str
        Whatever reading left out, clipped or assumed.
    """

    value_range: Range = (0, 255)
    working_range: tuple[Range, ...] | None = None
    sample_type: str = "uint8"
    is_range_inferred: bool = False  # from the data, rather than given or the type's own
    bands: tuple[int, ...] = (1, 2, 3)  # the file's number for each band of values; 0 for none
    is_reversed_array: bool = False  # an array read with bands=[3, 2, 1]
    pixel_size: PixelSize | None = None
    orientation: int = 1
    georeference: Georeference | None = None
    reduction: int = 1
    full_shape: tuple[int, int] | None = None  # if reduced: the last row and column end there
    notes: tuple[str, ...] = ()

    @property
    def has_end_levels(self) -> bool:
        """Whether levels 0 and 255 stand for black and white, outside the working range."""
        return min(self.working_range or [self.value_range])[0] > self.value_range[0]

    def true_colors(self, colors: np.ndarray) -> np.ndarray:
        """(..., 3) uint8 colours of a raster's pixels, as they are between black and white."""
        if self.working_range is None:
            return colors
        lows, highs = shown_as_rgb(np.transpose(self.working_range))
        black, white = self.value_range
        stored = lows + (np.arange(256)[:, None] + 0.5) * (highs - lows) / 256
        table = ((stored - black) * 256 / (white - black)).clip(0, 255).astype(np.uint8)
        if self.has_end_levels:
            table[0], table[255] = 0, 255
        return table[colors, np.arange(3)]


@dataclass(frozen=True)
class Raster:
    """`pixels` is (H, W, bands) uint8, contiguous and read-only. Three bands are sRGB.

    `valid` is (H, W) bool, contiguous and read-only, or None where every pixel counts.
    """

    pixels: np.ndarray
    valid: np.ndarray | None = None
    provenance: Provenance = Provenance()
    stored: np.ndarray | None = None  # the `values`, where they were kept and are not the pixels

    @property
    def values(self) -> np.ndarray | None:
        """(H, W, n) the chosen bands in the file's own type and units; perhaps a strided view.

        Grey has one band, and `provenance.bands` numbers them. Values that do not count may be
        NaN. None for deep data that was read reduced, or without `keep_values`.
        """
        provenance = self.provenance
        if self.stored is not None or provenance.sample_type != "uint8":
            return self.stored
        return self.pixels[..., :1] if len(provenance.bands) == 1 else self.pixels

    @property
    def shape(self) -> tuple[int, int]:
        return self.pixels.shape[0], self.pixels.shape[1]

    @property
    def bands(self) -> int:
        return self.pixels.shape[2]


def shown_as_rgb(values: np.ndarray) -> np.ndarray:
    """(..., bands) as (..., 3): the first three bands, the last repeated if there are fewer."""
    bands = values.shape[-1]
    return values if bands == 3 else values[..., np.minimum(np.arange(3), bands - 1)]
