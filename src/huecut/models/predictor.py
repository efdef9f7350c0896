"""Predictors put pixels in clusters. A legend then says which class each cluster is."""

from abc import ABC, abstractmethod
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np

from huecut.clustering.assignment import Assignment
from huecut.color.counts import look_up
from huecut.color.running import MOST_LABELS, LabelTable
from huecut.color.spaces import in_pieces, to_space
from huecut.models.histogram import CountColors, count_tile
from huecut.models.sample import ColorSample
from huecut.stage import Stage, Tile, plus


class Predictor(ABC):
    bands: int
    counts_every_pixel = False  # whether `sample` holds every pixel, so that areas follow from it

    @abstractmethod
    def labeller(self, table: np.ndarray, run: Callable[[Stage], Any], own: Any = None) -> Stage:
        """The stage that gives `table[cluster]` for a tile and its margin, and 0 if left out.

        `run` totals a stage over the image, for a predictor that must see all of it first.
        `own` is what the labeller would total, where fitting on this image has found it already.
        """

    @abstractmethod
    def sample(self, total: Any) -> ColorSample:
        """The colours of an image with their clusters, from its labellers' total."""


@dataclass(frozen=True, eq=False)
class CountedColors:
    counts: Any  # ColorCounts or BandSample
    clusters: Any = None  # of those colours, where still known

    def __add__(self, other: CountedColors) -> CountedColors:
        return CountedColors(self.counts + other.counts)


@dataclass(frozen=True, eq=False)
class ColorPredictor(Predictor):
    """A pixel's cluster depends on its colour alone, so each colour is classified once."""

    assignment: Assignment  # from a point in `space` to a cluster
    space: str
    bands: int

    @property
    def counts_every_pixel(self) -> bool:  # type: ignore[override]
        return self.bands == 3

    def clusters_of(self, colors: np.ndarray) -> np.ndarray:
        """The cluster of each row of (m, bands) uint8 `colors`."""
        return in_pieces(lambda part: self.assignment.predict(to_space(part, self.space)), colors)

    def labeller(self, table: np.ndarray, run: Callable[[Stage], Any], own: Any = None) -> Stage:
        return _ColorLabeller(self, table, own if self.bands == 3 else None)

    def sample(self, total: CountedColors) -> ColorSample:
        colors = total.counts.colors
        clusters = self.clusters_of(colors) if total.clusters is None else total.clusters
        return ColorSample(colors, total.counts.weights, clusters)


class _ColorLabeller(CountColors):
    _clusters: np.ndarray | None = None

    def __init__(
        self, predictor: ColorPredictor, table: np.ndarray, own: CountedColors | None
    ) -> None:
        self._predictor, self._table = predictor, table
        self._own = own and LabelTable(own.counts, table.take(own.clusters))

    def _labels_of(self, colors: np.ndarray) -> np.ndarray:
        return self._table.take(self._predictor.clusters_of(colors))

    def visit(self, tile: Tile) -> np.ndarray:
        raster, has_margin = tile.padded, tile.window != tile.padded_window
        if self._own:
            return self._own.label(raster.pixels, raster.valid, tile.is_streamed)
        if raster.bands != 3:
            super().visit(tile)
            labels = self._labels_of(raster.pixels.reshape(-1, raster.bands)).reshape(raster.shape)
            return labels if raster.valid is None else labels * raster.valid
        if tile.is_streamed and not has_margin and self._table.max() <= MOST_LABELS:
            return self.running.label(raster.pixels, raster.valid, self._labels_of)
        counts = count_tile(Tile.whole(raster))
        clusters = self._predictor.clusters_of(counts.colors)
        if raster.shape == tile.image_shape and not has_margin:
            self.statistics, self._clusters = plus(self.statistics, counts), clusters
        else:
            super().visit(tile)
        return look_up(raster.pixels, raster.valid, counts, self._table.take(clusters))

    def total(self) -> CountedColors | None:
        return None if self._own else CountedColors(super().total(), self._clusters)
