"""`teach`: the classes that a user means, from strokes, masks or a colour model."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from os import PathLike
from typing import Any

import numpy as np

from huecut.api.model import Model, load_model
from huecut.errors import HuecutError, check_choice
from huecut.io.read.images import read_image
from huecut.io.read.marks import MOST_MARKS, Marks, read_mask, read_strokes
from huecut.io.read.opening import count_pages, name_of
from huecut.io.read.options import MAX_PIXELS, ReadOptions, without_all_pages
from huecut.io.read.pairing import Paired, pair_up
from huecut.io.read.source import naming, turned_shape
from huecut.models.settings import Settings
from huecut.models.taught.lesson import Lesson, Marked, check_count, gather, taught_model
from huecut.models.taught.predictor import LIGHTS
from huecut.pipeline.images import InMemory
from huecut.pipeline.labels import apply_model
from huecut.pipeline.scales import common_scale, rereadable, survey
from huecut.raster import Raster

_SWATCH = 64, 64
_GRAIN = 3  # levels of noise, lest smoothness become the mark of a class


def teach(
    images: Any,
    *,
    strokes: Any = None,
    truth: Any = None,
    model: Model | str | PathLike[str] | None = None,
    names: Iterable[str] | None = None,
    masks: Any = None,
    light: str = "varying",
    **options: Any,
) -> Model:
    """Learn the classes that you mean from examples, so as to find them in other images and light.

    Parameters
    ----------
    images
        An image or a list of them, as `cluster` takes them, or a folder.
    strokes
        For each image, (H, W) whole numbers, (H, W, 4) paint on a transparent layer, a file of
        either, or None. 0 or transparent is unmarked. Or a folder of files named like the images.
    truth
        In place of `strokes`, a whole mask for each image, or a folder. Here 0 is a class too.
    model
        A model, or its file, whose labels are the examples. Its classes, names and options are
        kept. `strokes` may correct it: they are numbered by its labels, and they win.
    names
        One for each class, in order of label.
    masks
        As in `fit`: only pixels that are true count.
    light
        "varying" learns to disregard exposure, white balance and shadows. Use "steady" where
        brightness is the signal, as with weak and strong stain of one hue.
    options
        `smooth`, `min_size`, and how to read the images, as in `cluster`.

    Returns
    -------
    Model
        Its labels are 1..n in rising order of the marked values, or those of `model`. A colour's
        value is 0xRRGGBB. `cross_validate` tells whether enough was marked.

    Examples
    --------
    >>> image = np.full((40, 60, 3), (120, 80, 50), np.uint8)
    >>> image[:, 45:] = 40, 160, 60
    >>> strokes = np.zeros((40, 60), np.uint8)
    >>> strokes[20, 5:30], strokes[5:35, 52] = 1, 2
    >>> model = teach(image, strokes=strokes, names=["soil", "leaf"])
    >>> model.apply(image // 4 * 3).shares.tolist()
    [0.75, 0.25]
    """
    check_choice("light", light, LIGHTS)
    if (truth is None) == (strokes is None and model is None):
        raise HuecutError("teach from strokes, from truth, or from a model with or without strokes")
    given = load_model(model) if isinstance(model, str | PathLike) else model
    if given is not None and not isinstance(given, Model):
        raise HuecutError(f"model must be a Model or its file, not {type(given).__name__}")
    if given and len(given.names) > MOST_MARKS:
        raise HuecutError(f"at most {MOST_MARKS} classes can be taught: merge some of the model's")
    options, all_pages = without_all_pages(options)
    start = given.settings if given else Settings()
    settings = Settings(min_size=start.min_size, smooth=start.smooth, reading=start.reading)
    are_strokes, given = truth is None, given and given.with_options(**options)
    sources = pair_up(images, strokes if are_strokes else truth, are_strokes, masks)
    reader = _Reader(sources, settings.changed(**options), are_strokes, given, all_pages)
    n_marked = sum(bool(given) or each.marks is not None for each, _ in reader.sources)
    lesson = gather(reader.marked, n_marked)
    values = np.unique(lesson.examples.values)
    labels = _labels(values, lesson, given)
    taught = taught_model(Model, lesson, values, labels, reader.settings, light)
    if names is None:
        return taught.rename(given.legend.given_names) if given else taught
    names = [names] if isinstance(names, str) else list(names)
    if len(names) != len(taught.names):
        marked = ", ".join(map(lesson.spelt, values[labels > 0].tolist()))
        raise HuecutError(
            f"there are {len(names)} names for {len(taught.names)} classes, marked {marked}"
        )
    return taught.rename(dict(enumerate(names, 1)))


def _labels(values: np.ndarray, lesson: Lesson, given: Model | None) -> np.ndarray:
    check_count(int(np.count_nonzero(values)))
    if len(values) < 2:
        raise HuecutError(
            f"only one class is marked ({lesson.spelt(int(values[0]))}): mark at least two, "
            "such as the thing and its background"
        )
    if given is None:
        return np.arange(len(values)) + 1
    if values[0] < 0 or values[-1] != np.count_nonzero(values):
        raise HuecutError(_not_labels(given))
    return values


def _not_labels(model: Model) -> str:
    classes = ", ".join(f"{label} ({name})" for label, name in enumerate(model.names, 1))
    return (
        f"strokes that correct a model are numbers, not colours: its labels {classes}, "
        f"or {len(model.names) + 1} and on for new classes"
    )


def _pages(source: Paired, reading: ReadOptions) -> range:
    with naming(name_of(source.image)):
        count = count_pages(source.image, reading)
    if count > 1 and source.marks is not None:
        with naming(name_of(source.marks)):
            if (marked := count_pages(source.marks, ReadOptions())) != count:
                raise HuecutError(
                    f"{name_of(source.image) or 'the image'} has {count} pages, and its marks "
                    f"have {marked}: give a stack of as many, or choose a page"
                )
    return range(1, count + 1)


class _Reader:
    """Reads the images one at a time, on a scale that holds even those without marks."""

    def __init__(
        self,
        sources: list[Paired],
        settings: Settings,
        are_strokes: bool,
        model: Model | None,
        all_pages: bool,
    ) -> None:
        sources, reading = [Paired(*map(rereadable, each)) for each in sources], settings.reading
        self.sources = [
            (each, page)
            for each in sources
            for page in (_pages(each, reading) if all_pages else [None])
        ]
        depths = []
        for each, page in self.sources:
            with suppress(HuecutError):  # If the image is needed, reading it will say why.
                depths.append(survey(each.image, reading.at_page(page), each.mask))
        scale = common_scale(settings.reading, depths)
        self.settings = settings.pinned_to(scale) if scale else settings
        self.are_strokes, self.model = are_strokes, model

    def marked(self) -> Iterator[Marked]:
        bands, model = self.model and self.model.bands, self.model
        unseen = set(model.legend.cluster_labels.tolist()) if model else set()
        for index, ((image, source, mask), page) in enumerate(self.sources):
            if source is None and model is None:
                continue
            reading = self.settings.reading.at_page(page)
            raster = read_image(image, reading, mask, may_narrow=False)
            self.settings = self.settings.pinned_to(raster.provenance)
            with naming(name := name_of(image) or f"image {index + 1}"):
                if raster.bands != (bands := bands or raster.bands):
                    others = "the model takes" if model else "the images before it have"
                    raise HuecutError(f"it has {raster.bands} bands, and {others} {bands}")
            marks = None if source is None else self._marks(source, raster, reading, name)
            if marks:
                yield Marked(index, raster, marks, self.are_strokes)
            if model:
                labels = apply_model(InMemory(raster), model).labels
                counted = np.ones(raster.shape, np.bool_) if raster.valid is None else raster.valid
                counted = counted & ~marks.marked if marks else counted  # type: ignore[operator]
                unseen -= {label for label in unseen if (counted & (labels == label)).any()}
                yield Marked(index, raster, Marks(labels, counted), False)
        for label in sorted(unseen):
            swatch = Marks(np.full(_SWATCH, label))
            yield Marked(len(self.sources), self._swatch(label), swatch, False)

    def _marks(self, source: Any, raster: Raster, reading: ReadOptions, image_name: str) -> Marks:
        limit = max(MAX_PIXELS, raster.shape[0] * raster.shape[1])
        what = "strokes" if self.are_strokes else "truth"
        with naming(name_of(source) or f"the {what} of {image_name}"):
            marks = (read_strokes if self.are_strokes else read_mask)(
                source, replace(reading, max_pixels=limit)
            )
            if (shape := marks.values.shape) != raster.shape:
                is_turned = shape == turned_shape(raster.shape, raster.provenance.orientation)
                other = "stored" if self.settings.reading.orientation == "upright" else "upright"
                raise HuecutError(
                    f"its size is {shape[1]} x {shape[0]}, and that of {image_name} is "
                    f"{raster.shape[1]} x {raster.shape[0]}"
                    + f": the image has an EXIF rotation, so use --orientation {other}"
                    * is_turned
                )
            if self.model and marks.are_colors:
                raise HuecutError(_not_labels(self.model))
        return replace(marks, palette=None) if self.model else marks

    def _swatch(self, label: int) -> Raster:
        """The model's own colours, for a class that these images lack and later ones may have."""
        assert self.model is not None
        sample = self.model.sample
        colors = sample.colors[self.model.legend.cluster_labels[sample.clusters] == label]
        rows = np.linspace(0, len(colors) - 1, _SWATCH[0] * _SWATCH[1]).astype(int)
        grain = np.random.default_rng(0).normal(0, _GRAIN, (len(rows), self.model.bands))
        return Raster((colors[rows] + grain).clip(0, 255).astype(np.uint8).reshape(*_SWATCH, -1))
