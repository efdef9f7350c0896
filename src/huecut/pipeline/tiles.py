"""Whether a file is streamed, and where it is then cut into tiles."""

import math
from typing import NamedTuple

from huecut.io.read.options import MAX_PIXELS, MAX_STREAMED_PIXELS, STREAM_PIXELS
from huecut.io.read.reader import Reader
from huecut.io.read.source import check_size, naming, turned_shape
from huecut.raster import Window

_BLOCK_BYTES = 12 << 20
_FEWEST_BLOCKS = 8
_TILE = 256


class Plan(NamedTuple):
    windows: list[Window]  # row by row
    label_tile: tuple[int, int]  # the label file's; every window starts on this grid


def should_stream(reader: Reader) -> bool:
    chunk, header = reader.source.chunk, reader.source.header
    pixels = math.prod(header.shape) * max(4, header.bands) // 4
    is_past = pixels > (reader.options.max_pixels or STREAM_PIXELS)
    return is_past and chunk is not None and chunk[0] * chunk[1] < math.prod(header.shape)


def plan_tiles(reader: Reader) -> Plan:
    """Each is made of whole chunks of the file, so that none is decoded twice."""
    (height, width), header = reader.shape, reader.source.header
    chunk = turned_shape(reader.source.chunk or (1, 1), reader.orientation)
    with naming(reader.name):
        limit = reader.options.max_pixels or 0
        check_size(reader.shape, 1, max(limit, MAX_STREAMED_PIXELS))
        check_size(chunk, header.bands, max(limit, MAX_PIXELS))
    (tall, tile_height), (wide, tile_width) = _unit(chunk[0], height), _unit(chunk[1], width)
    pixels = _BLOCK_BYTES // max(3, header.bands * header.dtype.itemsize)
    pixels = min(pixels, height * width // _FEWEST_BLOCKS)
    wide = _even_step(width, wide, math.isqrt(pixels))
    tall = _even_step(height, tall, pixels // wide)
    windows = [
        Window(top, left, min(tall, height - top), min(wide, width - left))
        for top in range(0, height, tall)
        for left in range(0, width, wide)
    ]
    return Plan(windows, (tile_height, tile_width))


def _unit(chunk: int, length: int) -> tuple[int, int]:
    """Along one axis: the step by which blocks may grow, and the side of a label tile."""
    unit = math.lcm(chunk, 16)
    unit *= max(1, _TILE // unit)
    tile = max(side for side in range(16, 2 * _TILE + 1, 16) if unit % side == 0)
    if chunk >= length or unit > max(chunk, 8 * _TILE) or tile < _TILE // 2:
        return -(-chunk // _TILE) * _TILE, _TILE
    return unit, tile


def _even_step(length: int, unit: int, at_most: int) -> int:
    units = -(-length // unit)
    parts = -(-units // max(1, at_most // unit))
    return -(-units // parts) * unit
