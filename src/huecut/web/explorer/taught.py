"""Taught classes for the page.

A stroke is answered at once by a preview: `huecut.teach` on small copies of the images. The page
then asks for the result at full size, which is also what every download holds.
"""

import math
import threading
from collections.abc import Sequence
from functools import cache, lru_cache
from typing import Any, NamedTuple

import numpy as np
from PIL import Image

from huecut.api.model import Model
from huecut.api.result import Result
from huecut.api.teach import teach
from huecut.errors import HuecutError
from huecut.labelling import Summary
from huecut.pipeline.reduction import reduced_shape
from huecut.raster import Raster
from huecut.runtime.threads import limit_threads, thread_count
from huecut.web.explorer.classes import MOST_FITTED, ClassLabeller, raster_for, scale_of, spread
from huecut.web.explorer.image_set import ImageSet
from huecut.web.explorer.requests import LabelRequest, Stroke, Teaching
from huecut.web.explorer.strokes import painted, zipped
from huecut.web.explorer.tiles import LabelTile, Partition, figures_of
from huecut.web.images import Grid

_PREVIEW_CELLS = 500_000
_LESSON_CELLS = 1_600_000  # that a preview reads in all; with many images, its copies are smaller
_MOST_BASE_IMAGES = 4  # of those that the base model was fitted on, besides the painted ones
_FULL_SIZE = 0


class _SmallCopy(NamedTuple):
    raster: Raster
    step: int
    full_shape: tuple[int, int]


class _Marks(NamedTuple):
    """The examples of a lesson. Classes without any have no label, so the rest close up."""

    by_image: dict[str, np.ndarray | None]  # numbered by label
    rows: list[int]  # for each label, its class's place in the page's list, from 1


class TooFewClassesError(HuecutError):
    """Teaching has not begun."""


