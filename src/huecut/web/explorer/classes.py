"""Colour classes for the page: models from requests, and tiles from models."""

from collections.abc import Collection, Sequence
from functools import lru_cache
from operator import attrgetter

import numpy as np

from huecut.api.model import Model
from huecut.api.result import Result
from huecut.batch.study import on_one_scale, pooled_histogram
from huecut.batch.watcher import Watcher
from huecut.batch.workers import open_workers
from huecut.color.counts import count_colors, look_up
from huecut.errors import HuecutError, check_integer
from huecut.labelling import Summary, label_dtype
from huecut.models.fitting import fit_study
from huecut.models.histogram import Histogram
from huecut.models.predictor import CountedColors
from huecut.models.settings import Settings
from huecut.pipeline.images import InMemory
from huecut.pipeline.labels import take_histogram
from huecut.raster import Raster
from huecut.web.explorer.image_set import ImageSet
from huecut.web.explorer.requests import ALL_IMAGES, ColorClasses, Edit, LabelRequest
from huecut.web.explorer.session import Session
from huecut.web.explorer.tiles import LabelTile, Partition, common_refinement, figures_of
from huecut.web.images import Grid

STOPS = range(1, 17)
MOST_CLASSES = 64  # as many as the page's table lists
MOST_FITTED = 50  # images, spread evenly over a larger folder

scale_of = attrgetter("value_range", "working_range", "sample_type")


class ClassLabeller:
    def __init__(self, images: ImageSet, session: Session):
        self._images, self._session = images, session
        self._histogram = lru_cache(maxsize=3)(self._take_histogram)
        self._fitted = lru_cache(maxsize=4 * len(STOPS))(self._fit)
        self._kept = lru_cache(maxsize=16)(self._keep)
        self._edited = lru_cache(maxsize=256)(Edit.applied_to)

    def _take_histogram(self, images: tuple[str, ...], method: str) -> Histogram:
        settings = Settings(method, reading=self._images.reading)
        if len(images) == 1:
            return take_histogram(InMemory(self._images.raster(images[0])), settings)
        inputs = list(map(self._images.input, images))
        with open_workers(1, None) as workers:  # The other cores are for the page.
            settings = on_one_scale(settings, inputs, workers, Watcher())
            if pooled := pooled_histogram(inputs, settings, workers, Watcher()):
                return pooled
        raise HuecutError("none of the images can be read")

    def _fit(
        self, images: tuple[str, ...], method: str, space: str | None, count: int | None
    ) -> Model:
        if count is not None:
            check_integer("the number of classes", count, 1, MOST_CLASSES)
        settings = Settings(method, space, count, reading=self._images.reading)
        return fit_study(Model, self._histogram(images, method), settings)

    def _unedited(self, colors: ColorClasses, image: str) -> Model:
        images = [colors.fitted_on or image]
        if colors.fitted_on == ALL_IMAGES:
            images = list(self._images.inputs())
        return self._fitted(spread(images, MOST_FITTED), colors.method, colors.space, colors.count)

    def _keep(self, colors: ColorClasses) -> Model:
        assert colors.fit_id
        return self._session.kept_model(colors.fit_id, lambda: self._unedited(colors, ""))

    def model(self, request: LabelRequest) -> Model:
        colors = request.colors
        if colors.fit_id:
            model = self._kept(colors.model_copy(update={"edits": ()}))
        else:
            model = self._unedited(colors, request.image)
        for edit in colors.edits:
            model = self._edited(edit, model)
        return model

    def raster(self, request: LabelRequest) -> Raster:
        return raster_for(self.model(request), self._images, request.image)

    def result(self, request: LabelRequest) -> Result:
        return self.model(request).apply(self.raster(request))

    def tile(self, request: LabelRequest, grid: Grid, all_stops: bool) -> LabelTile:
        counts = [None, *STOPS] if all_stops else [request.colors.count]
        requests = [request.with_n_classes(count) for count in counts]
        raster = self.raster(request)
        parts, tables = _parts(grid.raster(raster), list(map(self.model, requests)))
        partitions = [
            Partition(each.colors.count, table, figures_of(self._summary(each, raster)))
            for each, table in zip(requests, tables, strict=True)
        ]
        return LabelTile(parts, partitions, STOPS, MOST_CLASSES)

    def _summary(self, request: LabelRequest, raster: Raster) -> Summary:
        model, colors = self.model(request), request.colors
        # A fresh model has counted every pixel of its own image, unless that has other bands.
        if colors.fitted_on is None and not colors.edits and raster.bands == 3:
            return model.summary
        return model.apply(raster)


def spread(images: Collection[str], most: int) -> tuple[str, ...]:
    """All of them, or `most` at even intervals."""
    chosen = set(np.linspace(0, len(images) - 1, most).round().tolist())
    return tuple(image for index, image in enumerate(images) if index in chosen)


def raster_for(model: Model, images: ImageSet, image: str) -> Raster:
    """The image on the model's scale, as `huecut apply` would read it."""
    raster = images.raster(image)
    pinned = model.settings.reading
    return (
        raster if scale_of(pinned) == scale_of(raster.provenance) else images.raster(image, pinned)
    )


def _parts(sample: Raster, models: Sequence[Model]) -> tuple[np.ndarray, list[np.ndarray]]:
    """Parts of which every model's labels are mergers, and each model's table."""
    if len(models) == 1 or sample.bands != 3:
        return common_refinement(model.apply(sample).labels for model in models)
    # A slider's many colour models label the distinct colours, which are far fewer.
    colors = CountedColors(count_colors(sample.pixels, sample.valid))
    parts, tables = common_refinement(
        np.append(0, model.legend.table[model.predictor.sample(colors).clusters])
        for model in models
    )
    parts = parts[1:].astype(label_dtype(len(tables[0])))
    return look_up(sample.pixels, sample.valid, colors.counts, parts), tables
