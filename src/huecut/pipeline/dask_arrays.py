"""Dask arrays as tiles: statistics are computed on Dask's scheduler, and labels stay lazy."""

import copy
from functools import reduce
from itertools import accumulate, batched, product
from typing import Any

import dask
import dask.array
import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.io.read.reader import Reader, Stored
from huecut.io.read.survey import Extent
from huecut.pipeline.images import ReadInTiles, visit
from huecut.raster import Window
from huecut.runtime.threads import limit_threads
from huecut.stage import Stage, plus

_LEAST_SIDE = 256
_FAN_IN = 4


class DaskArray(ReadInTiles):
    def __init__(self, array: Any, reading: ReadOptions, mask: Any, may_narrow: bool) -> None:
        if np.isnan(array.shape).any():
            raise HuecutError("the Dask array's shape is unknown: call compute_chunk_sizes() first")
        reader = Reader(array, reading, mask, may_narrow)
        reader.find_opacity()
        sides = [max(_LEAST_SIDE, -(-side // 16) * 16) for side in array.chunksize[:2]]
        lazy = [array, mask] if dask.is_dask_collection(mask) else [array]
        self._arrays = [whole.rechunk((*sides, -1)[: whole.ndim]) for whole in lazy]
        self._chunks = self._arrays[0].chunks[:2]
        rows, columns = (zip(accumulate((0, *axis)), axis, strict=False) for axis in self._chunks)
        self._windows = [Window(y, x, h, w) for (y, h), (x, w) in product(rows, columns)]
        # Tasks get their samples from the graph, so the reader travels without its arrays.
        del reader.source
        if reader.mask and len(lazy) > 1:
            del reader.mask.source
        super().__init__(reader)

    def total(self, stage: Stage) -> Any:
        tasks = self._tasks(_Job.total, stage)
        while len(tasks) > 1:
            tasks = [dask.delayed(_sum)(*group) for group in batched(tasks, _FAN_IN, strict=False)]
        total, extent = tasks[0].compute()
        self._seen(extent)
        return total

    def labels(self, stage: Stage, dtype: np.dtype, wants_total: bool) -> tuple[Any, Any]:
        tasks = zip(self._tasks(_Job.labels, stage), self._windows, strict=True)
        parts = [dask.array.from_delayed(task, window[2:], dtype) for task, window in tasks]
        rows = [list(row) for row in batched(parts, len(self._chunks[1]), strict=True)]
        return dask.array.block(rows), self.total(stage) if wants_total else None

    def _tasks(self, function: Any, stage: Stage) -> list[Any]:
        # One node holds the stage and the reader, rather than a copy in every task.
        job = dask.delayed(_Job(copy.copy(self.reader), stage), traverse=False)
        parts = zip(*(self._padded(array, stage.margin) for array in self._arrays), strict=True)
        tiles = zip(self._windows, parts, strict=True)
        return [dask.delayed(function)(job, tuple(window), *part) for window, part in tiles]

    def _padded(self, array: Any, margin: int) -> Any:
        """Each tile's samples with their margin, which may be wider than a neighbouring tile."""
        if not margin:
            return array.to_delayed().ravel()
        return [array[window.padded(margin, self.shape).slices] for window in self._windows]


class _Job:
    def __init__(self, reader: Reader, stage: Stage) -> None:
        self.reader, self.stage = reader, stage

    def labels(self, *tile: Any) -> np.ndarray:
        return self._visit(self.stage.fresh(), *tile)[0]

    def total(self, *tile: Any) -> tuple[Any, Extent]:
        extent = self._visit(stage := self.stage.fresh(), *tile)[1]
        return stage.total(), extent

    def _visit(self, stage: Stage, place: Any, samples: np.ndarray, mask: Any = None) -> Any:
        window, reader = Window(*place), self.reader
        with limit_threads(1):
            if reader.mask and mask is not None:
                mask = reader.mask.shows(np.atleast_3d(mask))
            elif reader.mask:
                mask = reader.mask.read(window.padded(stage.margin, reader.shape))
            return visit(reader, stage, window, Stored(np.atleast_3d(samples), None, mask))


def _sum(*parts: tuple[Any, Extent]) -> tuple[Any, Extent]:
    totals, extents = zip(*parts, strict=True)
    return reduce(plus, totals), reduce(Extent.join, extents)
