"""PNG writing for pictures made of few values.

Row filters gain nothing on labels, and trying them is most of a general encoder's time. Unfiltered
rows through zlib-ng's level 2 are several times faster than Pillow, and no larger.
"""

import struct
import zlib
from pathlib import Path

import imagecodecs
import numpy as np

from huecut.io.write.atomic import atomic_path

_GREY, _INDEXED, _RGBA = 0, 3, 6
_CHUNK_BYTES = 1 << 22


def compress(values: np.ndarray) -> bytes:
    """The image data of (H, W) uint8 or uint16 values, or of (H, W, 4) uint8 colours."""
    stored = np.ascontiguousarray(values, values.dtype.newbyteorder(">"))
    stored = stored.reshape(len(values), -1).view(np.uint8)
    rows = np.empty((len(stored), 1 + stored.shape[1]), np.uint8)
    rows[:, 0] = 0  # each row's filter: none
    rows[:, 1:] = stored
    return bytes(imagecodecs.zlibng_encode(rows, level=2))


def write(
    path: Path, values: np.ndarray, palette: np.ndarray | None = None, data: bytes | None = None
) -> None:
    """Write `values` as greyscale or RGBA, or as indices into an (n, 4) uint8 RGBA `palette`.

    `data` is `compress(values)`, for a caller that has it already.
    """
    kind = _INDEXED if palette is not None else _GREY if values.ndim == 2 else _RGBA
    height, width = values.shape[:2]
    chunks: list[tuple[bytes, bytes | memoryview]] = [
        (b"IHDR", struct.pack(">IIBBBBB", width, height, 8 * values.itemsize, kind, 0, 0, 0))
    ]
    if palette is not None:
        chunks += [(b"PLTE", palette[:, :3].tobytes()), (b"tRNS", palette[:, 3].tobytes())]
    stream = memoryview(data or compress(values))
    chunks += [
        (b"IDAT", stream[at : at + _CHUNK_BYTES]) for at in range(0, len(stream), _CHUNK_BYTES)
    ]
    with atomic_path(path) as temporary, temporary.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        for name, body in [*chunks, (b"IEND", b"")]:
            file.write(struct.pack(">I4s", len(body), name))
            file.write(body)
            file.write(struct.pack(">I", zlib.crc32(body, zlib.crc32(name))))
