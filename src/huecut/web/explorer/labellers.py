"""From a request in any mode to its result."""

import numpy as np

from huecut.api.model import Model
from huecut.api.result import Result
from huecut.web.explorer.classes import ClassLabeller
from huecut.web.explorer.image_set import ImageSet
from huecut.web.explorer.regions import RegionLabeller
from huecut.web.explorer.requests import LabelRequest
from huecut.web.explorer.session import Session
from huecut.web.explorer.tiles import LabelTile
from huecut.web.images import Grid


class Labellers:
    def __init__(self, images: ImageSet, session: Session):
        self._classes, self._regions = ClassLabeller(images, session), RegionLabeller(images)

    def model(self, request: LabelRequest) -> Model:
        return self._classes.model(request)

    def result(self, request: LabelRequest) -> Result:
        return (self._regions if request.mode == "regions" else self._classes).result(request)

    def selection(self, request: LabelRequest, labels: list[int]) -> np.ndarray:
        """(H, W) bool: what the clicks select, or in other modes the pixels of `labels`."""
        if request.mode == "select":
            return self._regions.selection(request)
        return np.isin(self.result(request).labels, labels)

    def tile(self, request: LabelRequest, grid: Grid, all_stops: bool) -> LabelTile:
        match request.mode:
            case "classes":
                return self._classes.tile(request, grid, all_stops)
            case "regions":
                return self._regions.tile(request, grid, all_stops)
            case "select":
                mask = self._regions.selection(request)
                return LabelTile.of(grid.sample(mask), {"areas": [int(np.count_nonzero(mask))]})
        return LabelTile.blank(grid)
