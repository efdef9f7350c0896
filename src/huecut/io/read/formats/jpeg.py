"""JPEG decoding that refuses to guess.

libjpeg fills in whatever is lost, and only warns. simplejpeg raises its first warning.
"""

import re
from contextlib import suppress

import numpy as np
import simplejpeg

from huecut.errors import HuecutError

_SPACES = {1: "GRAY", 3: "RGB", 4: "CMYK"}
_END = b"\xff\xd9"
_LOSS = re.compile(r"premature end|bad (huffman|arith)|instead of RST|progression", re.IGNORECASE)
_SPARE = re.compile(r"(\d+) extraneous bytes before marker 0x(..)")
_SEGMENT = re.compile(rb"\xff([\xc0-\xcf\xda-\xfe])(..)", re.DOTALL)  # its marker and length
_READ_AHEAD = 8  # bytes that libjpeg may take past a scan's end, and that cameras may leave there
_NOT_A_MARKER = bytes(range(1, 255)) * 4
_FILL = 128


def decode_jpeg(data: bytes, bands: int) -> np.ndarray:
    """(h, w, bands) uint8."""
    with suppress(ValueError):
        return simplejpeg.decode_jpeg(data, _SPACES[bands])
    data = _with_tidy_header(data)
    try:
        return simplejpeg.decode_jpeg(data, _SPACES[bands])
    except ValueError as error:
        complaint = str(error)
    if _LOSS.search(complaint) or _ended_early(data, complaint):
        raise _damaged(complaint)
    # That warning was harmless, but it hides any later one. So see whether data was made up.
    import imagecodecs

    end = data.find(_END)
    if end < 0:
        raise _damaged("it has no end")
    pixels = np.atleast_3d(imagecodecs.jpeg8_decode(data))
    longer = np.atleast_3d(imagecodecs.jpeg8_decode(data[:end] + _NOT_A_MARKER + _END))
    has_restarts = imagecodecs.jpeg_info(data)["restartinterval"]
    if not np.array_equal(pixels, longer) or (has_restarts and _has_filled_block(pixels)):
        raise _damaged("part of the picture is missing")
    return pixels


def _with_tidy_header(data: bytes) -> bytes:
    """Without the padding and metadata whose harmless warnings would hide a later one."""
    parts, place = [data[:2]], 2
    while (found := _SEGMENT.search(data, place)) and found[1] != b"\xda":
        place = found.start(2) + max(2, int.from_bytes(found[2]))
        segment = data[found.start() : place]
        if segment[4:9] == b"JFIF\0":
            parts.append(segment[:9] + b"\1" + segment[10:])  # the only version
        elif found[1] < b"\xe0" or segment[4:9] == b"Adobe":
            parts.append(segment)
    return b"".join([*parts, data[found.start() :]]) if found else data


def _ended_early(data: bytes, complaint: str) -> bool:
    """Whether bytes left over after a scan are picture data, and not padding."""
    found = _SPARE.search(complaint)
    if not found or (count := int(found[1])) <= _READ_AHEAD:
        return False
    markers = re.finditer(re.escape(bytes.fromhex(f"ff{found[2]}")), data)
    spares = (data[max(0, marker.start() - count) : marker.start()] for marker in markers)
    return not any(len(set(spare.rstrip(b"\xff")[_READ_AHEAD:])) <= 1 for spare in spares)


def _has_filled_block(pixels: np.ndarray) -> bool:
    """After a loss, libjpeg paints grey up to the next restart marker."""
    inner = [
        pixels[y::8, x::8][: len(pixels) // 8, : pixels.shape[1] // 8]
        for y, x in ((2, 2), (2, 5), (5, 2), (5, 5))
    ]
    return bool((np.array(inner) == _FILL).all(axis=(0, 3)).any())


def _damaged(cause: str) -> HuecutError:
    return HuecutError(f"its JPEG data is truncated or damaged ({cause})")
