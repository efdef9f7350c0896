"""From the bytes of a TIFF's tile or strip to its samples."""

from collections.abc import Callable
from functools import partial
from typing import Any

import imagecodecs
import numpy as np

from huecut.io.read.formats.jpeg import decode_jpeg

type Decoder = Callable[[bytes, int], np.ndarray]

JPEG = {6, 7, 33007, 34892}
JPEG_2000 = {33003, 33004, 33005, 34712}
_APERIO_YCBCR, _LERC = 33003, 34887
_RGB, _YCBCR = 2, 6
# Adobe's marker, which tells libjpeg that the bands are not to be converted from YCbCr.
_AS_STORED = b"\xff\xee\x00\x0eAdobe\x00\x64" + bytes(5)
_FROM_YCBCR = np.array([[1, 1, 1], [0, -0.344136, 1.772], [1.402, -0.714136, 0]], np.float32)


def decoder(page: Any) -> Decoder:
    """Takes a segment's bytes and index, and gives (h, w, samples) with no file open."""
    key, tables = page.keyframe, page.jpegtables
    bands, compression = key.shaped[4], key.compression
    if compression == 7 and key.bitspersample == 8 and bands in (1, 3, 4):
        is_converted = key.photometric == _YCBCR or (key.photometric == _RGB and key.is_jfif)
        return partial(_jpeg, key.jpegheader, tables, bands, is_converted)
    if compression == 7 and key.shaped[0] > 1:
        # Each plane is a grey JPEG, which tifffile would ask for as RGB.
        return lambda data, _: imagecodecs.jpeg_decode(data, tables=tables)[..., None]
    if compression == _LERC:
        return partial(_lerc, bands)
    is_ycbcr = compression == _APERIO_YCBCR or key.photometric == _YCBCR
    if compression in JPEG_2000 and is_ycbcr and bands == 3:
        return partial(_ycbcr_jpeg_2000, compression == _APERIO_YCBCR)
    decode = partial(key.decode, jpegtables=tables, jpegheader=key.jpegheader)
    return lambda data, index: decode(data, index)[0][0]


def _jpeg(
    header: bytes | None, tables: bytes | None, bands: int, is_converted: bool, data: bytes, _: int
) -> np.ndarray:
    if header:  # NDPI: each tile is one restart interval, and ends in a marker.
        return decode_jpeg(header + data[:-2] + b"\xff\xd9", bands)
    marker = b"" if is_converted or bands == 1 else _AS_STORED
    return decode_jpeg(b"".join([data[:2], marker, (tables or b"")[2:-2], data[2:]]), bands)


def _lerc(bands: int, data: bytes, _: int) -> np.ndarray:
    """libtiff keeps NaN, and an alpha band of only 0 and 255, in LERC's own mask."""
    values, masks = imagecodecs.lerc_decode(data, masks=True)
    if masks is not None and values.dtype.kind == "f":
        values[~masks] = np.nan
    is_planar = bands > 1 and imagecodecs.lerc_info(data)["planar"]
    values = np.moveaxis(values, 0, -1) if is_planar else np.atleast_3d(values)
    if values.shape[2] == bands:
        return values
    shown = np.ones(values.shape[:2], np.bool_) if masks is None else masks
    return np.dstack([values, shown * np.uint8(255)])


def _ycbcr_jpeg_2000(is_aperio: bool, data: bytes, _: int) -> np.ndarray:
    """The codec converts YCbCr only where the stream itself shows that it is."""
    facts, stored = imagecodecs.jpeg2k_info(data), imagecodecs.jpeg2k_decode(data)
    # Other writers say YCbCr of the stream's own colour transform, which the codec undoes too.
    is_rgb = facts["subsampling"] or (facts["mct"] and not is_aperio)
    if is_rgb or facts["colorspace"] == imagecodecs.JPEG2K.CLRSPC.SYCC:
        return stored
    middle = 2 ** (facts["bitspersample"] - 1)
    colors = (stored - np.array([0, middle, middle], np.float32)) @ _FROM_YCBCR
    return np.rint(colors).clip(0, 2 * middle - 1).astype(stored.dtype)
