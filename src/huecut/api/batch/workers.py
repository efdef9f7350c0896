"""One piece of work for each image, on this machine's cores or on a Dask cluster.

Whatever goes wrong with one image becomes its `Failure`, even the death of its worker.
"""

import errno
import multiprocessing
import os
import signal
import sys
import threading
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, ProcessPoolExecutor, wait
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from functools import partial
from itertools import islice
from multiprocessing import connection
from pathlib import Path
from typing import Any, NamedTuple, TypeVar

from huecut.api.batch.inputs import Input
from huecut.errors import HuecutError, check_integer, import_extra
from huecut.io.opening import name_of
from huecut.io.options import MAX_PIXELS
from huecut.runtime.threads import limit_threads, thread_count

Outcome = TypeVar("Outcome")

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)  # these would fail every later image too
_LEAST_SHARE = 25_000_000  # pixels that a worker may always hold
_CHUNK_FILES, _CHUNK_BYTES = 8, 1 << 20  # small files travel together, to spread the cost of a task
_CHUNKS_AHEAD = 3  # for each worker
_CONNECT_SECONDS = 10


class Failure(NamedTuple):
    message: str  # one line that names the file


class Allowance(NamedTuple):
    """What one piece of work may use."""

    pixels: int | None  # None: the whole machine, and the cluster if there is one
    client: Any = None


class NeedsMachine(Exception):
    """The image is beyond a worker's allowance, and is to be run alone."""


Work = Callable[[Input, Allowance], Outcome]


def failure(item: Input, error: Exception) -> Failure:
    """`error` as the failure of one image. A full disk is raised instead: it ends the run."""
    if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
        raise error
    if isinstance(error, HuecutError):
        cause = str(error)
    elif isinstance(error, MemoryError):
        cause = "there is not enough memory for it"
    elif isinstance(error, OSError) and error.strerror:
        cause = error.strerror
    else:
        cause = f"{type(error).__name__}: {error}"
    cause = cause.partition("\n")[0]
    name = name_of(item.path)
    return Failure(cause if cause.startswith(f"{name}: ") else f"{name}: {cause}")


def _attempt(work: Work[Any], item: Input, allowance: Allowance, base: Path | None = None) -> Any:
    """`base` is the user's working directory, for a cluster's worker, which has another."""
    located = item
    if base:
        located = item._replace(
            path=str(base / item.path), mask=item.mask and str(base / item.mask)
        )
    try:
        return Failure(item.problem) if item.problem else work(located, allowance)
    except NeedsMachine:
        return NeedsMachine()
    except Exception as error:
        message = failure(located, error).message
        return Failure(message.replace(str(name_of(located.path)), str(name_of(item.path)), 1))


def _attempt_all(
    work: Work[Any], chunk: list[Input], pixels: int, threads: int, base: Path | None = None
) -> list[Any]:
    with limit_threads(threads):
        return [_attempt(work, item, Allowance(pixels), base) for item in chunk]


_between_tasks = threading.Lock()  # A worker holds it whenever it may be sending a result.


def _become_worker(stop: Any) -> None:
    """Leave Ctrl-C to the parent, and end with it or as soon as `stop` can be read."""

    def follow_parent() -> None:
        parent: Any = multiprocessing.parent_process()
        connection.wait([stop, parent.sentinel])
        # The parent would wait for ever for the rest of a result that was cut short.
        while parent.is_alive() and not _between_tasks.acquire(timeout=0.1):
            pass
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)
    signal.signal(signal.SIGTERM, signal.SIG_DFL)
    _between_tasks.acquire()
    threading.Thread(target=follow_parent, daemon=True).start()


def _stoppably[Outcome](task: Callable[[], Outcome]) -> Outcome:
    _between_tasks.release()
    try:
        return task()
    finally:
        _between_tasks.acquire()


