"""huecut's one thread pool. Numba's aborts after a fork and under concurrent callers."""

import os
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from contextvars import ContextVar
from functools import cache
from itertools import pairwise
from operator import call
from typing import cast

from huecut.errors import check_integer

_limit: ContextVar[int | None] = ContextVar("huecut_threads", default=None)


@cache
def _pool() -> ThreadPoolExecutor:
    return ThreadPoolExecutor(os.process_cpu_count(), thread_name_prefix="huecut")


if hasattr(os, "register_at_fork"):  # A child inherits the pool but not its threads.
    os.register_at_fork(after_in_child=_pool.cache_clear)


def stop_idle_threads() -> None:
    """End the pool's threads, unless another thread of the program might be using them."""
    others = set(threading.enumerate()) - {threading.current_thread()}
    if all(thread.name.startswith("huecut_") for thread in others):
        _pool().shutdown()
        _pool.cache_clear()


def thread_count() -> int:
    """How many threads the calling thread may keep busy."""
    return _limit.get() or os.process_cpu_count() or 1


@contextmanager
def limit_threads(count: int) -> Iterator[None]:
    """Limit the threads that huecut uses inside a `with` block. Labels never depend on it.

    The limit holds for calls made from the thread that entered the block.

    Parameters
    ----------
    count : int
        At least 1. Outside the block, calls use every core.

    Examples
    --------
    >>> flag = np.full((2, 4, 3), 255, np.uint8)
    >>> flag[:, 0] = 255, 0, 0
    >>> with huecut.limit_threads(1):
    ...     result = huecut.cluster(flag)
    >>> result.areas.tolist()
    [6, 2]
    """
    token = _limit.set(check_integer("threads", count, 1))
    try:
        yield
    finally:
        _limit.reset(token)


def parallel_map[Item, Outcome](
    function: Callable[[Item], Outcome], items: Iterable[Item]
) -> list[Outcome]:
    """`function` of each item, in order. The caller works too, and nested calls run serially."""
    jobs = list(items)
    if len(jobs) < 2 or (helpers := min(thread_count(), len(jobs)) - 1) < 1:
        return [function(job) for job in jobs]
    queue = enumerate(jobs)
    outcomes: dict[int, Outcome] = {}

    def drain() -> None:
        with limit_threads(1):
            try:
                for index, job in queue:
                    outcomes[index] = function(job)
            finally:
                for _ in queue:  # After a failure or Ctrl-C, leave the other threads nothing.
                    pass

    futures = [_pool().submit(drain) for _ in range(helpers)]
    drain()
    for future in futures:
        if not future.cancel():
            future.result()
    return [outcomes[index] for index in range(len(jobs))]


def both[First, Second](
    first: Callable[[], First], second: Callable[[], Second]
) -> tuple[First, Second]:
    """The results of two calls, made on two threads where there are two."""
    return cast(tuple[First, Second], tuple(parallel_map(call, (first, second))))


def spans(length: int, at_least: int, at_most_parts: int | None = None) -> list[slice]:
    """Cut `range(length)` into a slice for each thread, none shorter than `at_least`.

    The cuts move with the thread count, so use them only for work that is exact in any order.
    """
    if length < 2 * at_least:  # The usual case, which need not ask the system for its cores.
        return [slice(0, length)]
    parts = max(1, min(thread_count(), at_most_parts or length, length // max(1, at_least)))
    return [slice(*ends) for ends in pairwise(length * part // parts for part in range(parts + 1))]
