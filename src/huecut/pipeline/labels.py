"""Predict, clean and measure: the one way from a model and an image to labels and their table."""

from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, Self

import numpy as np

from huecut.errors import HuecutError
from huecut.io.read.source import naming
from huecut.labelling import BandMeans, Summary
from huecut.measure.bands import BandSums, count_levels
from huecut.measure.colors import mean_colors, totals_and_typical
from huecut.measure.smoothing import reach_of, smooth_labels
from huecut.measure.specks import Specks
from huecut.models.classifier import Classifier
from huecut.models.drift import ImageLikeness
from huecut.models.fitting import fit_histogram
from huecut.models.histogram import Histogram, TakeHistogram
from huecut.models.legend import Legend
from huecut.models.predictor import CountedColors
from huecut.models.sample import ColorSample, perceived
from huecut.models.settings import Settings
from huecut.pipeline.images import TiledImage
from huecut.raster import Provenance, shown_as_rgb
from huecut.stage import Stage, Tile, plus

_NO_SUMS = BandSums(None, None)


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
    seen, usual = model.predictor.sample(statistics.colors), model.legend.summary
    classes, size = model.legend.table.take(seen.clusters), len(model.names) + 1
    totals, typical = totals_and_typical(shown_as_rgb(seen.colors), seen.weights, classes, size)
    counted, palette = totals[1:, 3], typical[1:]
    sums = statistics.sums
    totals = totals if sums.levels is None else sums.color_totals
    summary = Summary(
        areas=totals[1:, 3].copy(),
        colors=mean_colors(totals[1:], usual.colors),
        palette=np.where(counted[:, None], palette, usual.palette),
        names=model.names,
        likeness=ImageLikeness(model.drift_check, seen),
        provenance=image.provenance,
        band_means=partial(_band_means, sums, image.provenance, seen, model.legend),
    )
    return Labelled(labels, summary, model)


def _band_means(
    sums: BandSums, provenance: Provenance, seen: ColorSample, legend: Legend
) -> BandMeans | None:
    """Where no pixel was visited for them, they follow from the counts of the colours `seen`."""
    if sums.levels is None:
        labels = legend.table.take(seen.clusters)
        sums = replace(sums, levels=count_levels(seen.colors, seen.weights, labels, len(legend)))
    return sums.means(provenance)


def label_own_classes[M: Classifier](
    image: TiledImage, kind: type[M], settings: Settings
) -> Labelled[M]:
    """Fit a model on this image alone and apply it. Labels run 1..n by falling area."""
    histogram = take_histogram(image, settings)
    model = fit_histogram(kind, histogram, settings)
    own = CountedColors(histogram.counts, model.sample.clusters) if len(model.names) else None
    stage, dtype = _labelling(image, model, own), model.legend.table.dtype
    summary = replace(model.legend.summary, provenance=histogram.provenance)
    if not stage.measures_pixels:  # The histogram has counted every class already.
        labels, statistics = image.labels(stage, dtype, _is_scaled(histogram.provenance))
        sums = statistics.sums if statistics else _NO_SUMS
        means = partial(_band_means, sums, histogram.provenance, model.sample, model.legend)
        return Labelled(labels, replace(summary, band_means=means), model)
    # Cleaning, or fitting on a sample, can change the order of the areas. One tile is renumbered
    # afterwards; for many, the areas are found first.
    labels, statistics = (
        image.labels(stage, dtype, True) if image.is_one_tile else (None, image.total(stage))
    )
    totals = statistics.sums.color_totals
    order = np.argsort(-totals[1:, 3], kind="stable")
    stage.renumbered = np.append(0, np.argsort(order) + 1).astype(dtype)
    if labels is None:
        labels = image.labels(stage, dtype, False)[0]
    elif (np.diff(order) < 0).any():
        labels = stage.renumbered[labels]
    model = replace(model, legend=model.legend.renumbered(stage.renumbered.astype(np.int64)))
    totals = totals[order + 1]
    n = int(np.count_nonzero(totals[:, 3]))  # Cleaning may have absorbed whole classes.
    summary = Summary(
        areas=totals[:n, 3].copy(),
        colors=mean_colors(totals, model.legend.summary.colors)[:n],
        palette=model.legend.summary.palette[:n].copy(),
        names=model.names[:n],
        provenance=histogram.provenance,
        band_means=partial(
            statistics.sums.take(np.append(0, order[:n] + 1)).means, histogram.provenance
        ),
    )
    return Labelled(labels, summary, model)


def _is_scaled(provenance: Provenance) -> bool:
    """Whether a Dask array's values differ from its levels, and so need a pass of their own."""
    is_plain = provenance.sample_type == "uint8" and provenance.value_range == (0, 255)
    return not is_plain or provenance.working_range is not None


@dataclass(frozen=True, eq=False)
class ClassStatistics:
    colors: Any  # the total of the predictor's labeller
    sums: BandSums  # without the levels where they follow from `colors`

    def __add__(self, other: ClassStatistics) -> ClassStatistics:
        return ClassStatistics(plus(self.colors, other.colors), self.sums + other.sums)


class Label(Stage):
    """A visit gives the tile's labels."""

    statistics = _NO_SUMS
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
        if self.measures_pixels or tile.padded.stored is not None:
            self.statistics += BandSums.of(tile.core, labels, self._count, self.measures_pixels)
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
        specks = Specks(perceived(model.legend.summary.colors), model.settings.min_size)
        if not image.is_one_tile:
            specks.settle_seams(image.total(_FindSeams(stage, specks)), image.shape)
        stage.specks = specks
    return stage
