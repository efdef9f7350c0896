"""From a census to clusters of its colours, by whichever method the settings name."""

from dataclasses import replace

import numpy as np

from huecut.api.census import Census
from huecut.api.painting import in_pieces
from huecut.api.settings import Settings
from huecut.clustering.assignment import Clustering
from huecut.clustering.auto import Surroundings, condensed, fit_auto
from huecut.clustering.edits import with_exactly
from huecut.clustering.methods import METHODS
from huecut.color.spaces import SPANS, to_space
from huecut.runtime.threads import parallel_map

_AT_ONCE = 1 << 17  # colours. More are condensed in parts, and never all held as points.


def find_clusters(census: Census, settings: Settings) -> Clustering:
    space, count = settings.space_for(census.bands), settings.n_classes
    points = None
    if settings.method == "auto":
        clustering = _auto_clusters(census, space, count)
    else:
        method, points = METHODS[settings.method], to_space(census.counts.colors, space)
        weights = census.counts.weights.astype(np.float64)
        clustering = method.fit(points, weights, **method.defaults | settings.parameters)
    if count is None:
        return clustering
    sizes = np.bincount(clustering.labels, minlength=clustering.assignment.n_clusters)
    if len(sizes) == count and sizes.all():
        return clustering
    points = to_space(census.counts.colors, space) if points is None else points
    return with_exactly(clustering, points, census.counts.weights.astype(np.float64), count)


def _auto_clusters(census: Census, space: str, count: int | None) -> Clustering:
    colors, scale = census.counts.colors, 100 / SPANS[space]

    def weighted(start: int) -> tuple[np.ndarray, np.ndarray]:
        part = slice(start, start + _AT_ONCE)
        return _on_labs_scale(colors[part], space), census.counts.weights[part].astype(np.float64)

    if len(colors) <= _AT_ONCE:
        points, weights = weighted(0)
    else:
        parts = parallel_map(lambda i: condensed(*weighted(i)), range(0, len(colors), _AT_ONCE))
        points, weights = (np.concatenate(arrays, axis=-1) for arrays in zip(*parts, strict=True))
    found = fit_auto(points, weights, surroundings(census, space), count)
    if len(colors) <= _AT_ONCE and scale == 1:
        return Clustering(found, found.predict(points))
    found = replace(found, means=found.means / scale, covariances=found.covariances / scale**2)
    return Clustering(found, in_pieces(lambda part: found.predict(to_space(part, space)), colors))


def surroundings(census: Census, space: str) -> Surroundings:
    assert census.probes is not None
    return Surroundings(
        probes=_on_labs_scale(census.probes.colors.reshape(-1, census.bands), space),
        seen=census.probes.seen,
        colors=len(census.counts.colors),
        pixels=census.smallest_image,
        is_study=census.images > 1,
        is_perceptual=space in ("lab", "luv"),
    )


def _on_labs_scale(colors: np.ndarray, space: str) -> np.ndarray:
    """Black to white is 100, as the constants of `auto` expect."""
    points = to_space(colors, space)
    return points if SPANS[space] == 100 else points * (100 / SPANS[space])
