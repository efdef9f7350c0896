"""Reading an image as the commands do, and sampling it for a screen."""

from io import BytesIO
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from huecut.pipeline.reduction import reduced_shape, reduction_for
from huecut.raster import Raster, shown_as_rgb
from huecut.runtime.jit import frozen


class Grid(NamedTuple):
    """Square cells of `step` pixels over part of an image. The last ones may overhang its edge."""

    left: int
    top: int
    columns: int
    rows: int
    step: int

    @classmethod
    def over(cls, shape: tuple[int, int], most_cells: int) -> Grid:
        step = reduction_for(shape, most_cells)
        rows, columns = reduced_shape(shape, step)
        return cls(0, 0, columns, rows, step)

    def sample(self, array: np.ndarray, reduction: int = 1) -> np.ndarray:
        """The value at each cell's centre, of an (H, W, ...) array or of a reduced copy of one."""
        for axis, (start, count) in enumerate([(self.top, self.rows), (self.left, self.columns)]):
            centres = start + self.step // 2 + self.step * np.arange(count)
            array = array.take(centres // reduction, axis, mode="clip")
        return array

    def raster(self, raster: Raster) -> Raster:
        """The pixel at each cell's centre."""
        valid = None if raster.valid is None else frozen(self.sample(raster.valid))
        return Raster(frozen(self.sample(raster.pixels)), valid, raster.provenance)

    def photo(self, raster: Raster) -> Image.Image:
        """Each cell's mean colour."""
        part = raster.pixels[self.top :, self.left :]
        part = part[: self.rows * self.step, : self.columns * self.step]
        return Image.fromarray(shown_as_rgb(part)).reduce(self.step)


def encoded(picture: Image.Image, format: str, **options: Any) -> bytes:
    file = BytesIO()
    picture.save(file, format, **options)
    return file.getvalue()
