"""Colour classes for the page: models from recipes, and sheets from models."""

from collections.abc import Sequence
from functools import lru_cache

import numpy as np

from huecut.api.model import Model
from huecut.api.result import Result
from huecut.color.counts import count_colors, look_up
from huecut.errors import check_integer
from huecut.labelling import Summary, label_dtype
from huecut.models.fitting import fit_study
from huecut.models.histogram import Histogram
from huecut.models.predictor import CountedColors
from huecut.models.settings import Settings
from huecut.pipeline.images import InMemory
from huecut.pipeline.labels import take_histogram
from huecut.raster import Raster
from huecut.runtime.jit import frozen
from huecut.web.explorer.library import Library
from huecut.web.explorer.recipe import Edit, Recipe
from huecut.web.explorer.sheets import Level, Sheet, common_leaves
from huecut.web.images import Grid

STOPS = range(1, 17)
MOST_CLASSES = 64  # as many as the page's table lists


class Classes:
    def __init__(self, library: Library):
        self._library = library
        self._histogram = lru_cache(maxsize=2)(self._take_histogram)
        self._fitted = lru_cache(maxsize=4 * len(STOPS))(self._fit)
        self._edited = lru_cache(maxsize=256)(Edit.applied_to)

    def _take_histogram(self, image: int, method: str) -> Histogram:
        return take_histogram(InMemory(self._library.raster(image)), Settings(method))

    def _fit(self, image: int, method: str, space: str | None, count: int | None) -> Model:
        if count is not None:
            check_integer("the number of classes", count, 1, MOST_CLASSES)
        settings = Settings(method, space, count, reading=self._library.reading)
        return fit_study(Model, self._histogram(image, method), settings)

    def model(self, recipe: Recipe) -> Model:
        image = recipe.image if recipe.fitted_on is None else recipe.fitted_on
        model = self._fitted(image, recipe.method, recipe.space, recipe.count)
        for edit in recipe.edits:
            model = self._edited(edit, model)
        return model

    def raster(self, recipe: Recipe) -> Raster:
        """The image on the model's scale, as `huecut apply` would read it."""
        raster = self._library.raster(recipe.image)
        pinned, own = self.model(recipe).settings.reading, raster.provenance
        if (pinned.value_range, pinned.sample_type) == (own.value_range, own.sample_type):
            return raster
        return self._library.raster(recipe.image, pinned)

    def result(self, recipe: Recipe) -> Result:
        return self.model(recipe).apply(self.raster(recipe))

    def sheet(self, recipe: Recipe, grid: Grid, ladder: bool) -> Sheet:
        counts = [None, *STOPS] if ladder else [recipe.count]
        recipes = [recipe.counting(count) for count in counts]
        raster = self.raster(recipe)
        valid = None if raster.valid is None else frozen(grid.sample(raster.valid))
        sample = Raster(frozen(grid.sample(raster.pixels)), valid)
        leaves, tables = _leaves(sample, [self.model(level) for level in recipes])
        levels = [
            Level(level.count, self._summary(level, raster), table)
            for level, table in zip(recipes, tables, strict=True)
        ]
        return Sheet(leaves, levels, STOPS, MOST_CLASSES)

    def _summary(self, recipe: Recipe, raster: Raster) -> Summary:
        model = self.model(recipe)
        # A fresh model has counted every pixel of its own image, unless that has other bands.
        if recipe.fitted_on is None and not recipe.edits and raster.bands == 3:
            return model.summary
        return model.apply(raster)


def _leaves(sample: Raster, models: Sequence[Model]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Leaves of which every model's labels are mergers, and each model's table."""
    if len(models) == 1 or sample.bands != 3:
        return common_leaves(model.apply(sample).labels for model in models)
    # A slider's many colour models label the distinct colours, which are far fewer.
    colors = CountedColors(count_colors(sample.pixels, sample.valid))
    leaves, tables = common_leaves(
        np.append(0, model.legend.table[model.predictor.sample(colors).clusters])
        for model in models
    )
    leaves = leaves[1:].astype(label_dtype(len(tables[0])))
    return look_up(sample.pixels, sample.valid, colors.counts, leaves), tables
