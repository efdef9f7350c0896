"""Write: a streamed image whose labels go to a tiled TIFF as they are made."""

from collections.abc import Iterable, Iterator
from dataclasses import replace
from os import PathLike
from pathlib import Path
from typing import Any, Self

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.options import ReadOptions
from huecut.io.read.reader import Reader
from huecut.io.write.atomic import atomic_path
from huecut.io.write.tiled_tiff import Tiles, encode_tiles, write_tiles
from huecut.labelling import Labelling, Summary
from huecut.pipeline.images import Streamed
from huecut.pipeline.reduction import reduced_shape, reduction_for
from huecut.pipeline.scales import in_true_colors
from huecut.raster import Window
from huecut.stage import Stage, Tile

PREVIEW_PIXELS = 4_000_000


class StreamedToFile(Streamed):
    """`labels` writes `target`, and gives only every `step`-th label, for `with_preview`."""

    def __init__(
        self,
        image: Any,
        reading: ReadOptions,
        mask: Any,
        client: Any,
        target: Path,
        may_narrow: bool = False,
    ) -> None:
        reader = Reader(image, reading, mask, may_narrow)
        if target.suffix.lower() not in (".tif", ".tiff"):
            raise HuecutError(f"{target}: a large raster's labels go to a .tif file")
        inputs = [path for path in (image, mask) if isinstance(path, str | PathLike)]
        if target.exists() and any(map(target.samefile, inputs)):
            raise HuecutError(f"{target}: the labels would overwrite an input")
        super().__init__(reader, client)
        self.target, self.step = target, reduction_for(self.shape, PREVIEW_PIXELS)

    def labels(self, stage: Stage, dtype: np.dtype, wants_total: bool) -> tuple[Any, Any]:
        preview = np.zeros(reduced_shape(self.shape, self.step), dtype)

        def gathered(results: Iterable[Any]) -> Iterator[tuple[Window, Tiles]]:
            for window, (tiles, sample) in results:
                place_sample(preview, sample, window, self.step)
                yield window, tiles

        def write(results: Iterable[Any]) -> None:
            layout = self.shape, dtype, self.label_tile, self.reader.header.georeference
            with atomic_path(self.target) as partial:
                write_tiles(partial, gathered(results), *layout)

        return preview, self.map_tiles(_Encode(stage, self.label_tile, self.step), write)

    def with_preview(self, preview: np.ndarray, summary: Summary) -> tuple[Summary, Labelling]:
        summary = in_true_colors(summary)
        areas = np.bincount(preview.ravel(), minlength=len(summary.areas) + 1)[1:]
        provenance = replace(summary.provenance, reduction=self.step, full_shape=self.shape)
        reduced = replace(summary, areas=areas, provenance=provenance)
        return summary, Labelling(**vars(reduced), labels=preview)


def sample_of(tile: np.ndarray, window: Window, step: int) -> np.ndarray:
    """A tile's share of every `step`-th row and column of the image."""
    return np.ascontiguousarray(tile[-window.top % step :: step, -window.left % step :: step])


def place_sample(preview: np.ndarray, sample: np.ndarray, window: Window, step: int) -> None:
    preview[Window(*reduced_shape(window[:2], step), *sample.shape[:2]).slices] = sample


class _Encode(Stage):
    """A visit gives the labels compressed, and their part of the preview."""

    def __init__(self, label: Stage, label_tile: tuple[int, int], step: int) -> None:
        self._label, self._label_tile, self._step = label, label_tile, step
        self.margin = label.margin

    def fresh(self) -> Self:
        return type(self)(self._label.fresh(), self._label_tile, self._step)

    def visit(self, tile: Tile) -> tuple[Tiles, np.ndarray]:
        labels = self._label.visit(tile)
        return encode_tiles(labels, self._label_tile), sample_of(labels, tile.window, self._step)

    def total(self) -> Any:
        return self._label.total()
