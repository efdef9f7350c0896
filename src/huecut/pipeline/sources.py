"""From whatever a user passes to an image for the pipeline."""

from os import PathLike
from typing import Any

from huecut.io.read.images import read_image
from huecut.io.read.opening import can_stream, name_of
from huecut.io.read.options import ReadOptions
from huecut.io.read.reader import Reader
from huecut.io.read.source import naming
from huecut.pipeline.images import InMemory, Streamed, TiledImage
from huecut.pipeline.tiles import should_stream
from huecut.raster import Provenance, Window


def is_large(image: Any, reading: ReadOptions) -> bool:
    """Whether it is a file that can be streamed, and should be. Reads only a header."""
    with naming(name_of(image)):
        is_tiled = isinstance(image, str | PathLike) and can_stream(image)
        return is_tiled and should_stream(Reader(image, reading))


def open_image(
    image: Any, reading: ReadOptions, mask: Any = None, client: Any = None, *, stream: bool = False
) -> TiledImage:
    """With `stream`, for a caller that needs no label image, a large file is not read whole."""
    if hasattr(image, "dask"):
        from huecut.pipeline.dask_arrays import DaskArray

        return DaskArray(image, reading, mask)
    if stream and is_large(image, reading):
        return Streamed(Reader(image, reading, mask), client)
    return InMemory(read_image(image, reading, mask))


def inferred_scale(
    image: Any, reading: ReadOptions, mask: Any, client: Any = None
) -> Provenance | None:
    """How it would be read by itself; None, from its header, unless its data sets the range."""
    reader = Reader(image, reading, mask)
    if reader.value_range:
        return None
    if should_stream(reader):
        return Streamed(reader, client).provenance
    reader.check_fits_in_memory()
    return reader.provenance(reader.scan(*reader.read(Window(0, 0, *reader.shape)))[2])
