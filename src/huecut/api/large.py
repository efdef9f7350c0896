"""Colour classes of rasters too large for memory: counts are summed, then blocks are labelled.

Labels are those of the same image in memory, on any number of threads or Dask workers.
"""

from collections.abc import Iterator
from dataclasses import dataclass, replace
from functools import partial, reduce
from operator import add
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from huecut.api.census import Census, take_census
from huecut.api.model import Model, by_falling_area
from huecut.api.painting import Tally
from huecut.api.settings import Settings
from huecut.color.counts import ColorCounts, count_colors
from huecut.color.probes import take_probes
from huecut.color.running import MOST_LABELS, LabelTable, RunningCounts
from huecut.color.typical import color_totals
from huecut.errors import HuecutError
from huecut.io.atomic import atomic_path
from huecut.io.blocks import Sweep, Work, plan_blocks, should_stream
from huecut.io.opening import can_stream, name_of
from huecut.io.options import ReadOptions
from huecut.io.reduced import reduced_shape, reduction_for
from huecut.io.scene import Scene
from huecut.io.source import naming
from huecut.io.tiled_labels import Tiles, encode_tiles, write_tiles
from huecut.labelling import Labelling, Summary, label_dtype
from huecut.raster import Raster, Window

FilePath = str | PathLike[str]
PREVIEW_PIXELS = 4_000_000


def is_large(path: FilePath, options: ReadOptions) -> bool:
    """Whether a file can be streamed, and is big enough that it should be. Reads only a header."""
    with naming(name_of(path)):
        return can_stream(path) and should_stream(Scene(path, options))


def census_of(path: FilePath, settings: Settings, mask: Any = None, client: Any = None) -> Census:
    """The census of a TIFF or Zarr raster. A `distributed.Client`'s workers must see the file."""
    scene = Scene(path, settings.reading, mask)
    check_blockwise(settings, scene.name)
    work = partial(_Counting, settings, scene.shape)
    with naming(scene.name), Sweep(scene, work, client) as sweep:
        census = reduce(add, sweep)
    counts = census.counts if sweep.total is None else sweep.total
    pixels = int(counts.weights.sum())
    return replace(census, counts=counts, smallest_image=pixels, provenance=sweep.provenance())


def apply_to_file(
    model: Model,
    path: FilePath,
    labels_path: FilePath,
    mask: Any = None,
    client: Any = None,
    *,
    census: Census | None = None,
) -> tuple[Summary, Labelling]:
    """Label a TIFF or Zarr raster into a tiled TIFF, which keeps its georeference.

    Returns the table, and a preview of every `preview.provenance.reduction`-th label.
    `census` is this very file's under this mask, if the model was learnt from that alone. It saves
    counting again, and the result is `cluster`'s: with its notes, and numbered by falling area.
    """
    scene = Scene(path, model.settings.reading, mask)
    check_blockwise(model.settings, scene.name)
    _check_target(Path(labels_path), [path, mask])
    if census and census.bands != 3:
        with (
            naming(scene.name),
            Sweep(scene, partial(_Tallying, model, scene.shape), client) as tallies,
        ):
            model = by_falling_area(model, reduce(add, tallies))[0]
    (windows, tile), dtype = plan_blocks(scene), label_dtype(len(model.names))
    step = reduction_for(scene.shape, PREVIEW_PIXELS)
    preview = np.zeros(reduced_shape(scene.shape, step), dtype)

    def gathered(sweep: Sweep) -> Iterator[tuple[Window, Tiles]]:
        for window, (tiles, sample) in zip(windows, sweep, strict=True):
            top, left = reduced_shape(window[:2], step)
            preview[top : top + sample.shape[0], left : left + sample.shape[1]] = sample
            yield window, tiles

    tally = table = None
    if census and census.bands == model.bands == 3:
        tally = tally_of(model, census.counts)
        assert tally.labels is not None
        table = LabelTable(census.counts.colors, tally.labels)
    work = partial(_Labelling, model, scene.shape, tile, step, table)
    with (
        naming(scene.name),
        atomic_path(labels_path) as target,
        Sweep(scene, work, client) as sweep,
    ):
        write_tiles(target, gathered(sweep), scene.shape, dtype, tile, scene.header.georeference)
        provenance = census.provenance if census else sweep.provenance()
        total = tally or sweep.total
        tally = tally_of(model, total) if isinstance(total, ColorCounts) else total
        summary = model.summarize(tally, provenance)
    areas = np.bincount(preview.ravel(), minlength=len(model.names) + 1)[1:]
    provenance = replace(provenance, reduction=step, full_shape=scene.shape)
    reduced = replace(summary, areas=areas, provenance=provenance)
    return summary, Labelling(**vars(reduced), labels=preview)


def check_blockwise(settings: Settings, name: str | None) -> None:
    if settings.is_spatial:
        with naming(name):
            raise HuecutError(
                "min_size and smooth need the whole image, and this one is read in blocks: "
                "drop them, or read it whole (a file, by raising max_pixels past its size)"
            )


def _check_target(target: Path, inputs: list[Any]) -> None:
    if target.suffix.lower() not in (".tif", ".tiff"):
        raise HuecutError(f"{target}: a large raster's labels go to a .tif file")
    paths = [path for path in inputs if isinstance(path, str | PathLike)]
    if target.exists() and any(target.samefile(path) for path in paths):
        raise HuecutError(f"{target}: the labels would overwrite an input")


@dataclass
class _Counting(Work):
    """A block gives its census. Colours are left out of that, and come in the total."""

    settings: Settings
    shape: tuple[int, int]
    running: RunningCounts | None = None

    def take(self, raster: Raster, window: Window) -> Census:
        if raster.bands != 3:
            return take_census(raster, self.settings, window, self.shape)
        self.running = self.running or RunningCounts()
        self.running.count(raster.pixels, raster.valid)
        is_probed = self.settings.method == "auto"
        probes = take_probes(raster, window, self.shape) if is_probed else None
        return Census(count_colors(raster.pixels[:0]), probes, raster.provenance, 0)

    def total(self) -> ColorCounts | None:
        return self.running.total() if self.running else None


@dataclass
class _Tallying(Work):
    model: Model
    shape: tuple[int, int]

    def take(self, raster: Raster, window: Window) -> Tally:
        return self.model.label_block(raster, window, self.shape)[1]


@dataclass
class _Labelling(Work):
    """A block gives its compressed tiles and its part of the preview."""

    model: Model
    shape: tuple[int, int]
    tile: tuple[int, int]
    step: int
    table: LabelTable | None
    running: RunningCounts | None = None
    tally: Tally | None = None

    def take(self, raster: Raster, window: Window) -> tuple[Tiles, np.ndarray]:
        model, step = self.model, self.step
        if self.table:
            labels = self.table.label(raster.pixels, raster.valid)
        elif raster.bands == model.bands == 3 and len(model.names) <= MOST_LABELS:
            self.running = self.running or RunningCounts()
            labels = self.running.label(raster.pixels, raster.valid, model.label_colors)
        else:
            labels, tally = model.label_block(raster, window, self.shape)
            self.tally = self.tally + tally if self.tally else tally
        sample = labels[-window.top % step :: step, -window.left % step :: step].copy()
        return encode_tiles(labels, self.tile), sample

    def total(self) -> ColorCounts | Tally | None:
        return self.running.total() if self.running else self.tally


def tally_of(model: Model, counts: ColorCounts) -> Tally:
    labels, rows = model.label_colors(counts.colors), len(model.names) + 1
    return Tally(counts, color_totals(counts.colors, counts.weights, labels, rows), labels)
