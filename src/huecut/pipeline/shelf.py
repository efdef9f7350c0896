"""Where objects wait between passes: in memory, or for a streamed image in a temporary file."""

import os
import pickle
from collections.abc import Callable
from functools import partial
from threading import Lock
from typing import Any, BinaryIO

type Shelved[T] = Callable[[], T]  # gives it back


class Shelf:
    """For any number of threads. `file` is empty, private, and open for as long as it is needed."""

    def __init__(self, file: BinaryIO | None = None) -> None:
        self._file, self._lock = file, Lock()

    def put[T](self, item: T) -> Shelved[T]:
        if self._file is None:
            return partial(_same, item)
        with self._lock:
            offset = self._file.seek(0, os.SEEK_END)
            pickle.dump(item, self._file)
        return partial(self._load, self._file, offset)

    def _load(self, file: BinaryIO, offset: int) -> Any:
        with self._lock:
            file.seek(offset)
            return pickle.load(file)


def _same[T](item: T) -> T:
    return item