class _Processes:
    """Local workers. Threads would queue for the GIL: small photos are mostly short NumPy calls."""

    def __init__(self, count: int, cores: int) -> None:
        self.count, self._threads = count, cores // count
        self._pool: ProcessPoolExecutor | None = None

    def submit(self, work: Work[Any], chunk: list[Input]) -> Any:
        if self._pool is None:
            # A fork inherits the loaded kernels; elsewhere than on Linux it is not safe.
            context = multiprocessing.get_context("fork" if sys.platform == "linux" else "spawn")
            self._stop = context.Pipe(duplex=False)
            self._pool = ProcessPoolExecutor(self.count, context, _become_worker, self._stop[:1])
        pixels = max(_LEAST_SHARE, MAX_PIXELS // self.count)
        try:
            task = partial(_attempt_all, work, chunk, pixels, self._threads)
            return self._pool.submit(_stoppably, task)
        except BrokenExecutor:
            self.stop(())
            return self.submit(work, chunk)

    def collect(self, future: Any, work: Work[Any], chunk: list[Input]) -> list[Any]:
        """A worker's death fails every waiting chunk, so each image is tried again by itself."""
        with suppress(BrokenExecutor):
            return future.result()
        alone, outcomes = _Processes(1, self._threads), []
        try:
            for item in chunk:
                try:
                    outcomes += alone.submit(work, [item]).result()
                except BrokenExecutor:
                    outcomes.append(_died(item))
        finally:
            alone.stop(())
        return outcomes

    def make_room(self, futures: Sequence[Any]) -> None:
        wait(futures)

    def stop(self, futures: Sequence[Any]) -> None:
        if self._pool:
            self._stop[1].send_bytes(b"stop")
            self._pool.shutdown()
            self._pool = None


class _Cluster:
    def __init__(self, client: Any) -> None:
        self.client, self.count = client, max(1, sum(client.nthreads().values()))

    def submit(self, work: Work[Any], chunk: list[Input]) -> Any:
        task = partial(_attempt_all, work, chunk, sys.maxsize, 1, Path.cwd())  # opaque to Dask
        return self.client.submit(task, pure=False)

    def collect(self, future: Any, work: Work[Any], chunk: list[Input]) -> list[Any]:
        from distributed import KilledWorker

        try:
            return future.result()
        except KilledWorker:  # Dask has already tried other workers.
            pass
        except Exception as error:
            if isinstance(error, OSError) and error.errno in _DISK_ERRORS:
                raise
            cause = str(error).partition("\n")[0] or type(error).__name__
            raise HuecutError(f"the Dask cluster failed: {cause}") from error
        if len(chunk) == 1:
            return [_died(chunk[0])]
        return [self.collect(self.submit(work, [item]), work, [item])[0] for item in chunk]

    def make_room(self, futures: Sequence[Any]) -> None:
        """The scheduler shares its workers between the tiles and the other images."""

    def stop(self, futures: Sequence[Any]) -> None:
        self.client.cancel(list(futures))


def _died(item: Input) -> Failure:
    return Failure(f"{item.path}: its worker died, from a crash or for want of memory")


def _chunks(items: Sequence[Input], workers: int) -> Iterator[list[Input]]:
    chunk: list[Input] = []
    size = 0
    for index, item in enumerate(items):
        chunk.append(item)
        with suppress(OSError):
            size += Path(item.path).stat().st_size
        left = len(items) - index - 1
        if len(chunk) >= min(_CHUNK_FILES, left / (2 * workers)) or size >= _CHUNK_BYTES:
            yield chunk
            chunk, size = [], 0


@dataclass(frozen=True)
class Workers:
    cores: int
    client: Any = None

    def map(
        self, work: Work[Outcome], items: Sequence[Input]
    ) -> Generator[tuple[Input, Outcome | Failure]]:
        """Each item with its outcome, in order. Only a few are under way at any time."""
        if self.client is not None:
            yield from self._spread(_Cluster(self.client), work, items)
            return
        # The first image runs here, so that kernels are compiled once and not by every worker.
        here = len(items) if self.cores == 1 or len(items) < 3 else 1
        for item in items[:here]:
            yield item, self.alone(work, item)
        if rest := items[here:]:
            yield from self._spread(_Processes(min(self.cores, len(rest)), self.cores), work, rest)

    def alone(self, work: Work[Outcome], item: Input) -> Outcome | Failure:
        with limit_threads(self.cores):
            return _attempt(work, item, Allowance(None, self.client))

    def _spread(
        self, pool: _Processes | _Cluster, work: Work[Outcome], items: Sequence[Input]
    ) -> Generator[tuple[Input, Outcome | Failure]]:
        chunks = _chunks(items, pool.count)
        waiting: deque[tuple[Any, list[Input]]] = deque()
        try:
            while True:
                for chunk in islice(chunks, _CHUNKS_AHEAD * pool.count - len(waiting)):
                    waiting.append((pool.submit(work, chunk), chunk))
                if not waiting:
                    return
                future, chunk = waiting.popleft()
                for item, outcome in zip(chunk, pool.collect(future, work, chunk), strict=True):
                    if isinstance(outcome, NeedsMachine):
                        pool.make_room([future for future, _ in waiting])
                        outcome = self.alone(work, item)
                    yield item, outcome
        finally:
            pool.stop([future for future, _ in waiting])


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """`jobs` cores of this machine (None is all), or the Dask cluster at `scheduler`."""
    cores = thread_count() if jobs is None else check_integer("jobs", jobs, 1, 1024)
    if scheduler is None:
        yield Workers(cores)
        return
    distributed = import_extra("distributed", "large")
    try:
        client = distributed.Client(scheduler, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HuecutError(f"cannot reach a Dask scheduler at {scheduler}: {error}") from error
    with client:
        yield Workers(cores, client)
