"""The pictures that raters see.

A result's pictures depend only on which pixels share a label: never on the labels' numbers or on
any colour that a method chose. Equal segmentations give equal bytes.
"""

import numpy as np
from PIL import Image

from huecut.measure.colors import color_totals, mean_colors
from huecut.raster import Raster
from huecut.web.images import Grid, encoded

_MOST_PIXELS = 1_000_000
_LEFT_OUT = 24  # the page's own dark grey


class Canvas:
    """One photo at the size shown, on which every method's result is drawn."""

    def __init__(self, raster: Raster):
        self._grid = Grid.over(raster.shape, _MOST_PIXELS)
        self._pixels = np.array(self._grid.photo(raster))
        self._counted = np.ones(self._pixels.shape[:2], bool)
        if raster.valid is not None:
            self._counted = self._grid.sample(raster.valid)
        self._pixels[~self._counted] = _LEFT_OUT

    def photo(self) -> bytes:
        return encoded(Image.fromarray(self._pixels), "PNG", compress_level=3)

    def result(self, labels: np.ndarray) -> tuple[bytes, bytes]:
        """PNGs of each label in its mean colour, and of the borders alone."""
        # Only the photo says what is left out: in other tools' labels, 0 is a class like any other.
        values, numbers = np.unique(self._grid.sample(labels), return_inverse=True)
        numbers = np.where(self._counted, numbers + 1, 0)
        totals = color_totals(self._pixels.reshape(-1, 3), None, numbers.ravel(), len(values) + 1)
        colors = mean_colors(totals, np.zeros(3, np.uint8))[numbers]
        border = np.zeros(numbers.shape, np.uint8)
        border[1:] |= numbers[1:] != numbers[:-1]
        border[:, 1:] |= numbers[:, 1:] != numbers[:, :-1]
        lines = Image.fromarray(border)
        lines.putpalette([0, 0, 0, 255, 235, 0])
        return (
            encoded(Image.fromarray(colors), "PNG", compress_level=3),
            encoded(lines, "PNG", transparency=0),
        )
