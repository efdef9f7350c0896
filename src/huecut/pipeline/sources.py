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


def is_large(image: Any, reading: ReadOptions) -> bool:
    """Whether it is a file that can be streamed, and should be. Reads only a header."""
    with naming(name_of(image)):
        is_tiled = isinstance(image, str | PathLike) and can_stream(image)
        return is_tiled and should_stream(Reader(image, reading))


def open_image(
    image: Any,
    reading: ReadOptions,
    mask: Any = None,
    client: Any = None,
    *,
    stream: bool = False,
    may_narrow: bool = False,
) -> TiledImage:
    """The image as tiles, whose rasters have their `values`.

    With `stream`, for a caller that needs no label image, a large file is not read whole. With
    `may_narrow`, for one that will find this image's own classes, it may choose a working range.
    """
    if hasattr(image, "dask"):
        from huecut.pipeline.dask_arrays import DaskArray

        return DaskArray(image, reading, mask, may_narrow)
    if stream and is_large(image, reading):
        return Streamed(Reader(image, reading, mask, may_narrow), client)
    return InMemory(read_image(image, reading, mask, may_narrow=may_narrow, keep_values=True))
