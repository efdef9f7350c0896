"""The images on offer. The page knows them by number, so it can ask for no other file."""

import threading
from collections.abc import AsyncIterable, Sequence
from functools import lru_cache
from pathlib import Path
from tempfile import NamedTemporaryFile
from typing import NamedTuple

from starlette.concurrency import run_in_threadpool

from huecut.batch.inputs import Input
from huecut.errors import HuecutError
from huecut.io.read.images import IMAGE_SUFFIXES
from huecut.io.read.options import ReadOptions
from huecut.io.write.text import printable
from huecut.pipeline.reduction import read_reduced
from huecut.raster import Raster

_UNKNOWN_FOLDER = "photos"  # browsers do not tell where an upload came from


class Entry(NamedTuple):
    name: str
    path: str
    folder: str  # what the command for a whole folder starts out with


class Library:
    def __init__(self, inputs: Sequence[Input], reading: ReadOptions, scratch: Path):
        self.reading = reading
        self.scratch = scratch
        self.entries = [_entry(item) for item in inputs]
        # The page asks for a photo and its labels at once; the second must wait, not decode again.
        self._lock = threading.Lock()
        self._read = lru_cache(maxsize=2)(_read)

    def entry(self, image: int) -> Entry:
        if not 0 <= image < len(self.entries):
            raise HuecutError(f"there is no image {image}")
        return self.entries[image]

    def raster(self, image: int, reading: ReadOptions | None = None) -> Raster:
        with self._lock:
            return self._read(self.entry(image), reading or self.reading)

    async def add(self, name: str, content: AsyncIterable[bytes]) -> int:
        """Keep an upload if it can be read, and return its number."""
        suffix = Path(name).suffix.lower()
        suffix = suffix if suffix in IMAGE_SUFFIXES else ""
        with NamedTemporaryFile(dir=self.scratch, suffix=suffix, delete=False) as file:
            entry = Entry(printable(name), file.name, _UNKNOWN_FOLDER)
        try:
            with Path(entry.path).open("wb") as upload:
                async for chunk in content:
                    upload.write(chunk)
            return await run_in_threadpool(self._admit, entry)
        except BaseException:
            Path(entry.path).unlink()
            raise

    def _admit(self, entry: Entry) -> int:
        with self._lock:
            self._read(entry, self.reading)
            self.entries.append(entry)
            return len(self.entries) - 1


def _entry(item: Input) -> Entry:
    folder = Path(item.path).absolute().parent
    return Entry(printable(item.name), item.path, printable(str(folder)))


def _read(entry: Entry, reading: ReadOptions) -> Raster:
    try:
        return read_reduced(entry.path, reading)
    except HuecutError as error:
        raise HuecutError(printable(str(error).replace(entry.path, entry.name))) from error
