"""From class labels to measured objects, the same however the image is cut into tiles.

One pass settles which gaps are holes, and a second finds the objects. Each tile's are put on a
shelf as runs; those that cross a seam are joined, and shelved too. From then on the work is on
whole objects, a group at a time, until a last pass adds up the classes and colours within them.
"""

import math
from dataclasses import replace
from functools import partial, reduce
from operator import add
from typing import Any, NamedTuple

import numpy as np

from huecut.connectivity.runs import encode
from huecut.errors import HuecutError
from huecut.labelling import Summary
from huecut.measure.bands import BandSums
from huecut.measure.colors import mean_colors
from huecut.measure.objects import finding
from huecut.measure.objects.catalog import MOST_PIXELS_AT_ONCE, Catalog, Group, MeasuredObjects
from huecut.measure.objects.contents import class_counts
from huecut.measure.objects.finding import Gaps, Place
from huecut.measure.objects.geometry import measure_shapes
from huecut.measure.objects.options import ObjectOptions
from huecut.measure.objects.shapes import Shapes
from huecut.measure.objects.sizes import Sizes, are_frayed, least_area
from huecut.measure.objects.splitting.clumps import Clumps
from huecut.measure.objects.splitting.crowds import Crowd
from huecut.measure.objects.splitting.gaps import clumps_of
from huecut.pipeline.images import TiledImage
from huecut.pipeline.label_images import LabelImage
from huecut.pipeline.output import sample_of
from huecut.pipeline.shelf import Shelf, Shelved
from huecut.raster import Provenance, Window
from huecut.runtime.threads import parallel_map
from huecut.stage import Stage, Tile, plus

_GROUP_SIDE = 2048  # objects that cross seams are grouped by the square in which they begin


def measure_objects(
    labels: LabelImage, classes: Summary, wanted: list[int], options: ObjectOptions, shelf: Shelf
) -> MeasuredObjects:
    """All that class labels alone can tell. `classes` is their table."""
    catalog = find_objects(labels, wanted, options, shelf)
    counts = count_classes(catalog, labels, len(classes.names))
    return MeasuredObjects(catalog=catalog, classes=classes, wanted=wanted, class_counts=counts)


def find_objects(
    classes: LabelImage, wanted: list[int], options: ObjectOptions, shelf: Shelf
) -> Catalog:
    """The objects that the `wanted` labels make up."""
    image, outside = classes.tiles, {}
    if options.fill_holes and not image.is_one_tile:
        outside = finding.settle_gaps(image.total(_FindGaps(wanted)))
    tiles = image.total(_FindObjects(wanted, outside if options.fill_holes else None, shelf))
    joined = finding.join_across_seams([open_runs for _, open_runs in tiles])
    groups = [*(closed for closed, _ in tiles), *map(shelf.put, _by_square(joined))]
    crowding = 0.0
    if options.split:
        groups, crowding = _split(groups, classes, wanted if options.fill_holes else None, shelf)
    if options.min_area is not None:
        return _numbered(groups, math.ceil(options.min_area), 0, image, shelf)
    sizes = reduce(add, parallel_map(lambda load: Sizes.of(load().areas), groups))
    min_area, is_clean = least_area(sizes, options.split)
    return _numbered(groups, min_area, 0 if is_clean else crowding, image, shelf)


class _FindGaps(Stage):
    def __init__(self, wanted: list[int]) -> None:
        self._wanted = wanted

    def visit(self, tile: Tile) -> None:
        gaps = Gaps(tile.core.pixels[..., 0], self._wanted, Place(tile.window, tile.image_shape))
        self.statistics = plus(self.statistics, [gaps.open()])


class _FindObjects(Stage):
    """Totals, for each tile, its own objects and its open runs. No `outside` fills no holes."""

    def __init__(
        self, wanted: list[int], outside: dict[Window, np.ndarray] | None, shelf: Shelf
    ) -> None:
        self._wanted, self._outside, self._shelf = wanted, outside, shelf

    def visit(self, tile: Tile) -> None:
        labels, place = tile.core.pixels[..., 0], Place(tile.window, tile.image_shape)
        if self._outside is None:
            runs = encode(finding.is_among(labels, self._wanted))[0]
        else:
            runs = Gaps(labels, self._wanted, place).filled(self._outside.get(tile.window))
        closed, open_runs = finding.objects_of_tile(runs, place)
        self.statistics = plus(self.statistics, [(self._shelf.put(closed), open_runs)])


def _by_square(shapes: Shapes) -> list[Shapes]:
    """Groups in small boxes. An object larger than a square is a group by itself."""
    boxes = shapes.boxes
    keys = boxes[:, :2] // _GROUP_SIDE
    large = np.flatnonzero((boxes[:, 2:] - boxes[:, :2]).max(axis=1) > _GROUP_SIDE)
    keys[large, 0] = -1 - large
    _, squares, sizes = np.unique(keys, axis=0, return_inverse=True, return_counts=True)
    members = np.split(np.argsort(squares, kind="stable"), sizes.cumsum())[:-1]
    return list(map(shapes.take, members))


