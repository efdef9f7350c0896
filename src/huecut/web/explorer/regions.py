"""Regions for the page: one hierarchy for each image, and sheets of its cuts."""

from functools import lru_cache

import numpy as np

from huecut.api.segment import RegionResult, segment
from huecut.errors import HuecutError, check_integer
from huecut.labelling import Summary
from huecut.regions.hierarchy.tree import Hierarchy
from huecut.web.explorer.library import Library
from huecut.web.explorer.recipe import Recipe
from huecut.web.explorer.sheets import Level, Sheet
from huecut.web.images import Grid

_SINGLE_STEPS = 40
_GROWING_STEPS = 30
_MOST_ROWS = 100_000  # in all of a sheet's tables; an image of many islands gets fewer stops


class Regions:
    def __init__(self, library: Library):
        self._library = library
        self._segmented = lru_cache(maxsize=2)(self._segment)

    def _segment(self, image: int) -> tuple[RegionResult, np.ndarray]:
        result = segment(self._library.raster(image))
        if not len(result.areas):
            raise HuecutError("every pixel is left out (transparent, no-data or ignored)")
        return result, result.hierarchy.leaf_image()

    def result(self, recipe: Recipe) -> RegionResult:
        return self._segmented(recipe.image)[0].cut(n_regions=recipe.count)

    def sheet(self, recipe: Recipe, grid: Grid, ladder: bool) -> Sheet:
        default, leaves = self._segmented(recipe.image)
        hierarchy = default.hierarchy
        stops = _stops(hierarchy)

        def level(count: int | None) -> Level:
            if count is not None:
                check_integer("the number of regions", count, hierarchy.fewest, hierarchy.most)
            cut = hierarchy.cut(len(default.areas) if count is None else count)
            names = tuple(f"region {row + 1}" for row in range(len(cut.areas)))
            summary = Summary(areas=cut.areas, colors=cut.colors, palette=cut.palette, names=names)
            return Level(count, summary, cut.table)

        counts = [None, *stops] if ladder else [recipe.count]
        return Sheet(grid.sample(leaves), list(map(level, counts)), stops, hierarchy.most)


def _stops(hierarchy: Hierarchy) -> list[int]:
    """Every level near the top, where one merge matters, then in growing steps to the leaves."""
    single = np.arange(hierarchy.fewest, hierarchy.fewest + _SINGLE_STEPS)
    growing = np.geomspace(single[-1], max(single[-1], hierarchy.most), _GROWING_STEPS).round()
    stops = np.unique(np.minimum([*single, *growing], hierarchy.most)).astype(int)
    return stops[: 1 + np.searchsorted(np.cumsum(stops), _MOST_ROWS)].tolist()
