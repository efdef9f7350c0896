"""The images on offer. The page knows them by id, so it can ask for no other file."""

import os
import secrets
import threading
from collections.abc import AsyncIterable, Sequence
from functools import lru_cache
from hashlib import sha256
from pathlib import Path
from typing import Any

from starlette.concurrency import run_in_threadpool

from huecut.errors import HuecutError
from huecut.io.read.images import IMAGE_SUFFIXES, read_image
from huecut.io.read.inputs import Input
from huecut.io.read.options import ReadOptions
from huecut.io.write.text import printable
from huecut.pipeline.reduction import read_reduced
from huecut.pipeline.sources import is_large
from huecut.raster import Raster
from huecut.web.explorer.session import Session, reading_changes


class ImageSet:
    def __init__(self, inputs: Sequence[Input], reading: ReadOptions, session: Session):
        self.reading = reading
        self._session = session
        self._opened = {image_id(item.path): item for item in inputs}
        # The page asks for a photo and its labels at once; the second must wait, not decode again.
        self._lock = threading.Lock()
        self._read = lru_cache(maxsize=2)(_read)

    @property
    def reading_options(self) -> dict[str, Any]:
        """The keywords that were given."""
        return reading_changes(self.reading)

    def inputs(self) -> dict[str, Input]:
        """By id: the images that were opened, then the uploads."""
        folder, uploads = self._session.upload_folder, self._session.uploads()
        return self._opened | {id: Input(name, str(folder / id)) for id, name in uploads.items()}

    def listing(self) -> list[dict[str, object]]:
        return [
            {"id": id, "name": printable(item.name), "is_upload": id not in self._opened}
            for id, item in self.inputs().items()
        ]

    def input(self, image: str) -> Input:
        if item := self._opened.get(image) or self.inputs().get(image):
            return item
        raise HuecutError(f"there is no image {image!r}")

    def raster(self, image: str, reading: ReadOptions | None = None) -> Raster:
        with self._lock:
            return self._read(self.input(image), reading or self.reading)

    async def add(self, name: str, content: AsyncIterable[bytes]) -> str:
        """Keep an upload if it can be read, and return its id."""
        suffix = Path(name).suffix.lower()
        path = self._session.upload_folder / secrets.token_hex(8)
        path = path.with_suffix(suffix if suffix in IMAGE_SUFFIXES else "")
        path.parent.mkdir(exist_ok=True)
        try:
            with path.open("wb") as upload:
                async for chunk in content:
                    upload.write(chunk)
            await run_in_threadpool(self._admit, Input(printable(name), str(path)))
        except Exception:
            path.unlink(missing_ok=True)
            raise
        return path.name

    def _admit(self, item: Input) -> None:
        with self._lock:
            self._read(item, self.reading)
        self._session.add_upload(Path(item.path).name, item.name)


def image_id(path: str | Path) -> str:
    """The same in every run, whichever other images are opened."""
    located = Path(path).absolute().parent.resolve() / Path(path).name
    return sha256(os.fsencode(located)).hexdigest()[:16]


def _read(item: Input, reading: ReadOptions) -> Raster:
    try:
        if is_large(item.path, reading):
            return read_reduced(item.path, reading)
        return read_image(item.path, reading, keep_values=True)  # for the tables' band means
    except HuecutError as error:
        raise HuecutError(printable(str(error).replace(item.path, item.name))) from error
