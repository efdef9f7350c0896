"""Colour classes of rasters too large for memory: counts are summed, then blocks are labelled.

Labels are those of the same image in memory, on any number of threads or Dask workers.
"""

from collections.abc import Iterator
from dataclasses import replace
from functools import partial, reduce
from operator import add
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from huecut.api.census import Census, take_census
from huecut.api.model import Model
from huecut.api.painting import Tally
from huecut.api.settings import Settings
from huecut.errors import HuecutError
from huecut.io.atomic import atomic_path
from huecut.io.blocks import Sweep, plan_blocks, should_stream
from huecut.io.opening import can_stream, name_of
from huecut.io.options import ReadOptions
from huecut.io.reduced import reduced_shape, reduction_for
from huecut.io.scene import Scene
from huecut.io.source import naming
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
    work = partial(census_of_block, settings, scene.shape)
    with naming(scene.name), Sweep(scene, plan_blocks(scene).windows, work, client) as sweep:
        return replace(reduce(add, sweep), provenance=sweep.provenance())


def apply_to_file(
    model: Model, path: FilePath, labels_path: FilePath, mask: Any = None, client: Any = None
) -> tuple[Summary, Labelling]:
    """Label a TIFF or Zarr raster into a tiled TIFF, which keeps its georeference.

    Returns the table, and a preview of every `preview.provenance.reduction`-th label.
    """
    from huecut.io.tiled_labels import write_tiles

    scene = Scene(path, model.settings.reading, mask)
    check_blockwise(model.settings, scene.name)
    _check_target(Path(labels_path), [path, mask])
    (windows, tile), dtype = plan_blocks(scene), label_dtype(len(model.names))
    step = reduction_for(scene.shape, PREVIEW_PIXELS)
    preview = np.zeros(reduced_shape(scene.shape, step), dtype)
    tallies: list[Tally] = []

    def gathered(sweep: Sweep[Any]) -> Iterator[tuple[Window, Any]]:
        for window, (tiles, tally, sample) in zip(windows, sweep, strict=True):
            tallies[:] = [reduce(add, tallies, tally)]
            top, left = reduced_shape(window[:2], step)
            preview[top : top + sample.shape[0], left : left + sample.shape[1]] = sample
            yield window, tiles

    work = partial(_label_block, model, scene.shape, tile, step)
    with (
        naming(scene.name),
        atomic_path(labels_path) as target,
        Sweep(scene, windows, work, client) as sweep,
    ):
        write_tiles(target, gathered(sweep), scene.shape, dtype, tile, scene.header.georeference)
        summary = model.summarize(tallies[0], sweep.provenance())
    areas = np.bincount(preview.ravel(), minlength=len(model.names) + 1)[1:]
    reduced = replace(summary, areas=areas, provenance=replace(summary.provenance, reduction=step))
    return summary, Labelling(**vars(reduced), labels=preview)


def check_blockwise(settings: Settings, name: str | None) -> None:
    if settings.is_spatial:
        with naming(name):
            raise HuecutError(
                "min_size and smooth need the whole image, and this one is read in blocks: "
                "drop them, or read it whole (a file, by raising max_pixels past its size)"
            )


def census_of_block(
    settings: Settings, shape: tuple[int, int], raster: Raster, window: Window
) -> Census:
    return take_census(raster, settings, window, shape)


def _check_target(target: Path, inputs: list[Any]) -> None:
    if target.suffix.lower() not in (".tif", ".tiff"):
        raise HuecutError(f"{target}: a large raster's labels go to a .tif file")
    paths = [path for path in inputs if isinstance(path, str | PathLike)]
    if target.exists() and any(target.samefile(path) for path in paths):
        raise HuecutError(f"{target}: the labels would overwrite an input")


def _label_block(
    model: Model,
    shape: tuple[int, int],
    tile: tuple[int, int],
    step: int,
    raster: Raster,
    window: Window,
) -> tuple[Any, Tally, np.ndarray]:
    from huecut.io.tiled_labels import encode_tiles

    labels, tally = model.label_block(raster, window, shape)
    sample = labels[-window.top % step :: step, -window.left % step :: step].copy()
    return encode_tiles(labels, tile), tally, sample
