"""Where work runs. Threads, processes and a Dask cluster are each a standard `Executor`."""

import gc
import multiprocessing
import os
import signal
import sys
import threading
import time
from collections.abc import Iterator
from concurrent.futures import Executor
from contextlib import contextmanager
from typing import Any

from huecut.errors import HuecutError, import_extra
from huecut.runtime.threads import stop_idle_threads

_CONNECT_SECONDS = 10


@contextmanager
def processes(count: int) -> Iterator[Executor]:
    """Workers that are killed at the end of the block, and that end if this process is killed."""
    import loky
    import psutil

    # A fork inherits the loaded kernels, but is safe only on Linux, and with no other thread.
    stop_idle_threads()
    may_fork = sys.platform == "linux" and psutil.Process().num_threads() == 1
    context = multiprocessing.get_context("fork") if may_fork else None
    pool = loky.ProcessPoolExecutor(
        count, context=context, initializer=_become_worker, initargs=(os.getpid(),)
    )
    try:
        yield pool
    finally:
        pool.shutdown(kill_workers=True)


def _become_worker(parent: int) -> None:
    import psutil

    def follow_parent() -> None:
        while getattr(psutil.Process().parent(), "pid", None) == parent:
            time.sleep(0.2)
        os._exit(1)

    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl-C is for the parent to handle.
    gc.freeze()  # loky collects garbage, and Numba's objects are many.
    threading.Thread(target=follow_parent, daemon=True).start()


@contextmanager
def dask_client(address: str) -> Iterator[Any]:
    distributed = import_extra("distributed", "large")
    try:
        client = distributed.Client(address, timeout=_CONNECT_SECONDS, set_as_default=False)
    except (OSError, ValueError) as error:
        raise HuecutError(f"cannot reach a Dask scheduler at {address}: {error}") from error
    with client:
        yield client


@contextmanager
def dask_workers(client: Any) -> Iterator[Executor]:
    executor = client.get_executor(pure=False)
    try:
        yield executor
    finally:
        executor.shutdown(wait=False)  # cancels what is under way


def worker_count(client: Any) -> int:
    return max(1, sum(client.nthreads().values()))
