"""A taught rule as a step of the pipeline."""

from collections.abc import Callable
from dataclasses import dataclass, field
from functools import lru_cache, partial
from typing import Any

import numpy as np

from huecut.features import multiscale
from huecut.features.multiscale import BLOCK, COARSE_CELL, FINE_CELL, REGION, Levels, Pyramid
from huecut.features.windows import aligned, cut, grown
from huecut.models.predictor import Predictor
from huecut.models.sample import AnyLightSample, ColorSample
from huecut.models.taught import guided
from huecut.models.taught.examples import Examples
from huecut.models.taught.rule import Rule
from huecut.raster import Window
from huecut.runtime.threads import parallel_map
from huecut.stage import Stage, Tile, plus

LIGHTS = ("varying", "steady")
_SAMPLE_SIZE = 1 << 13
_PIECE = 1 << 16
_EVEN_STEPS = np.array([[0.7548776662466927], [0.5698402909980532]])  # the R2 sequence


@dataclass(frozen=True, eq=False)
class TaughtPredictor(Predictor):
    """A pixel's cluster depends on the colours and texture round it."""

    rule: Rule
    light: str
    examples: Examples | None = field(default=None, repr=False)  # in memory only, as is the next
    marks: tuple[str, ...] = ()  # what each cluster was marked with

    @property
    def bands(self) -> int:  # type: ignore[override]
        return self.rule.mixing.shape[1]

    def __reduce__(self) -> tuple[Any, ...]:
        return type(self), (self.rule, self.light)  # Workers need no examples.

    def known(self, sample: ColorSample) -> ColorSample:
        """The taught colours, as the model keeps them to tell which later ones are far."""
        kind = AnyLightSample if self.light == "varying" else ColorSample
        return kind(sample.colors, sample.weights, sample.clusters)

    def labeller(self, table: np.ndarray, run: Callable[[Stage], Any], own: Any = None) -> Stage:
        return _Labeller(self.rule, table)

    def sample(self, total: list[tuple[np.ndarray, ...]]) -> ColorSample:
        places, colors, clusters = map(np.concatenate, zip(*total, strict=True))
        order = np.argsort(places)
        return ColorSample(colors[order], np.ones(len(order), np.int64), clusters[order])


class _Labeller(Stage):
    """Totals the colour and cluster of some pixels, the same ones however the image is cut."""

    # A window need not end where a cell does.
    margin = guided.REACH + multiscale.COARSE_REACH + FINE_CELL + COARSE_CELL

    def __init__(self, rule: Rule, table: np.ndarray) -> None:
        self._rule, self._table = rule, np.append(0, table).astype(table.dtype)

    def visit(self, tile: Tile) -> np.ndarray:
        place, raster = tile.padded_window, tile.padded
        pyramid, numbers = Pyramid(raster, place, self._rule.mixing), np.zeros(raster.shape, "u1")
        for region in cut(self._wanted(tile), REGION, COARSE_CELL):
            around = grown(aligned(region, FINE_CELL), guided.REACH)
            terms = self._rule.coarse_terms(pyramid.coarse(around))
            label = partial(self._label_block, pyramid, terms, numbers)
            parallel_map(label, cut(region, BLOCK, FINE_CELL))
        self._note_sample(tile, numbers)
        if (self._table != np.arange(len(self._table))).any():
            for rows in np.array_split(numbers, -(-numbers.size // _PIECE)):
                rows[:] = self._table.take(rows)
        return numbers

    def _wanted(self, tile: Tile) -> Window:
        """The tile, with whatever margin a later step has asked for beyond this one's."""
        (top, left, height, width), shape = tile.padded_window, tile.image_shape
        bottom = top + height - self.margin * (top + height < shape[0])
        right = left + width - self.margin * (left + width < shape[1])
        top, left = top + self.margin * (top > 0), left + self.margin * (left > 0)
        return Window(top, left, bottom - top, right - left)

    def _label_block(self, pyramid: Pyramid, terms: Levels, out: np.ndarray, block: Window) -> None:
        fine, sums = pyramid.fine(grown(block, guided.REACH))
        scores = self._rule.scores(fine, terms)
        numbers = guided.best_clusters(scores, sums, self._rule.pull)
        out[block.within(pyramid.place).slices] = numbers[block.within(fine.window).slices]

    def _note_sample(self, tile: Tile, numbers: np.ndarray) -> None:
        places, (top, left, height, width) = _sampled(tile.image_shape), tile.window
        ys, xs = np.divmod(places, tile.image_shape[1])
        inside = (top <= ys) & (ys < top + height) & (left <= xs) & (xs < left + width)
        ys, xs = ys[inside] - tile.padded_window.top, xs[inside] - tile.padded_window.left
        clusters = numbers[ys, xs].astype(np.int32) - 1
        seen = places[inside], tile.padded.pixels[ys, xs], clusters
        self.statistics = plus(self.statistics, [tuple(part[clusters >= 0] for part in seen)])


@lru_cache(8)
def _sampled(shape: tuple[int, int]) -> np.ndarray:
    """The flat indices of pixels spread evenly over an image, in step with no pattern."""
    if shape[0] * shape[1] <= _SAMPLE_SIZE:
        return np.arange(shape[0] * shape[1])
    ys, xs = (_EVEN_STEPS * np.arange(_SAMPLE_SIZE) % 1 * np.c_[list(shape)]).astype(np.int64)
    return np.unique(ys * shape[1] + xs)
