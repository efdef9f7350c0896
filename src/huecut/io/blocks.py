"""Going through a scene block by block, on this machine's cores or on a Dask cluster."""

import math
import pickle
from collections import defaultdict, deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from contextvars import ContextVar
from functools import partial
from threading import get_ident
from typing import Any, NamedTuple

import numpy as np

from huecut.io.options import MAX_PIXELS, MAX_STREAMED_PIXELS, STREAM_PIXELS
from huecut.io.ranges import Extent
from huecut.io.scene import Scene
from huecut.io.source import check_size, naming, turned_shape
from huecut.raster import Provenance, Raster, Window
from huecut.runtime.threads import limit_threads, thread_count

_BLOCK_BYTES = 12 << 20
_MOST_BLOCKS = 6  # in work at once, as each thread may keep a 64 MB table of colours
_BLOCKS_PER_TASK = 16
_FEWEST_BLOCKS = 8
_TILE = 256

# Told how many of a pass's blocks are done, and of how many, in the thread that began the pass.
progress: ContextVar[Callable[[int, int], None] | None] = ContextVar("progress", default=None)


class Plan(NamedTuple):
    windows: list[Window]  # row by row
    tile: tuple[int, int]  # Every block starts on this grid, whose sides are multiples of 16.


def should_stream(scene: Scene) -> bool:
    chunk, header = scene.source.chunk, scene.source.header
    pixels = math.prod(header.shape) * max(4, header.bands) // 4
    is_past = pixels > (scene.options.max_pixels or STREAM_PIXELS)
    return is_past and chunk is not None and chunk[0] * chunk[1] < math.prod(header.shape)


def plan_blocks(scene: Scene) -> Plan:
    """Blocks of whole source tiles, so that none is decoded twice."""
    (height, width), header = scene.shape, scene.source.header
    chunk = turned_shape(scene.source.chunk or (1, 1), scene.orientation)
    with naming(scene.name):
        limit = scene.options.max_pixels or 0
        check_size(scene.shape, 1, max(limit, MAX_STREAMED_PIXELS))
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


class Work:
    """What is done with blocks. Each thread or task has an instance of its own."""

    def visit(self, scene: Scene, window: Window) -> tuple[Any, Extent]:
        raster, extent = scene.block(*scene.read(window))
        return self.take(raster, window), extent

    def take(self, raster: Raster, window: Window) -> Any:
        """What one block gives at once."""

    def total(self) -> Any:
        """What this instance's blocks give together; instances' totals are added."""


class _Measuring(Work):
    """Only the extent, for which blocks need no scale."""

    def visit(self, scene: Scene, window: Window) -> tuple[Any, Extent]:
        return None, scene.survey(*scene.read(window))[2]


def settle_scale(scene: Scene, client: Any = None) -> Provenance:
    """Go through the data to find its range, and keep that in the scene."""
    with Sweep(scene, _Measuring, client) as sweep:
        deque(sweep, maxlen=0)
    provenance = sweep.provenance()
    scene.value_range = provenance.value_range
    return provenance


class Sweep:
    """Iterates over what each block gives, in order, with only a few blocks in memory.

    All blocks are on one scale. Where that depends on the data, a pass of its own finds it.
    `total` and `provenance` are known once the iteration has ended.
    """

    def __init__(self, scene: Scene, new_work: Callable[[], Work], client: Any = None) -> None:
        if scene.value_range is None and new_work is not _Measuring:
            settle_scale(scene, client)
        self.total: Any = None
        self._scene, self._new_work, self._extent = scene, new_work, Extent()
        self._windows = plan_blocks(scene).windows
        self._outcomes = self._on_threads() if client is None else self._on_cluster(client)

    def __enter__(self) -> Sweep:
        return self

    def __exit__(self, *error: object) -> None:
        self._outcomes.close()

    def __iter__(self) -> Iterator[Any]:
        report = progress.get()
        for done, (outcome, extent) in enumerate(self._outcomes, 1):
            if report:
                report(done, len(self._windows))
            self._extent = self._extent.join(extent)
            yield outcome

    def provenance(self) -> Provenance:
        """What reading did. Refuses an image that turned out to be on another scale."""
        return self._scene.provenance(self._extent)

    def _add(self, total: Any) -> None:
        if total is not None:
            self.total = total if self.total is None else self.total + total

    def _on_threads(self) -> Generator[Any]:
        threads = min(thread_count(), _MOST_BLOCKS)
        share = -(-thread_count() // threads)  # Further cores decode a block's tiles.
        works: defaultdict[int, Work] = defaultdict(self._new_work)

        def visit(window: Window) -> Any:
            with limit_threads(share):
                return works[get_ident()].visit(self._scene, window)

        with ThreadPoolExecutor(threads, "huecut-blocks") as pool:
            yield from _in_order(lambda at: pool.submit(visit, at), self._windows, 4 * threads)
        while works:  # One at a time, so that each table is freed before the next total is made.
            self._add(works.popitem()[1].total())

    def _on_cluster(self, client: Any) -> Generator[Any]:
        threads, windows = max(1, sum(client.nthreads().values())), self._windows
        size = min(_BLOCKS_PER_TASK, -(-len(windows) // (4 * threads)))
        batches = [np.array(windows[i : i + size]) for i in range(0, len(windows), size)]
        # Sent once, and as a task: unlike scattered data, that is made again if its worker dies.
        job = pickle.dumps((self._scene, self._new_work))
        shared = client.submit(partial(pickle.loads, job), pure=False)
        submit = partial(client.submit, _visit_batch, shared, pure=False)
        with closing(_in_order(submit, batches, 2 * threads)) as finished:
            for outcomes, total in finished:
                self._add(total)
                yield from outcomes


def _in_order(submit: Callable[[Any], Any], items: list[Any], ahead: int) -> Generator[Any]:
    pending: deque[Any] = deque()
    try:
        for item in items:
            pending.append(submit(item))
            if len(pending) > ahead:
                yield pending.popleft().result()
        while pending:
            yield pending.popleft().result()
    finally:
        for future in pending:
            future.cancel()


def _visit_batch(job: tuple[Scene, Callable[[], Work]], windows: np.ndarray) -> tuple[list, Any]:
    scene, work = job[0], job[1]()
    with limit_threads(1):
        return [work.visit(scene, Window(*window)) for window in windows.tolist()], work.total()