class TaughtLabeller:
    """`shrink` is _FULL_SIZE, or for a preview, by how much the small copies are made smaller."""

    def __init__(self, images: ImageSet, classes: ClassLabeller):
        self._images, self._classes = images, classes
        self._small = lru_cache(maxsize=256)(self._small_copy)
        self._taught = lru_cache(maxsize=8)(self._teach)
        self._applied = lru_cache(maxsize=2)(self._apply)
        self._full_size = threading.RLock()  # Two calls for one result must not both work.

    def _small_copy(self, image: str, shrink: int) -> _SmallCopy:
        if shrink == 1:
            raster = self._images.raster(image)
            grid = Grid.over(raster.shape, _PREVIEW_CELLS)
            return _SmallCopy(grid.raster(raster), grid.step, raster.shape)
        raster, step, full_shape = self._small(image, 1)
        rows, columns = reduced_shape(raster.shape, shrink)
        return _SmallCopy(
            Grid(0, 0, columns, rows, shrink).raster(raster), step * shrink, full_shape
        )

    def _base(self, teaching: Teaching) -> Model | None:
        if teaching.base is None:
            return None
        return self._classes.model(LabelRequest(image="", colors=teaching.base))

    def _lesson_images(self, teaching: Teaching, strokes: Sequence[Stroke]) -> list[str]:
        present, used = self._images.inputs(), {stroke.image for stroke in strokes}
        if teaching.base:
            sources = [image for image in present if image == teaching.base.fitted_on]
            used.update(filter(self._is_readable, sources or spread(present, _MOST_BASE_IMAGES)))
        return [image for image in present if image in used]

    def _is_readable(self, image: str) -> bool:
        try:
            return bool(self._small(image, 1))
        except HuecutError:
            return False

    def _marks(self, teaching: Teaching, strokes: Sequence[Stroke], shrink: int) -> _Marks:
        places = {each.id: row for row, each in enumerate(teaching.classes, 1)}
        rows, pictures = set(range(1, len(teaching.classes[: teaching.n_base]) + 1)), {}
        for image in self._lesson_images(teaching, strokes):
            small = self._small(image, shrink or 1)
            shape, step = (small.raster.shape, small.step) if shrink else (small.full_shape, 1)
            picture = painted(
                (each for each in strokes if each.image == image), places, shape, step
            )
            if small.raster.valid is not None:
                valid = (small.raster if shrink else self._images.raster(image)).valid
                picture = Image.fromarray(np.asarray(picture) * np.asarray(valid))
            marked = {row for row, count in enumerate(picture.histogram()) if row and count}
            rows |= marked
            pictures[image] = picture if marked else None
        labels = np.zeros(256, int)
        labels[sorted(rows)] = np.arange(len(rows)) + 1
        by_image = {
            image: np.asarray(picture.point(labels.tolist())) if picture else None
            for image, picture in pictures.items()
        }
        return _Marks(by_image, sorted(rows))

    def _teach(
        self, teaching: Teaching, strokes: tuple[Stroke, ...], shrink: int
    ) -> tuple[Model, list[int]]:
        marks, base = self._marks(teaching, strokes, shrink), self._base(teaching)
        if len(marks.rows) < 2:
            raise TooFewClassesError("paint strokes on at least two classes first")
        by_image = marks.by_image
        if shrink == _FULL_SIZE and not base:
            by_image = by_image | dict.fromkeys(self._extremes(list(by_image)))
        model = teach(
            [self._source(image, shrink) for image in by_image],
            strokes=list(by_image.values()),
            model=base,
            names=[teaching.classes[row - 1].name for row in marks.rows],
            light=teaching.light,
            **({} if base else self._images.reading_options),
        )
        return model, marks.rows

    def _extremes(self, marked: list[str]) -> list[str]:
        """The other deep images that a narrow working range must reach, so as to hold all."""
        own = self._small(marked[0], 1).raster.provenance
        if own.working_range is None:
            return []
        ranges = {}
        for image in filter(self._is_readable, spread(self._images.inputs(), MOST_FITTED)):
            other = self._small(image, 1).raster.provenance
            if other.sample_type == own.sample_type and other.reduction == 1:
                ranges[image] = np.array(other.working_range or [other.value_range])
        if not ranges:
            return []
        lowest = min(ranges, key=lambda image: ranges[image].min())
        highest = max(ranges, key=lambda image: ranges[image].max())
        return sorted({lowest, highest}.difference(marked))

    def _source(self, image: str, shrink: int) -> Raster | str:
        """Files are read as `huecut teach` would read them, unless the page has them reduced."""
        small = self._small(image, shrink or 1).raster
        if shrink:
            return small
        is_reduced = small.provenance.reduction > 1
        return self._images.raster(image) if is_reduced else self._images.input(image).path

    def model(self, request: LabelRequest) -> Model:
        with self._full_size:
            return self._taught(request.teaching, request.strokes, _FULL_SIZE)[0]

    def raster(self, request: LabelRequest) -> Raster:
        return raster_for(self.model(request), self._images, request.image)

    def _apply(self, model: Model, image: str) -> Result:
        return model.apply(raster_for(model, self._images, image))

    def result(self, request: LabelRequest) -> Result:
        # One core is left for the next stroke's preview.
        with self._full_size, limit_threads(max(1, thread_count() - 1)):
            return self._applied(self.model(request), request.image)

    def figures(self, request: LabelRequest) -> dict[str, Any]:
        result = self.result(request)
        rows = self._taught(request.teaching, request.strokes, _FULL_SIZE)[1]
        return _figures(result, request.teaching, rows)

    def strokes_file(self, request: LabelRequest) -> bytes:
        marks = self._marks(request.teaching, request.strokes, _FULL_SIZE)
        named = [
            (self._images.input(image).name, values)
            for image, values in marks.by_image.items()
            if values is not None
        ]
        return zipped(named, [request.teaching.classes[row - 1].name for row in marks.rows])

    def _shrink_for(self, request: LabelRequest) -> int:
        images = {request.image, *self._lesson_images(request.teaching, request.strokes)}
        copies, base = [self._small(image, 1) for image in images], self._base(request.teaching)
        scales = {scale_of(each.raster.provenance) for each in copies}
        scales |= {scale_of(base.settings.reading)} if base else set()
        # A base model is applied to each image, which costs about as much again.
        cells = sum(math.prod(each.raster.shape) for each in copies) * (2 if base else 1)
        shrink = math.ceil(math.sqrt(cells / _LESSON_CELLS))
        is_quick = shrink == 1 and all(each.step == 1 for each in copies)
        # Copies of deep images may each be on a scale of their own, and so teach nothing of use.
        return _FULL_SIZE if is_quick or len(scales) > 1 else shrink

    def tile(self, request: LabelRequest, grid: Grid, may_preview: bool) -> LabelTile:
        shrink = self._shrink_for(request) if may_preview else _FULL_SIZE
        try:
            if shrink:
                small, step, _ = self._small(request.image, shrink)
                model, rows = self._taught(request.teaching, request.strokes, shrink)
                result: Result = model.apply(small)
            else:
                result, step = self.result(request), 1
                rows = self._taught(request.teaching, request.strokes, shrink)[1]
        except TooFewClassesError:
            _warm_up()
            return LabelTile.blank(grid)
        partition = Partition(None, np.array([0, *rows]), _figures(result, request.teaching, rows))
        return LabelTile(grid.sample(result.labels, step), [partition], is_preview=bool(shrink))


@cache
def _warm_up() -> None:
    """Load what teaching needs while the user paints the first strokes."""
    image = np.random.default_rng(0).integers(0, 256, (32, 32, 3), np.uint8)
    strokes = image[..., 0] % 3
    threading.Thread(target=lambda: teach(image, strokes=strokes).apply(image), daemon=True).start()


def _figures(result: Summary, teaching: Teaching, rows: list[int]) -> dict[str, Any]:
    """With a row for every class on the page, so that each keeps its colour."""
    count, indices = len(teaching.classes), np.subtract(rows, 1)
    areas, colors = np.zeros(count, int), np.zeros((count, 3), np.uint8)
    areas[indices], colors[indices] = result.areas, result.colors
    return figures_of(result) | {
        "names": [each.name for each in teaching.classes],
        "areas": areas.tolist(),
        "colors": colors.tolist(),
        "is_taught": np.isin(np.arange(count), indices).tolist(),
    }
