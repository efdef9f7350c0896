"""An image as tiles that stages visit: one tile in memory, and many in a streamed file."""

import pickle
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterable
from concurrent.futures import Executor, ThreadPoolExecutor
from contextvars import ContextVar
from functools import partial
from threading import get_ident
from typing import Any

import numpy as np

from huecut.io.read.reader import Reader, Stored
from huecut.io.read.source import naming
from huecut.io.read.survey import Extent
from huecut.pipeline.executors import dask_workers, worker_count
from huecut.pipeline.tiles import plan_tiles
from huecut.raster import Provenance, Raster, Window
from huecut.runtime.threads import limit_threads, thread_count
from huecut.stage import Stage, Tile, plus

_MOST_THREADS = 6  # each may keep a 64 MB table of colours
_TILES_PER_TASK = 16

# Told how many of a pass's tiles are done, and of how many, in the thread that began the pass.
progress: ContextVar[Callable[[int, int], None] | None] = ContextVar("progress", default=None)


class TiledImage:
    """The pipeline's view of an image. `provenance` is complete after any pass."""

    name: str | None = None
    is_one_tile = False
    shape: tuple[int, int]
    bands: int
    provenance: Provenance

    def total(self, stage: Stage) -> Any:
        """The stage's statistics over all the tiles."""
        raise NotImplementedError

    def labels(self, stage: Stage, dtype: np.dtype, wants_total: bool) -> tuple[Any, Any]:
        """The label image that the stage's visits make up, and its statistics if wanted."""
        raise NotImplementedError


class InMemory(TiledImage):
    is_one_tile = True

    def __init__(self, raster: Raster) -> None:
        self.shape, self.bands, self.provenance = raster.shape, raster.bands, raster.provenance
        self._tile = Tile.whole(raster)

    def total(self, stage: Stage) -> Any:
        return self.labels(stage)[1]

    def labels(self, stage: Stage, dtype: Any = None, wants_total: bool = True) -> tuple[Any, Any]:
        stage = stage.fresh()
        return stage.visit(self._tile), stage.total()


class ReadInTiles(TiledImage):
    """All tiles are on one scale. Where that depends on the data, a pass of its own finds it."""

    def __init__(self, reader: Reader) -> None:
        self.reader, self.name = reader, reader.name
        self.shape, self.bands = reader.shape, reader.bands
        if reader.value_range is None:
            self.total(Stage())

    def _seen(self, extent: Extent) -> None:
        """At the end of each pass."""
        if self.reader.value_range is None:
            self.reader.settle(extent)
        self.provenance = self.reader.provenance(extent)


def visit(
    reader: Reader, stage: Stage, window: Window, samples: Stored | None = None
) -> tuple[Any, Extent]:
    """What the stage makes of one tile. Without `samples`, it is streamed from the source."""
    padded = window.padded(stage.margin, reader.shape)
    stored = samples or reader.read(padded)
    if reader.value_range is None:
        return None, reader.survey(stored, window)
    raster, extent = reader.block(*stored, window.within(padded).slices)
    return stage.visit(Tile(raster, padded, window, reader.shape, samples is None)), extent


class Streamed(ReadInTiles):
    """A file of which only a few tiles are in memory. A Dask `client`'s workers must see it."""

    def __init__(self, reader: Reader, client: Any = None) -> None:
        self.client, (self.windows, self.label_tile) = client, plan_tiles(reader)
        reader.find_opacity()
        super().__init__(reader)

    def total(self, stage: Stage) -> Any:
        return self.map_tiles(stage, partial(deque, maxlen=0))

    def map_tiles(self, stage: Stage, consume: Callable[[Iterable[Any]], object]) -> Any:
        """Hand `consume` each window with its visit's result, in order. Returns the statistics."""
        totals: list[Any] = [None]
        visits = (self._on_cluster if self.client else self._on_threads)(stage, totals)

        def results() -> Generator[tuple[Window, Any]]:
            report, extent = progress.get(), Extent()
            for done, (window, (result, seen)) in enumerate(zip(self.windows, visits, strict=True)):
                if report:
                    report(done + 1, len(self.windows))
                extent = extent.join(seen)
                yield window, result
            self._seen(extent)

        try:
            with naming(self.name):
                consume(results())
        finally:
            visits.close()
        return totals[0]

    def _on_threads(self, stage: Stage, totals: list[Any]) -> Generator[Any]:
        threads = min(thread_count(), _MOST_THREADS)
        share = -(-thread_count() // threads)  # Further cores help to decode a tile.
        stages: defaultdict[int, Stage] = defaultdict(stage.fresh)

        def on_this_thread(window: Window) -> Any:
            with limit_threads(share):
                return visit(self.reader, stages[get_ident()], window)

        with ThreadPoolExecutor(threads, "huecut-tiles") as pool:
            yield from pool.map(on_this_thread, self.windows, buffersize=4 * threads)
        while stages:  # One at a time, so that each table is freed before the next total is made.
            totals[0] = plus(totals[0], stages.popitem()[1].total())

    def _on_cluster(self, stage: Stage, totals: list[Any]) -> Generator[Any]:
        workers, windows = worker_count(self.client), self.windows
        size = min(_TILES_PER_TASK, -(-len(windows) // (4 * workers)))
        batches = [np.array(windows[i : i + size]) for i in range(0, len(windows), size)]
        # Sent once, and as a task: unlike scattered data, that is made again if its worker dies.
        job = partial(pickle.loads, pickle.dumps((self.reader, stage)))
        jobs = [self.client.submit(job, pure=False)] * len(batches)
        with dask_workers(self.client) as pool:  # Dask's own `map` has no buffersize.
            for visits, total in Executor.map(pool, _task, jobs, batches, buffersize=2 * workers):
                totals[0] = plus(totals[0], total)
                yield from visits


def _task(job: tuple[Reader, Stage], windows: np.ndarray) -> tuple[list[Any], Any]:
    reader, stage = job[0], job[1].fresh()
    with limit_threads(1):
        return [visit(reader, stage, Window(*window)) for window in windows.tolist()], stage.total()
