"""An image as the algorithms see it, whatever file or array it came from."""

from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np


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
    """What reading did to an image, and what its outputs need to know."""

    value_range: tuple[float, float] = (0, 255)  # the stored values that became 0 and 255
    sample_type: str = "uint8"
    is_range_inferred: bool = False  # from the data, rather than given or the type's own
    orientation: int = 1  # the file's EXIF orientation
    georeference: Georeference | None = None
    reduction: int = 1  # stored pixels to one pixel here, along each axis
    full_shape: tuple[int, int] | None = None  # if reduced: the last row and column end there
    notes: tuple[str, ...] = ()  # for the user: an inferred range, an ignored profile


@dataclass(frozen=True)
class Raster:
    """`pixels` is (H, W, bands) uint8, contiguous and read-only. Three bands are sRGB.

    `valid` is (H, W) bool, contiguous and read-only, or None where every pixel counts.
    """

    pixels: np.ndarray
    valid: np.ndarray | None = None
    provenance: Provenance = Provenance()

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
