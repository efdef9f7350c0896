"""Labels that the pipeline made, as an image that further stages can visit."""

from typing import Any

import numpy as np

from huecut.io.read.options import ReadOptions
from huecut.io.read.ranges import Extent
from huecut.io.read.reader import Reader
from huecut.pipeline.images import InMemory, Streamed, TiledImage
from huecut.raster import Provenance, Raster, Window


class LabelImage:
    """An array, a Dask array or a tiled TIFF of labels. They are its `tiles`' one band, unscaled.

    Tiles are visited by this machine's threads, since only it is sure to see the file.
    """

    def __init__(self, labels: Any) -> None:
        self._reader = _Unscaled(labels, ReadOptions())
        self._reader.value_range = 0, 1  # Any will do, and spares the pass that looks for one.
        self._reader.source.chunk = getattr(labels, "chunksize", self._reader.source.chunk)
        self.tiles: TiledImage = (
            InMemory(Raster(labels[..., None]))
            if isinstance(labels, np.ndarray)
            else Streamed(self._reader)
        )

    def read(self, window: Window) -> np.ndarray:
        return np.asarray(self._reader.read(window)[0][..., 0])


class _Unscaled(Reader):
    def block(self, samples: np.ndarray, *_: Any) -> tuple[Raster, Extent]:
        return Raster(np.asarray(samples)), Extent()

    def provenance(self, *_: Any) -> Provenance:
        return Provenance()
