"""From a request in any mode to its result."""

from functools import lru_cache
from typing import Any

import numpy as np

from huecut.api.model import Model
from huecut.api.objects import Objects
from huecut.api.result import Result
from huecut.web.explorer.classes import ClassLabeller
from huecut.web.explorer.image_set import ImageSet
from huecut.web.explorer.objects import objects_tile
from huecut.web.explorer.regions import RegionLabeller
from huecut.web.explorer.requests import LabelRequest
from huecut.web.explorer.session import Session
from huecut.web.explorer.taught import TaughtLabeller
from huecut.web.explorer.tiles import LabelTile, figures_of
from huecut.web.images import Grid


class Labellers:
    def __init__(self, images: ImageSet, session: Session):
        self._classes, self._regions = ClassLabeller(images, session), RegionLabeller(images)
        self.taught = TaughtLabeller(images, self._classes)
        self.objects = lru_cache(maxsize=1)(self._find_objects)

    def _of_classes(self, request: LabelRequest) -> ClassLabeller | TaughtLabeller:
        return self.taught if request.mode == "teach" else self._classes

    def model(self, request: LabelRequest) -> Model:
        return self._of_classes(request).model(request)

    def result(self, request: LabelRequest) -> Result:
        labeller = self._regions if request.mode == "regions" else self._of_classes(request)
        return labeller.result(request)

    def figures(self, request: LabelRequest) -> dict[str, Any]:
        if request.mode == "teach":
            return self.taught.figures(request)
        return figures_of(self.result(request))

    def _find_objects(self, request: LabelRequest) -> Objects:
        assert request.objects
        search, image = dict(request.objects), self._of_classes(request).raster(request)
        return self.result(request).objects(search.pop("classes"), **search, image=image)

    def selection(self, request: LabelRequest, labels: list[int]) -> np.ndarray:
        """(H, W) bool: what the clicks select, or in other modes the pixels of `labels`."""
        if request.mode == "select":
            return self._regions.selection(request)
        found = self.objects(request) if request.objects else self.result(request)
        return np.isin(found.labels, labels)

    def tile(
        self, request: LabelRequest, grid: Grid, *, all_stops: bool, may_preview: bool
    ) -> LabelTile:
        if request.objects:
            return objects_tile(self.objects(request), grid)
        match request.mode:
            case "classes":
                return self._classes.tile(request, grid, all_stops)
            case "teach":
                return self.taught.tile(request, grid, may_preview)
            case "regions":
                return self._regions.tile(request, grid, all_stops)
            case "select":
                mask = self._regions.selection(request)
                return LabelTile.of(grid.sample(mask), {"areas": [int(np.count_nonzero(mask))]})
        return LabelTile.blank(grid)
