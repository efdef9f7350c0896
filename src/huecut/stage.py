"""The contract between the pipeline and each of its steps."""

from copy import copy
from typing import Any, NamedTuple, Self

import numpy as np

from huecut.raster import Raster, Window


class Tile(NamedTuple):
    """Part of an image, with a margin round it wherever the image goes on."""

    padded: Raster
    padded_window: Window
    window: Window  # without the margin
    image_shape: tuple[int, int]
    is_streamed: bool = False  # whether its stage will see many more, so that large tables pay

    @classmethod
    def whole(cls, raster: Raster) -> Self:
        window = Window(0, 0, *raster.shape)
        return cls(raster, window, window, raster.shape)

    def crop(self, array: np.ndarray) -> np.ndarray:
        """An array of the padded shape, without its margin."""
        return np.ascontiguousarray(array[self.window.within(self.padded_window).slices])

    @property
    def core(self) -> Raster:
        """The raster without its margin."""
        if self.window == self.padded_window:
            return self.padded
        valid = None if self.padded.valid is None else self.crop(self.padded.valid)
        stored, own = self.padded.stored, self.window.within(self.padded_window).slices
        stored = None if stored is None else stored[own]
        return Raster(self.crop(self.padded.pixels), valid, self.padded.provenance, stored)


class Stage:
    """What is done with tiles. Each worker gets a `fresh` copy, perhaps by pickle.

    Tiles reach workers in any order, so statistics must add up exactly: counts, not floats.
    """

    margin = 0  # pixels needed on each side of a tile
    statistics: Any = None

    def fresh(self) -> Self:
        return copy(self)

    def visit(self, tile: Tile) -> Any:
        """Add the tile to `statistics`, and return whatever must be passed on at once."""

    def total(self) -> Any:
        """The statistics of all the tiles that this copy visited."""
        return self.statistics


def plus(first: Any, second: Any) -> Any:
    """The sum of two statistics, where None is nothing."""
    return second if first is None else first if second is None else first + second
