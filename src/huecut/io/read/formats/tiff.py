"""TIFF, read a window at a time: only the tiles or strips under the window are decoded."""

import io
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from functools import lru_cache
from itertools import product
from pathlib import Path
from typing import Any, BinaryIO

import numpy as np
import tifffile

from huecut.errors import HuecutError
from huecut.io.read.formats.gdal import sidecar
from huecut.io.read.formats.tiff_header import describe
from huecut.io.read.formats.tiff_pages import Picture, check_complete, pictures
from huecut.io.read.formats.tiff_segments import decoder
from huecut.io.read.source import Samples, Source, choose_page, decoding, naming
from huecut.raster import Window
from huecut.runtime.threads import parallel_map

_THREADED_PIXELS = 1 << 18
_STACK_IN_USE = threading.Lock()


class TiffSource(Source):
    """Holds no open file, and is pickled as its path."""

    def __init__(
        self,
        origin: Path | bytes,
        page: int | None,
        planes_as_bands: bool = False,
        level: int | None = None,
    ) -> None:
        self._origin, self._choice, self._level = origin, (page, planes_as_bands), level
        with decoding(), _parsed(origin, page, planes_as_bands) as (tiff, found):
            check_complete(tiff, found[min(page or 1, len(found)) - 1])
            picture = found[choose_page(len(found), page)]
            planes = picture.planes if level is None else [picture.levels[level]]
            self.header = describe(tiff, planes, picture.facts, origin)
            self._planes = [_Directory(plane) for plane in planes]
            self._mask = None if picture.mask is None else _Directory(picture.mask)
            self._levels, self._mask_file = len(picture.levels), None
        if level is None and not self._mask and (beside := sidecar(origin, ".msk")):
            with naming(f"its mask {beside.name}"):
                self._mask_file = TiffSource(beside, 1)
                if self._mask_file.header.shape != self.header.shape:
                    raise HuecutError("it is not of the image's size")
        if 0 in self.header.shape:
            raise HuecutError("the image is empty")
        self.chunk = self._planes[0].chunk

    def __reduce__(self) -> tuple[Any, ...]:
        return TiffSource, (self._origin, *self._choice, self._level)

    def overviews(self) -> list[Source]:
        header = self.header
        marks = self._mask, self._mask_file, header.no_data, header.no_data_color, header.alpha
        if header.model == "palette" or any(mark is not None for mark in marks):
            return []  # Their smaller copies blend what is left out with what counts.
        return [TiffSource(self._origin, *self._choice, level) for level in range(self._levels)]

    def read(self, window: Window) -> Samples:
        shape = window.height, window.width
        samples = np.empty((*shape, self.header.bands), self.header.dtype)
        present = None
        with decoding(), _open(self._origin) as file:
            parts = np.split(samples, len(self._planes), axis=2)
            holes = [
                hole
                for plane, part in zip(self._planes, parts, strict=True)
                for hole in plane.read_into(file, window, part)
            ]
            if self._mask:
                flags = np.empty((*shape, 1), self._mask.dtype)
                self._mask.read_into(file, window, flags)
                present = flags[..., 0] != 0
        if self._mask_file:
            present = self._mask_file.read(window)[0].any(axis=2)
        if holes and present is None:
            present = np.ones(shape, np.bool_)
        for hole in holes:
            present[hole] = False  # type: ignore[index]
        return samples, present


def _open(origin: Path | bytes) -> BinaryIO:
    return io.BytesIO(origin) if isinstance(origin, bytes) else origin.open("rb")


@contextmanager
def _parsed(
    origin: Path | bytes, page: int | None, planes_as_bands: bool
) -> Iterator[tuple[Any, list[Picture]]]:
    """The open file and its pictures. A stack is parsed once, not again for each of its pages."""
    if isinstance(origin, bytes) or (page or 1) == 1:
        with _open(origin) as file, _tiff_file(file) as tiff:
            yield tiff, pictures(tiff, planes_as_bands)
        return
    state = origin.stat()
    with _STACK_IN_USE:
        version = state.st_ino, state.st_size, state.st_mtime_ns, state.st_ctime_ns
        tiff, found = _stack(origin, version, planes_as_bands)
        tiff.filehandle.open()
        with tiff:
            yield tiff, found


