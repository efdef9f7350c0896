"""Predict, clean and measure: the one way from a model and an image to labels and their table."""

from dataclasses import dataclass, replace
from typing import Any, NamedTuple, Self

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.source import naming
from huecut.labelling import Summary
from huecut.measure.colors import color_totals, mean_colors, totals_and_typical
from huecut.measure.smoothing import reach_of, smooth_labels
from huecut.measure.specks import Specks
from huecut.models.classifier import Classifier
from huecut.models.fitting import fit_histogram
from huecut.models.histogram import Histogram, TakeHistogram
from huecut.models.predictor import CountedColors
from huecut.models.sample import perceived
from huecut.models.settings import Settings
from huecut.pipeline.images import TiledImage
from huecut.raster import shown_as_rgb
from huecut.stage import Stage, Tile, plus


class Labelled[M: Classifier](NamedTuple):
    labels: Any  # whatever the image's `labels` gives
    summary: Summary
    model: M


def take_histogram(image: TiledImage, settings: Settings) -> Histogram:
    with naming(image.name):
        settings.space_for(image.bands)
    return replace(image.total(TakeHistogram(settings.method)), provenance=image.provenance)


def apply_model[M: Classifier](image: TiledImage, model: M) -> Labelled[M]:
    """The table has a row for every class. An absent class keeps the model's colours."""
    labels, statistics = image.labels(_labelling(image, model), model.legend.table.dtype, True)
    seen, usual = model.predictor.sample(statistics.colors), model.summary
    classes, size = model.legend.table.take(seen.clusters), len(model.names) + 1
    totals, typical = totals_and_typical(shown_as_rgb(seen.colors), seen.weights, classes, size)
    counted, palette = totals[1:, 3], typical[1:]
    far = model.sample.is_far(seen.colors) & (classes > 0)
    totals = totals if statistics.totals is None else statistics.totals
    summary = Summary(
        areas=totals[1:, 3].copy(),
        colors=mean_colors(totals[1:], usual.colors),
        palette=np.where(counted[:, None], palette, usual.palette),
        names=model.names,
        far_share=int(seen.weights[far].sum()) / max(1, int(counted.sum())),
        provenance=image.provenance,
    )
    return Labelled(labels, summary, model)


def label_own_classes[M: Classifier](
    image: TiledImage, kind: type[M], settings: Settings
) -> Labelled[M]:
    """Fit a model on this image alone and apply it. Labels run 1..n by falling area."""
    histogram = take_histogram(image, settings)
    model = fit_histogram(kind, histogram, settings)
    own = CountedColors(histogram.counts, model.sample.clusters) if len(model.names) else None
    stage, dtype = _labelling(image, model, own), model.legend.table.dtype
    summary = replace(model.summary, provenance=histogram.provenance)
    if not stage.measures_pixels:  # The histogram has counted every class already.
        return Labelled(image.labels(stage, dtype, False)[0], summary, model)
    # Cleaning, or fitting on a sample, can change the order of the areas. One tile is renumbered
    # afterwards; for many, the areas are found first.
    labels, statistics = (
        image.labels(stage, dtype, True) if image.is_one_tile else (None, image.total(stage))
    )
    order = np.argsort(-statistics.totals[1:, 3], kind="stable")
    stage.renumbered = np.append(0, np.argsort(order) + 1).astype(dtype)
    if labels is None:
        labels = image.labels(stage, dtype, False)[0]
    elif (np.diff(order) < 0).any():
        labels = stage.renumbered[labels]
    model = replace(model, legend=model.legend.renumbered(stage.renumbered.astype(np.int64)))
    totals = statistics.totals[order + 1]
    n = int(np.count_nonzero(totals[:, 3]))  # Cleaning may have absorbed whole classes.
    summary = Summary(
        areas=totals[:n, 3].copy(),
        colors=mean_colors(totals, model.summary.colors)[:n],
        palette=model.summary.palette[:n].copy(),
        names=model.names[:n],
        provenance=histogram.provenance,
    )
    return Labelled(labels, summary, model)


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    colors: Any  # the total of the predictor's labeller
    totals: np.ndarray | None  # (n + 1, 4) `color_totals`, unless they follow from `colors`

    def __add__(self, other: ClassStatistics) -> ClassStatistics:
        return ClassStatistics(plus(self.colors, other.colors), plus(self.totals, other.totals))


class Label(Stage):
    """A visit gives the tile's labels."""

    specks: Specks | None = None
    renumbered: np.ndarray | None = None  # each label's last value

    def __init__(self, labeller: Stage, model: Classifier) -> None:
        self._labeller, self._count, self._sigma = labeller, len(model.names), model.settings.smooth
        self.margin = labeller.margin + reach_of(self._sigma)
        self.measures_pixels = model.settings.is_spatial or not model.predictor.counts_every_pixel

    def fresh(self) -> Self:
        stage = super().fresh()
        stage._labeller = self._labeller.fresh()
        return stage

    def smoothed(self, tile: Tile) -> np.ndarray:
        labels = self._labeller.visit(tile)
        return tile.crop(smooth_labels(labels, self._count, self._sigma) if self._sigma else labels)

    def visit(self, tile: Tile) -> np.ndarray:
        labels = self.smoothed(tile)
        if self.specks:
            labels = self.specks.absorb(labels, tile.window)
        if self.renumbered is not None:
            return self.renumbered[labels]
        if self.measures_pixels:
            colors = shown_as_rgb(tile.core.pixels).reshape(-1, 3)
            totals = color_totals(colors, None, labels.ravel(), self._count + 1)
            self.statistics = plus(self.statistics, totals)
        return labels

    def total(self) -> ClassStatistics:
        return ClassStatistics(self._labeller.total(), self.statistics)


class _FindSeams(Stage):
    def __init__(self, label: Label, specks: Specks) -> None:
        self._label, self._specks, self.margin = label, specks, label.margin

    def fresh(self) -> Self:
        return type(self)(self._label.fresh(), self._specks)

    def visit(self, tile: Tile) -> None:
        seam = self._specks.seam(self._label.smoothed(tile), tile.window, tile.image_shape[1])
        self.statistics = plus(self.statistics, [seam])


def _labelling(image: TiledImage, model: Classifier, own: Any = None) -> Label:
    if image.bands != model.bands:
        with naming(image.name):
            raise HuecutError(f"the model takes {model.bands} bands, and this has {image.bands}")
    stage = Label(model.predictor.labeller(model.legend.table, image.total, own), model)
    if model.settings.min_size > 1:
        specks = Specks(perceived(model.summary.colors), model.settings.min_size)
        if not image.is_one_tile:
            specks.settle_seams(image.total(_FindSeams(stage, specks)), image.shape)
        stage.specks = specks
    return stage