def _split(
    groups: list[Shelved[Shapes]], classes: LabelImage, filled: list[int] | None, shelf: Shelf
) -> tuple[list[Shelved[Shapes]], float]:
    """The groups and their crowding. `filled` is the labels whose holes were filled, if any."""

    def cut(load: Shelved[Shapes]) -> tuple[Shelved[Clumps], Crowd] | None:
        if not (shapes := load()).size:
            return None
        window = shapes.window
        if window.height * window.width > MOST_PIXELS_AT_ONCE and not classes.tiles.is_one_tile:
            raise HuecutError(
                f"objects that touch span {window.width:,} x {window.height:,} pixels, too many to "
                "split in a streamed image: leave split out, or raise max_pixels to read it whole"
            )
        is_of_class = None if filled is None else finding.is_among(classes.read(window), filled)
        clumps = clumps_of(shapes, is_of_class)
        return shelf.put(clumps), Crowd.of(clumps)

    if not (found := list(filter(None, parallel_map(cut, groups)))):
        return groups, 0
    crowd = reduce(add, (crowd for _, crowd in found))
    guide = crowd.sizes.typical, crowd.crowding
    return parallel_map(lambda group: shelf.put(group[0]().parted(*guide)), found), crowd.crowding


def _numbered(
    groups: list[Shelved[Shapes]], min_area: int, crowding: float, image: TiledImage, shelf: Shelf
) -> Catalog:
    """Drop the specks, measure the rest, and put them in raster order."""
    kept = parallel_map(partial(_measured, min_area, crowding, image.shape[1], shelf), groups)
    loads, windows, starts, tables, specks = zip(*kept, strict=True)
    order = np.argsort(np.concatenate(starts))
    labels = np.empty_like(order)
    labels[order] = np.arange(1, len(order) + 1)
    numbers = np.split(labels, np.cumsum(list(map(len, starts)))[:-1])
    geometry = {
        name: np.concatenate([table.pop(name) for table in tables])[order]
        for name in list(tables[0])
    }
    numbered = [Group(*group) for group in zip(loads, windows, numbers, strict=True) if group[1]]
    return Catalog(
        image.shape, not image.is_one_tile, numbered, geometry, min_area, sum(specks), crowding > 0
    )


def _measured(
    min_area: int, crowding: float, width: int, shelf: Shelf, load: Shelved[Shapes]
) -> Any:
    found = load()
    starts = found.runs[found.firsts[:-1]] @ np.array([width, 1, 0])
    kept = np.flatnonzero(found.areas >= min_area)
    kept = kept[np.argsort(starts[kept], kind="stable")]
    geometry = measure_shapes(shapes := found.take(kept))
    if not (is_sound := ~are_frayed(geometry, min_area, crowding)).all():
        kept, geometry = kept[is_sound], {name: cells[is_sound] for name, cells in geometry.items()}
        shapes = found.take(kept)
    window = shapes.window if shapes.size else None
    return shelf.put(shapes), window, starts[kept], geometry, found.size - shapes.size


def count_classes(catalog: Catalog, classes: LabelImage, count: int) -> np.ndarray:
    """(objects, count) int64: each object's pixels of each class."""
    totals = np.zeros((len(catalog), count), np.int64)
    for labels, counts in classes.tiles.total(_CountClasses(catalog, count)) or ():
        totals[labels - 1] += counts
    return totals


class _CountClasses(Stage):
    def __init__(self, catalog: Catalog, count: int) -> None:
        self._catalog, self._count = catalog, count

    def visit(self, tile: Tile) -> None:
        for runs, owners, labels in self._catalog.runs_in(tile.window):
            counts = class_counts(runs, owners, len(labels), tile.core.pixels, self._count)
            seen = counts.any(axis=1)
            self.statistics = plus(self.statistics, [(labels[seen], counts[seen])])


class Seen(NamedTuple):
    """What one tile of the image shows."""

    window: Window
    labels: np.ndarray  # of its objects
    sums: BandSums  # with a row for each of those, after that of label 0
    pixels: np.ndarray | None  # its part of the picture's backdrop


class LookAtImage(Stage):
    """Totals a list of `Seen`, with every `step`-th pixel. A visit gives the objects' labels."""

    def __init__(self, catalog: Catalog, step: int | None) -> None:
        self._catalog, self._step = catalog, step

    def visit(self, tile: Tile) -> np.ndarray:
        (numbers, labels), raster = self._catalog.paint_compactly(tile.window), tile.core
        sums = BandSums.of(raster, numbers, len(labels))
        pixels = sample_of(raster.pixels, tile.window, self._step) if self._step else None
        if self._step and pixels is not None and raster.valid is not None:
            counted = sample_of(raster.valid, tile.window, self._step)
            pixels = np.where(counted[..., None], pixels, np.uint8(255))  # as in the borders
        self.statistics = plus(self.statistics, [Seen(tile.window, labels, sums, pixels)])
        if len(labels) == len(self._catalog):
            return numbers
        return np.append(0, labels).astype(numbers.dtype)[numbers]


def with_colors[M: MeasuredObjects](objects: M, seen: list[Seen], provenance: Provenance) -> M:
    """`provenance` is that of the image that was seen."""

    def total(parts: list[Any]) -> Any:
        if parts[0] is None:
            return None
        sums = np.zeros((len(objects.catalog) + 1, parts[0].shape[1]), np.int64)
        for tile, part in zip(seen, parts, strict=True):
            sums[tile.labels] += part[1:]
        return sums

    sums = BandSums(total([t.sums.levels for t in seen]), total([t.sums.values for t in seen]))
    colors = provenance.true_colors(mean_colors(sums.color_totals[1:], np.zeros(3, np.uint8)))
    return replace(objects, colors=colors, band_means=sums.means(provenance))
