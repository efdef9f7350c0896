"""From a census to clusters of its colours, by whichever method the settings name."""

from dataclasses import replace

import numpy as np

from huecut.api.census import Census
from huecut.api.settings import Settings
from huecut.clustering.assignment import Clustering
from huecut.clustering.auto import Surroundings, fit_auto
from huecut.clustering.edits import with_exactly
from huecut.clustering.methods import METHODS
from huecut.color.spaces import SPANS, to_space


def find_clusters(census: Census, settings: Settings) -> Clustering:
    space = settings.space_for(census.bands)
    points = to_space(census.counts.colors, space)
    weights = census.counts.weights.astype(np.float64)
    if census.probes is None:
        method = METHODS[settings.method]
        clustering = method.fit(points, weights, **method.defaults | settings.parameters)
    else:
        scale = 100 / SPANS[space]  # auto's constants are in Lab's units
        scaled = points if scale == 1 else points * scale
        found = fit_auto(scaled, weights, surroundings(census, space), settings.n_classes)
        found = replace(found, means=found.means / scale, covariances=found.covariances / scale**2)
        clustering = Clustering(found, found.predict(points))
    if settings.n_classes is None:
        return clustering
    return with_exactly(clustering, points, weights, settings.n_classes)


def surroundings(census: Census, space: str) -> Surroundings:
    assert census.probes is not None
    probes = to_space(census.probes.colors.reshape(-1, census.bands), space)
    if SPANS[space] != 100:
        probes *= 100 / SPANS[space]
    return Surroundings(
        probes=probes,
        seen=census.probes.seen,
        pixels=census.smallest_image,
        is_study=census.images > 1,
        is_perceptual=space in ("lab", "luv"),
    )