@lru_cache(maxsize=1)
def _stack(path: Path, version: object, planes_as_bands: bool) -> tuple[Any, list[Picture]]:
    with _tiff_file(path) as tiff:
        return tiff, pictures(tiff, planes_as_bands)


def _tiff_file(file: BinaryIO | Path) -> Any:
    tiff = tifffile.TiffFile(file, _multifile=False)
    if not tiff.pages:
        tiff.close()
        raise HuecutError("the TIFF file is truncated")
    return tiff


class _Directory:
    """One image directory's grid of tiles or strips."""

    def __init__(self, page: Any) -> None:
        key = page.keyframe
        self.offsets, self.counts = page.dataoffsets, page.databytecounts
        self.planes, _, self.height, self.width, self.depth = key.shaped
        self.dtype, self.stored_dtype = key.dtype, key.dtype.newbyteorder(key.parent.byteorder)
        self.decode = decoder(page)
        rows = key.tilelength if key.is_tiled else min(key.rowsperstrip, self.height) or self.height
        self.segment = rows, key.tilewidth if key.is_tiled else self.width
        self.down, self.across = -(-self.height // rows), -(-self.width // self.segment[1])
        # Such strips are plain rows, however long: ImageJ and tifffile write one for the image.
        self.is_raw = (
            not key.is_tiled
            and (key.compression, key.predictor, key.fillorder) == (1, 1, 1)
            and key.bitspersample == 8 * key.dtype.itemsize
            and not key.is_subsampled
        )
        self.chunk = (1, self.width) if self.is_raw else self.segment

    def read_into(self, file: BinaryIO, window: Window, out: np.ndarray) -> list[Any]:
        """Fill (h, w, bands) `out`. Return the slices of it for which a sparse file has no data."""
        (top, left, height, width), (tall, wide) = window, self.segment
        lock = threading.Lock()

        def fetch(offset: int, count: int) -> bytes:
            with lock:
                file.seek(offset)
                data = file.read(count)
            if len(data) < count:
                raise HuecutError("the TIFF file is truncated")
            return data

        def place(cell: tuple[int, int, int]) -> tuple[slice, slice] | None:
            plane, row, column = cell
            index = (plane * self.down + row) * self.across + column
            y, x = row * tall, column * wide
            y0, y1 = max(y, top), min(y + tall, top + height)
            x0, x1 = max(x, left), min(x + wide, left + width)
            area = slice(y0 - top, y1 - top), slice(x0 - left, x1 - left)
            target = out[*area, plane * self.depth : (plane + 1) * self.depth]
            offset, count = self.offsets[index], self.counts[index]
            if not (offset and count):
                target[:] = 0
                return area
            if not self.is_raw:
                decoded = self.decode(fetch(offset, count), index)
                target[:] = decoded[y0 - y : y1 - y, x0 - x : x1 - x]
                return None
            row_bytes = wide * self.depth * self.dtype.itemsize
            if (y1 - y) * row_bytes > count:
                raise HuecutError("the TIFF file is truncated")
            step = max(1, _THREADED_PIXELS // wide)
            for first in range(y0, y1, step):
                data = fetch(offset + (first - y) * row_bytes, min(step, y1 - first) * row_bytes)
                lines = np.frombuffer(data, self.stored_dtype).reshape(-1, wide, self.depth)
                target[first - y0 : first - y0 + step] = lines[:, x0:x1]
            return None

        cells = product(
            range(self.planes),
            range(top // tall, -(-(top + height) // tall)),
            range(left // wide, -(-(left + width) // wide)),
        )
        run: Any = parallel_map if height * width >= _THREADED_PIXELS else map
        return [hole for hole in run(place, cells) if hole]
