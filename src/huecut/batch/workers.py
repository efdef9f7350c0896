"""One piece of work for each image, on this machine's cores or on a Dask cluster.

Whatever goes wrong with one image becomes its `Failure`, even the death of its worker.
"""

import errno
import sys
from collections import deque
from collections.abc import Callable, Generator, Iterator, Sequence
from concurrent.futures import BrokenExecutor, Future, wait
from contextlib import contextmanager, nullcontext, suppress
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, NamedTuple

from huecut.errors import HuecutError, check_integer
from huecut.io.read.inputs import Input
from huecut.io.read.opening import name_of
from huecut.io.read.options import MAX_PIXELS
from huecut.pipeline.executors import dask_client, dask_workers, processes, worker_count
from huecut.runtime.threads import limit_threads, thread_count

_DISK_ERRORS = (errno.ENOSPC, errno.EDQUOT, errno.EROFS)  # these would fail every later image too
_LEAST_SHARE = 25_000_000  # pixels that a worker may always hold
_CHUNK_FILES, _CHUNK_BYTES = 8, 1 << 20  # small files travel together, to spread the cost of a task
_CHUNKS_AHEAD = 3  # for each worker


class Failure(NamedTuple):
    message: str  # one line that names the file


class Allowance(NamedTuple):
    """What one piece of work may use."""

    pixels: int | None  # None: the whole machine, and the cluster if there is one
    client: Any = None


class NeedsMachine(Exception):
    """The image is beyond a worker's allowance, and is to be run alone."""


type Work[Outcome] = Callable[[Input, Allowance], Outcome]
type Outcomes[Outcome] = Generator[tuple[Input, Outcome | Failure]]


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

    def map[Outcome](self, work: Work[Outcome], items: Sequence[Input]) -> Outcomes[Outcome]:
        """Each item with its outcome, in order. Only a few are under way at any time."""
        # The first image runs here, so that kernels are compiled once and not by every worker.
        here = 0 if self.client else len(items) if self.cores == 1 or len(items) < 3 else 1
        for item in items[:here]:
            yield item, self._alone(work, item)
        count = worker_count(self.client) if self.client else min(self.cores, len(items) - here)
        chunks = deque(_chunks(items[here:], count))
        while chunks:
            yield from self._until_a_death(work, chunks, count)
            # A death fails every waiting chunk. One worker, an image at a time, finds the cause.
            lost = [chunks.popleft() for _ in range(min(len(chunks), _CHUNKS_AHEAD * count))]
            suspects = deque([item] for chunk in lost for item in chunk)
            while suspects:
                yield from self._until_a_death(work, suspects, 1)
                for item in suspects.popleft() if suspects else ():
                    cause = "its worker died, from a crash or for want of memory"
                    yield item, Failure(f"{item.path}: {cause}")

    def _alone[Outcome](self, work: Work[Outcome], item: Input) -> Outcome | Failure:
        with limit_threads(self.cores):
            return _attempt(work, item, Allowance(None, self.client))

    def _until_a_death[Outcome](
        self, work: Work[Outcome], chunks: deque[list[Input]], count: int
    ) -> Outcomes[Outcome]:
        """Take chunks off the queue as they finish. Threads would queue for the GIL."""
        death: type[Exception] = BrokenExecutor
        limits: Any = max(_LEAST_SHARE, MAX_PIXELS // count), self.cores // count
        if self.client:
            death, limits = sys.modules["distributed"].KilledWorker, (sys.maxsize, 1, Path.cwd())
        waiting: deque[Future[list[Any]]] = deque()
        with dask_workers(self.client) if self.client else processes(count) as pool:
            while chunks:
                try:
                    with suppress(BrokenExecutor):  # Those before the death still have results.
                        while len(waiting) < min(len(chunks), _CHUNKS_AHEAD * count):
                            task = partial(_attempt_all, work, chunks[len(waiting)], *limits)
                            waiting.append(pool.submit(task))
                    if not waiting:
                        return
                    outcomes = waiting.popleft().result()
                except death:
                    return
                except Exception as error:
                    if not self.client or getattr(error, "errno", None) in _DISK_ERRORS:
                        raise
                    cause = str(error).partition("\n")[0] or type(error).__name__
                    raise HuecutError(f"the Dask cluster failed: {cause}") from error
                for item, outcome in zip(chunks.popleft(), outcomes, strict=True):
                    if isinstance(outcome, NeedsMachine):
                        wait(() if self.client else waiting)
                        outcome = self._alone(work, item)
                    yield item, outcome


@contextmanager
def open_workers(jobs: int | None, scheduler: str | None) -> Iterator[Workers]:
    """`jobs` cores of this machine (None is all), or the Dask cluster at `scheduler`."""
    cores = thread_count() if jobs is None else check_integer("jobs", jobs, 1, 1024)
    with nullcontext() if scheduler is None else dask_client(scheduler) as client:
        yield Workers(cores, client)
