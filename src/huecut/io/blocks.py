"""Going through a scene block by block, on this machine's cores or on a Dask cluster."""

import math
from collections import deque
from collections.abc import Callable, Generator, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack
from functools import partial, reduce
from typing import Any, Generic, NamedTuple, TypeVar

from huecut.io.options import MAX_PIXELS, MAX_STREAMED_PIXELS, STREAM_PIXELS
from huecut.io.ranges import Extent
from huecut.io.scene import Scene
from huecut.io.source import check_size, naming, turned_shape
from huecut.raster import Provenance, Raster, Window
from huecut.runtime.threads import limit_threads, thread_count

Outcome = TypeVar("Outcome")

_BLOCK_BYTES = 48 << 20  # Big blocks repeat less work for each distinct colour.
_BYTES_IN_WORK = 192 << 20  # all threads' blocks together
_FEWEST_BLOCKS = 8
_TILE = 256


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
    budget = min(_BLOCK_BYTES, _BYTES_IN_WORK // thread_count())
    pixels = budget // max(3, header.bands * header.dtype.itemsize)
    pixels = min(pixels, height * width // _FEWEST_BLOCKS)
    # Near-square blocks hold fewer distinct colours than long ones do.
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


class Sweep(Generic[Outcome]):
    """`work(raster, window)` of each block, in order, with only a few blocks in memory.

    All blocks are on one scale. Where that depends on the data, a pass of its own finds it.
    """

    def __init__(
        self,
        scene: Scene,
        windows: list[Window],
        work: Callable[[Raster, Window], Outcome],
        client: Any = None,
    ) -> None:
        if scene.value_range is None:
            extents = _in_order(partial(_extent_of, scene), windows, client)
            scene.value_range = scene.provenance(reduce(Extent.join, extents)).value_range
        self._scene, self._extent = scene, Extent()
        self._outcomes = _in_order(partial(_work_on, scene, work), windows, client)

    def __enter__(self) -> "Sweep[Outcome]":
        return self

    def __exit__(self, *error: object) -> None:
        self._outcomes.close()

    def __iter__(self) -> Iterator[Outcome]:
        for outcome, extent in self._outcomes:
            self._extent = self._extent.join(extent)
            yield outcome

    def provenance(self) -> Provenance:
        """After the last block: what reading did. Refuses an image on the wrong scale."""
        return self._scene.provenance(self._extent)


def _extent_of(scene: Scene, window: Window) -> Extent:
    return scene.survey(*scene.read(window))[2]


def _work_on(scene: Scene, work: Callable[[Raster, Window], Any], window: Window) -> Any:
    raster, extent = scene.block(*scene.read(window))
    return work(raster, window), extent


def _in_order(
    job: Callable[[Window], Any], windows: list[Window], client: Any
) -> Generator[Any, None, None]:
    pending: deque[Any] = deque()
    with ExitStack() as stack:
        if client is None:
            threads, shared = thread_count(), job
            submit = stack.enter_context(ThreadPoolExecutor(threads, "huecut-blocks")).submit
        else:
            threads = max(1, sum(client.nthreads().values()))
            submit = partial(client.submit, pure=False)
            # A task, not scattered data: the scheduler can make it again if its worker dies.
            shared = submit(partial(_same, job))
        try:
            for window in windows:
                pending.append(submit(_run, shared, *window))
                if len(pending) > 2 * threads:
                    yield pending.popleft().result()
            while pending:
                yield pending.popleft().result()
        finally:
            for future in pending:
                future.cancel()


def _same(job: Any) -> Any:
    return job


def _run(job: Callable[[Window], Any], *window: int) -> Any:
    with limit_threads(1):
        return job(Window(*window))
