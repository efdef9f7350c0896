"""One scale for all the images of a study, whatever their order."""

import pickle
import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, suppress
from dataclasses import replace
from os import PathLike
from typing import Any, NamedTuple

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.content import Content, choose_scale, pool_contents
from huecut.io.read.opening import may_be_deep
from huecut.io.read.options import ReadOptions
from huecut.io.read.ranges import is_deep, sample_type
from huecut.io.read.reader import Reader
from huecut.labelling import Summary
from huecut.pipeline.images import Streamed, TiledImage
from huecut.pipeline.sources import open_image
from huecut.pipeline.tiles import should_stream
from huecut.raster import Provenance, Raster


class Depth(NamedTuple):
    """What one image brings to the choice of a study's scale."""

    sample_type: str | None = None  # None for 8 bits or fewer, which have one scale anyway
    content: Content | None = None  # unless the range is given, or no pixel counts


def survey(image: Any, reading: ReadOptions, mask: Any, client: Any = None) -> Depth:
    """Reads no more than a header, unless the image is deep and has no range yet."""
    is_path = isinstance(image, str | PathLike)
    if isinstance(image, Raster) or (is_path and not may_be_deep(image)):
        return Depth()
    reader = Reader(image, reading, mask)
    if not is_deep(reader.header):
        return Depth()
    if reader.value_range is None:
        if hasattr(image, "dask"):
            reader = open_image(image, reading, mask).reader  # type: ignore[attr-defined]
        elif should_stream(reader):
            Streamed(reader, client)
        else:
            if not isinstance(image, np.ndarray):
                reader.check_fits_in_memory()
            reader.survey_whole()
    return Depth(sample_type(reader.header), reader.content)


def common_scale(
    reading: ReadOptions, depths: Iterable[Depth], may_narrow: bool = True
) -> Provenance | None:
    """The scale to pin `reading` to; None if no deep image has a say in it."""
    contents, types = defaultdict(list), set()
    for depth in depths:
        types.add(depth.sample_type)
        if depth.content:
            contents[depth.sample_type].append(depth.content)
    deep = sorted(filter(None, types))
    if reading.value_range and deep:
        return Provenance(value_range=reading.value_range, sample_type=deep[-1])
    scales = []
    for name, alike in contents.items():
        # A working range is chosen only where every image has been surveyed for it.
        scale = choose_scale(pool_contents(alike), may_narrow and len(types) == 1)
        scales.append((scale.is_guess, scale.value_range, str(name), scale.working_range))
    if not scales:
        return None
    # A type whose scale is certain can be read beside any other, and a guessed one cannot.
    is_guess, value_range, name, working_range = max(scales)
    return Provenance(value_range, working_range, name, is_guess)


class Study:
    """Images with their masks, to be opened one at a time and on one scale.

    Iterating gives each image with its index: the 8-bit ones at once, and the deep ones after all
    have been surveyed. `reading` is pinned to their scale from then on. Unless `can_keep`, deep
    arrays wait in a temporary file, so that a generator's are not all held in memory.
    """

    def __init__(
        self,
        images: Iterable[tuple[Any, Any, int | None]],
        reading: ReadOptions,
        can_keep: bool = True,
    ) -> None:
        """Each image comes with its mask, and with a page if that is not the one in `reading`."""
        self._images, self.reading, self._can_keep = images, reading, can_keep

    def __iter__(self) -> Iterator[tuple[int, TiledImage]]:
        depths, waiting = [], []
        with ExitStack() as stack:
            shelf: Any = None
            for index, (image, mask, page) in enumerate(self._images):
                image, mask = rereadable(image), rereadable(mask)
                depth = None
                with suppress(HuecutError):  # On the study's scale it is read, or refused again.
                    depths.append(depth := survey(image, self.reading.at_page(page), mask))
                if depth and depth.sample_type is None:
                    yield index, self._open(image, mask, page)
                elif self._can_keep or not isinstance(image, np.ndarray):
                    waiting.append((index, page, (image, mask)))
                else:
                    shelf = shelf or stack.enter_context(tempfile.TemporaryFile())
                    pickle.dump((image, mask), shelf, pickle.HIGHEST_PROTOCOL)
                    waiting.append((index, page, None))  # type: ignore[arg-type]
            if scale := common_scale(self.reading, depths):
                self.reading = self.reading.pinned_to(scale)
            if shelf:
                shelf.seek(0)
            for index, page, pair in waiting:
                yield index, self._open(*(pair or pickle.load(shelf)), page)

    def _open(self, image: Any, mask: Any, page: int | None) -> TiledImage:
        return open_image(image, self.reading.at_page(page), mask, stream=True)


class _Rereadable:
    """The contents of a file object, which every `read` gives whole."""

    def __init__(self, file: Any) -> None:
        self._data, self.name = file.read(), getattr(file, "name", None)

    def read(self) -> Any:
        return self._data


def rereadable(image: Any) -> Any:
    return _Rereadable(image) if hasattr(image, "read") else image


def in_true_colors[S: Summary](summary: S) -> S:
    """A table whose colours were measured on a raster's levels, as it is reported to users."""
    provenance = summary.provenance
    if provenance.working_range is None:
        return summary
    colors, palette = map(provenance.true_colors, (summary.colors, summary.palette))
    return replace(summary, colors=colors, palette=palette)
