"""From class labels to measured objects, the same however the image is cut into tiles.

One pass settles which gaps are holes, and a second finds the objects. Each tile's are put on a
shelf as runs; those that cross a seam are joined, and shelved too. From then on the work is on
whole objects, a group at a time, until a last pass adds up the classes and colours within them.
"""

import math
from dataclasses import dataclass
from functools import partial, reduce
from operator import add
from typing import Any

import numpy as np

from huecut.connectivity.runs import encode, run_totals
from huecut.errors import HuecutError, check_number
from huecut.measure.objects import finding
from huecut.measure.objects.catalog import MOST_PIXELS_AT_ONCE, Catalog, Group
from huecut.measure.objects.contents import class_counts
from huecut.measure.objects.finding import Gaps, Place
from huecut.measure.objects.geometry import measure_shapes
from huecut.measure.objects.shapes import Shapes
from huecut.measure.objects.sizes import Sizes, least_area
from huecut.measure.objects.splitting.clumps import Clumps
from huecut.measure.objects.splitting.crowds import Crowd
from huecut.measure.objects.splitting.gaps import clumps_of
from huecut.pipeline.images import TiledImage
from huecut.pipeline.label_images import LabelImage
from huecut.pipeline.shelf import Shelf, Shelved
from huecut.raster import Window, shown_as_rgb
from huecut.runtime.threads import parallel_map
from huecut.stage import Stage, Tile, plus

_GROUP_SIDE = 2048  # objects that cross seams are grouped by the square in which they begin


@dataclass(frozen=True)
class ObjectOptions:
    split: bool = False
    min_area: float | None = None
    fill_holes: bool = True

    def __post_init__(self) -> None:
        if self.min_area is not None:
            check_number("min_area", self.min_area, 0)
        for name in "split", "fill_holes":
            if not isinstance(value := getattr(self, name), bool | np.bool_):
                raise HuecutError(f"{name} must be True or False, not {value!r}")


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
    if options.split:
        groups = _split(groups, classes, wanted if options.fill_holes else None, shelf)
    if options.min_area is None:
        sizes = reduce(add, parallel_map(lambda load: Sizes.of(load().areas), groups))
        return _numbered(groups, least_area(sizes, options.split), image, shelf)
    return _numbered(groups, math.ceil(options.min_area), image, shelf)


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
) -> list[Shelved[Shapes]]:
    """`filled` is the labels whose holes have been filled, if any have."""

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
        return groups
    crowd = reduce(add, (crowd for _, crowd in found))
    guide = crowd.sizes.typical, crowd.crowding
    return parallel_map(lambda group: shelf.put(group[0]().parted(*guide)), found)


def _numbered(
    groups: list[Shelved[Shapes]], min_area: int, image: TiledImage, shelf: Shelf
) -> Catalog:
    """Drop the specks, measure the rest, and put them in raster order."""
    kept = parallel_map(partial(_measured, min_area, image.shape[1], shelf), groups)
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
    return Catalog(image.shape, not image.is_one_tile, numbered, geometry, min_area, sum(specks))


def _measured(min_area: int, width: int, shelf: Shelf, load: Shelved[Shapes]) -> Any:
    found = load()
    starts = found.runs[found.firsts[:-1]] @ np.array([width, 1, 0])
    kept = np.flatnonzero(found.areas >= min_area)
    kept = kept[np.argsort(starts[kept], kind="stable")]
    shapes, starts = found.take(kept), starts[kept]
    window = shapes.window if shapes.size else None
    return shelf.put(shapes), window, starts, measure_shapes(shapes), found.size - shapes.size


def count_classes(catalog: Catalog, classes: LabelImage, count: int) -> np.ndarray:
    """(objects, count) int64: each object's pixels of each class."""
    return _add_up(catalog, classes.tiles, count, partial(_count_classes, count))


def sum_colors(catalog: Catalog, image: TiledImage) -> np.ndarray:
    """(objects, 4) int64: each object's sums of red, green, blue and area."""
    return _add_up(catalog, image, 4, _sum_colors)


def _count_classes(classes: int, tile: Tile, *runs: Any) -> np.ndarray:
    return class_counts(*runs, tile.core.pixels, classes)  # type: ignore[call-arg]


def _sum_colors(tile: Tile, *runs: Any) -> np.ndarray:
    return run_totals(*runs, shown_as_rgb(tile.core.pixels))  # type: ignore[call-arg]


def _add_up(catalog: Catalog, image: TiledImage, columns: int, add_runs: Any) -> np.ndarray:
    totals = np.zeros((len(catalog), columns), np.int64)
    for labels, sums in image.total(_AddUp(catalog, add_runs)) or ():
        totals[labels - 1] += sums
    return totals


class _AddUp(Stage):
    def __init__(self, catalog: Catalog, add_runs: Any) -> None:
        self._catalog, self._add_runs = catalog, add_runs

    def visit(self, tile: Tile) -> None:
        for runs, owners, labels in self._catalog.runs_in(tile.window):
            sums = self._add_runs(tile, runs, owners, len(labels))
            seen = sums.any(axis=1)
            self.statistics = plus(self.statistics, [(labels[seen], sums[seen])])
