"""Colour models: from a histogram by whichever method the settings name, or from given colours."""

from dataclasses import replace
from functools import partial

import numpy as np

from huecut.clustering.assignment import Assignment, Clustering, ImageContext
from huecut.clustering.edits import with_exactly
from huecut.clustering.gaussians import Gaussians
from huecut.clustering.grid import Masses
from huecut.clustering.methods import METHODS
from huecut.color.spaces import SPANS, as_stored, to_space
from huecut.errors import HuecutError
from huecut.models.classifier import Classifier
from huecut.models.drift import fitted_shifts
from huecut.models.histogram import Histogram
from huecut.models.legend import Legend
from huecut.models.predictor import ColorPredictor, CountedColors
from huecut.models.sample import ColorSample
from huecut.models.settings import Settings

_MOST_COLORS = 1 << 17
_STUDY_PROBES = 32_768  # shared equally among its images


def fit_histogram[M: Classifier](kind: type[M], histogram: Histogram, settings: Settings) -> M:
    """The model's sample is the histogram's colours, in order. Without any, it has no class."""
    colors, weights = histogram.counts.colors, histogram.counts.weights
    settings = settings.pinned_to(histogram.provenance)
    if not len(colors):
        model = nearest_color_model(kind, np.zeros((1, histogram.bands), np.uint8), settings)
        return replace(model, legend=Legend.by_area(np.zeros(1, np.int64), model.sample, {}))
    assignment, clusters = _find_clusters(histogram, settings)
    return _numbered(kind, settings, assignment, ColorSample(colors, weights, clusters))


def fit_study[M: Classifier](kind: type[M], histogram: Histogram, settings: Settings) -> M:
    """A model to keep, and small enough to send to other processes."""
    if not len(histogram.counts):
        raise HuecutError("every pixel is left out (masked, transparent, no-data or ignored)")
    model = fit_histogram(kind, histogram, settings)
    return _knowing(model, model.sample, histogram)


def _knowing[M: Classifier](model: M, sample: ColorSample, study: Histogram) -> M:
    few = sample.reduced()
    return replace(model, sample=few, shifts=fitted_shifts(few, study.typical))


def nearest_color_model[M: Classifier](kind: type[M], colors: np.ndarray, settings: Settings) -> M:
    centres = to_space(colors, settings.space_for(colors.shape[1])).T
    rule = Gaussians.around(centres, np.tile(np.eye(centres.shape[1]), (len(colors), 1, 1)))
    clusters = np.arange(len(colors), dtype=np.int32)
    return _numbered(
        kind, settings, rule, ColorSample(colors, np.zeros(len(colors), int), clusters)
    )


def acquainted[M: Classifier](model: M, histogram: Histogram) -> M:
    """A model of given colours that knows a study's: its scale, shares and usual spread.

    Every colour keeps its class, and every class its label and typical colour.
    """
    if histogram.bands != model.bands:
        raise HuecutError(f"colours have 3 bands, and these images {histogram.bands}: choose three")
    seen = model.predictor.sample(CountedColors(histogram.counts))
    areas = np.bincount(seen.clusters, seen.weights, len(model.names)).astype(np.int64)
    legend = replace(model.legend, summary=replace(model.legend.summary, areas=areas))
    settings = model.settings.pinned_to(histogram.provenance)
    model = replace(model, settings=settings, legend=legend)
    return _knowing(model, model.sample + seen, histogram)


def _numbered[M: Classifier](
    kind: type[M], settings: Settings, rule: Assignment, sample: ColorSample
) -> M:
    bands = sample.colors.shape[1]
    legend = Legend.by_area(np.arange(rule.n_clusters) + 1, sample, {})
    return kind(settings, ColorPredictor(rule, settings.space_for(bands), bands), legend, sample)


def _find_clusters(histogram: Histogram, settings: Settings) -> Clustering:
    method, count = METHODS[settings.method], settings.n_classes
    counts, space = histogram.counts, settings.space_for(histogram.bands)
    colors = counts.colors

    def weighted(colors: np.ndarray, weights: np.ndarray) -> Masses:
        return Masses(to_space(colors, space), weights.astype(float))

    options = method.defaults | settings.parameters
    if histogram.neighbors:
        options["image"] = _image_context(histogram, space, count)
    if method.is_coarse and histogram.bands == 3 and len(colors) > _MOST_COLORS:
        rule = method.fit(*weighted(*counts.coarsened(_MOST_COLORS)), **options).assignment
        found = Clustering(rule, ColorPredictor(rule, space, histogram.bands).clusters_of(colors))
    else:
        found = method.fit(*weighted(colors, counts.weights), **options)
    if count is None:
        return found
    sizes = np.bincount(found.labels, minlength=found.assignment.n_clusters)
    if len(sizes) == count and sizes.all():
        return found
    return with_exactly(found, *weighted(colors, counts.weights), count)


def _image_context(histogram: Histogram, space: str, count: int | None) -> ImageContext:
    each = _STUDY_PROBES // len(histogram.neighbors) // 8 * 8
    colors = np.concatenate([seen.counted()[:, :each] for seen in histogram.needed_neighbors], 1)
    points = to_space(colors.reshape(-1, histogram.bands), space)
    return ImageContext(
        probes=points.reshape(len(points), *colors.shape[:2]),
        colors=len(histogram.counts.colors),
        pixels=histogram.smallest_image,
        is_study=histogram.images > 1,
        is_perceptual=space in ("lab", "luv"),
        as_stored=partial(as_stored, space=space),
        span=SPANS[space],
        n_classes=count,
    )
