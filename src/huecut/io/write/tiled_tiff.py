"""A tiled label TIFF, whose tiles are compressed wherever their blocks are labelled."""

from collections.abc import Iterator
from pathlib import Path

import imagecodecs
import numpy as np

from huecut.raster import Georeference, Window

_LEVEL = 2  # On labels, zlib-ng's is as small as libdeflate's fastest, and faster.
_CLASSIC_BYTES = 3 << 30  # Past this, a file may outgrow 32-bit offsets.
NO_DATA_IS_0 = (42113, "s", 0, "0", True)  # GDAL's tag: left-out pixels are transparent on a map

Tiles = list[list[bytes]]  # a block's, row by row


def encode_tiles(labels: np.ndarray, tile: tuple[int, int]) -> Tiles:
    def encode(top: int, left: int) -> bytes:
        part = labels[top : top + tile[0], left : left + tile[1]]
        if part.shape != tile:
            part = np.pad(part, [(0, tile[0] - part.shape[0]), (0, tile[1] - part.shape[1])])
        return bytes(imagecodecs.zlibng_encode(part.tobytes(), level=_LEVEL))

    lefts = range(0, labels.shape[1], tile[1])
    return [[encode(top, left) for left in lefts] for top in range(0, len(labels), tile[0])]


def write_tiles(
    path: Path,
    blocks: Iterator[tuple[Window, Tiles]],
    shape: tuple[int, int],
    dtype: np.dtype,
    tile: tuple[int, int],
    georeference: Georeference | None,
) -> None:
    """Write blocks that arrive row by row, holding one row of them, compressed."""
    import tifffile

    def tiles() -> Iterator[bytes]:
        row: list[Tiles] = []
        for window, block in blocks:
            row.append(block)
            if window.left + window.width == shape[1]:
                for lines in zip(*row, strict=True):
                    yield from (data for line in lines for data in line)
                row = []

    tifffile.imwrite(
        path,
        tiles(),
        shape=shape,
        dtype=dtype,
        tile=tile,
        compression="zlib",
        photometric="minisblack",
        bigtiff=shape[0] * shape[1] * dtype.itemsize > _CLASSIC_BYTES,
        metadata=None,
        extratags=[*georeference.tags, NO_DATA_IS_0] if georeference else None,
    )
    next(blocks, None)  # tifffile stops at the last tile; let `blocks` come to its end.
