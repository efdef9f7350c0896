"""Regions for the page: one hierarchy for each image, its cuts, and selections by clicks."""

from functools import lru_cache

import numpy as np

from huecut.api.segment import RegionResult, segment
from huecut.errors import HuecutError, check_integer
from huecut.regions.hierarchy.tree import Hierarchy
from huecut.web.explorer.image_set import ImageSet
from huecut.web.explorer.requests import LabelRequest
from huecut.web.explorer.tiles import LabelTile, Partition
from huecut.web.images import Grid

_SINGLE_STEPS = 40
_GROWING_STEPS = 30
_MOST_ROWS = 100_000  # in all of a tile's tables; an image of many islands gets fewer stops


class RegionLabeller:
    def __init__(self, images: ImageSet):
        self._images = images
        self._segmented = lru_cache(maxsize=2)(self._segment)

    def _segment(self, image: str) -> tuple[RegionResult, np.ndarray]:
        result = segment(self._images.raster(image))
        if not len(result.areas):
            raise HuecutError("every pixel is left out (transparent, no-data or ignored)")
        return result, result.hierarchy.leaf_image()

    def result(self, request: LabelRequest) -> RegionResult:
        return self._segmented(request.image)[0].cut(n_regions=request.n_regions)

    def selection(self, request: LabelRequest) -> np.ndarray:
        clicks = [click for click in request.clicks if click.image == request.image]
        return self._segmented(request.image)[0].select(
            inside=[(click.x, click.y) for click in clicks if click.inside],
            outside=[(click.x, click.y) for click in clicks if not click.inside],
        )

    def tile(self, request: LabelRequest, grid: Grid, all_stops: bool) -> LabelTile:
        default, leaves = self._segmented(request.image)
        hierarchy = default.hierarchy
        stops = _stops(hierarchy)

        def partition(count: int | None) -> Partition:
            if count is not None:
                check_integer("the number of regions", count, hierarchy.fewest, hierarchy.most)
            cut = hierarchy.cut(len(default.areas) if count is None else count)
            colors = default.provenance.true_colors(cut.colors)
            figures = {"noun": "region", "areas": cut.areas.tolist(), "colors": colors.tolist()}
            return Partition(count, cut.table, figures)

        counts = [None, *stops] if all_stops else [request.n_regions]
        return LabelTile(grid.sample(leaves), list(map(partition, counts)), stops, hierarchy.most)


def _stops(hierarchy: Hierarchy) -> list[int]:
    """Every level near the top, where one merge matters, then in growing steps to the leaves."""
    single = np.arange(hierarchy.fewest, hierarchy.fewest + _SINGLE_STEPS)
    growing = np.geomspace(single[-1], max(single[-1], hierarchy.most), _GROWING_STEPS).round()
    stops = np.unique(np.minimum([*single, *growing], hierarchy.most)).astype(int)
    return stops[: 1 + np.searchsorted(np.cumsum(stops), _MOST_ROWS)].tolist()
