"""Dask arrays: the table is computed block by block, and the labels stay lazy."""

import copy
from collections.abc import Callable
from dataclasses import replace
from functools import partial, reduce
from itertools import accumulate, product
from typing import Any

import dask
import dask.array
import numpy as np

from huecut.api.census import Census, take_census
from huecut.api.large import check_blockwise, tally_of
from huecut.api.model import Model, by_falling_area
from huecut.api.painting import Tally
from huecut.api.result import Result
from huecut.api.settings import Settings
from huecut.errors import HuecutError
from huecut.io.masks import shows
from huecut.io.ranges import Extent
from huecut.io.scene import Scene
from huecut.io.source import Samples
from huecut.labelling import label_dtype
from huecut.raster import Provenance, Raster, Window
from huecut.runtime.threads import limit_threads

_LEAST_SIDE = 256
_FAN_IN = 4


def census_of_array(array: Any, settings: Settings, mask: Any = None) -> Census:
    blocks = _Blocks(array, settings, mask)
    census, provenance = blocks.total(partial(_census, settings, blocks.scene.shape))
    return replace(census, provenance=provenance)


def apply_to_array(
    model: Model, array: Any, mask: Any = None, *, census: Census | None = None
) -> Result:
    """One pass finds the table; `labels` is a Dask array that labels a block when asked for it.

    `census` is as in `large.apply_to_file`.
    """
    blocks = _Blocks(array, model.settings, mask)
    shape = blocks.scene.shape
    if census and census.bands == model.bands == 3:
        tally, provenance = tally_of(model, census.counts), census.provenance
    else:
        tally, provenance = blocks.total(partial(_tally, model, shape))
        if census:
            model, tally = by_falling_area(model, tally)
    summary = model.summarize(tally, census.provenance if census else provenance)
    labels = blocks.mapped(partial(_labels, model, shape), label_dtype(len(model.names)))
    return Result(**vars(summary), labels=labels, model=model)


class _Blocks:
    def __init__(self, array: Any, settings: Settings, mask: Any) -> None:
        check_blockwise(settings, None)
        if np.isnan(array.shape).any():
            raise HuecutError("the Dask array's shape is unknown: call compute_chunk_sizes() first")
        self.scene = scene = Scene(array, settings.reading, mask)
        sides = [max(_LEAST_SIDE, -(-side // 16) * 16) for side in array.chunksize[:2]]

        def cut(whole: Any) -> Any:
            return whole.rechunk((*sides, -1)[: whole.ndim])

        self._chunks = cut(array).chunks[:2]
        rows, columns = (zip(accumulate((0, *axis)), axis, strict=False) for axis in self._chunks)
        self._windows = [(y, x, h, w) for (y, h), (x, w) in product(rows, columns)]
        self._samples = cut(array).to_delayed().ravel()
        self._flags: Any = [None] * len(self._windows)
        # Tasks get their blocks from the graph, so the scene travels without its arrays.
        del scene.source
        if scene.mask and dask.is_dask_collection(mask):
            flags = partial(_flags, scene.mask.source.header)
            self._flags = [dask.delayed(flags)(part) for part in cut(mask).to_delayed().ravel()]
            scene.mask = None
        if scene.value_range is None:
            extent = _fold(Extent.join, self._tasks(_extent))
            scene.value_range = scene.provenance(extent).value_range

    def total(self, work: Callable[[Raster, Window], Any]) -> tuple[Any, Provenance]:
        """The sum of `work` over the blocks, computed now."""
        outcome, extent = _fold(_add_pairs, self._tasks(partial(_work_on, work)))
        return outcome, self.scene.provenance(extent)

    def mapped(self, work: Callable[[Raster, Window], np.ndarray], dtype: np.dtype) -> Any:
        tasks = zip(self._tasks(partial(_work_on, work)), self._windows, strict=True)
        parts = [dask.array.from_delayed(task[0], window[2:], dtype) for task, window in tasks]
        across = len(self._chunks[1])
        return dask.array.block([parts[i : i + across] for i in range(0, len(parts), across)])

    def _tasks(self, function: Callable[..., Any]) -> list[Any]:
        # One node holds the model and the scene, rather than a copy in every task.
        job = dask.delayed(_Job(function, copy.copy(self.scene)), traverse=False)
        blocks = zip(self._samples, self._flags, self._windows, strict=True)
        return [dask.delayed(_Job.run)(job, *block) for block in blocks]


class _Job:
    def __init__(self, function: Callable[..., Any], scene: Scene) -> None:
        self.function, self.scene = function, scene

    def run(self, samples: np.ndarray, flags: np.ndarray | None, place: tuple[int, ...]) -> Any:
        window = Window(*place)
        with limit_threads(1):
            flags = self.scene.mask.read(window) if self.scene.mask else flags
            return self.function(self.scene, (np.atleast_3d(samples), flags), window)


def _fold(join: Callable[[Any, Any], Any], tasks: list[Any]) -> Any:
    while len(tasks) > 1:
        groups = [tasks[i : i + _FAN_IN] for i in range(0, len(tasks), _FAN_IN)]
        tasks = [dask.delayed(partial(_joined, join))(*group) for group in groups]
    return tasks[0].compute()


def _joined(join: Callable[[Any, Any], Any], *parts: Any) -> Any:
    return reduce(join, parts)


def _add_pairs(first: tuple[Any, Extent], second: tuple[Any, Extent]) -> tuple[Any, Extent]:
    return first[0] + second[0], first[1].join(second[1])


def _flags(header: Any, mask: np.ndarray) -> np.ndarray:
    return shows(np.atleast_3d(mask), header)


def _extent(scene: Scene, samples: Samples, window: Window) -> Extent:
    return scene.survey(*samples)[2]


def _work_on(work: Any, scene: Scene, samples: Samples, window: Window) -> tuple[Any, Extent]:
    raster, extent = scene.block(*samples)
    return work(raster, window), extent


def _census(settings: Settings, shape: tuple[int, int], raster: Raster, window: Window) -> Census:
    return take_census(raster, settings, window, shape)


def _tally(model: Model, shape: tuple[int, int], raster: Raster, window: Window) -> Tally:
    return model.label_block(raster, window, shape)[1]


def _labels(model: Model, shape: tuple[int, int], raster: Raster, window: Window) -> np.ndarray:
    return model.label_block(raster, window, shape)[0]
